"""Puts claims about a boosting objective to the kernel."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from flint import fmpq

from symloss.analysis.examples import check_range
from symloss.formulas.derivatives import KINKS, branches, differentiate, without_zeros
from symloss.formulas.printing import show
from symloss.kernel import certificate
from symloss.kernel.classes.model import rewrite
from symloss.kernel.compare.findings import Rescaled
from symloss.kernel.compare.statement import ComparisonStatement
from symloss.kernel.errors import InputError
from symloss.kernel.findings import Written
from symloss.kernel.proofs import conjuncts
from symloss.kernel.statements import ClaimStatement
from symloss.kernel.terms import (
    NIL,
    TRUE,
    Term,
    add,
    all_of,
    any_of,
    call,
    compare,
    implies,
    num,
    substitute,
    subterms,
    var,
)
from symloss.results.boosting import ByLabel, Conjunction, Objective, parts_of
from symloss.results.verdict import Verdict
from symloss.search.budget import Budget, OutOfTime, Unknown
from symloss.search.claims import decide, lack_of_example
from symloss.search.compare.prover import PairProver, simplified

Y, Z = var("y"), var("z")
_UNCHECKED = "the kernel did not confirm a derivative: the function may jump, or be undefined"


class Checker:
    """Decides claims at every score, for each of the objective's labels and parameters."""

    def __init__(self, objective: Objective, budget: Budget) -> None:
        self.objective, self.budget, self.domain = objective, budget, objective.domain
        self._confirmed: dict[tuple[Term, str], bool] = {}

    def lack_of_example(self) -> Unknown | None:
        """Why nothing can be proved of the parameters' range. Raises if it is proved empty."""
        whole = show(self.domain)
        statement = ClaimStatement({"claim": whole, "where": _texts(self.domain)})
        unbounded = set(self.objective.parameters) - self.domain.names
        example = {k: x for k, x in self.objective.example.items() if k not in unbounded}
        check_range(statement, example, self.budget)
        return lack_of_example(statement, self.budget)

    def decide(self, claims: Mapping[int, Term]) -> Verdict:
        """Whether each label's claim holds at every score."""
        if len(set(claims.values())) == 1:
            return self.holds(next(iter(claims.values())))
        label = self.objective.label
        cases = (any_of(compare(Y, "!=", label(key)), claim) for key, claim in claims.items())
        return self.holds(all_of(*cases))

    def holds(self, claim: Term, given: Term = TRUE) -> Verdict:
        """Whether the claim holds wherever the condition does. With real labels, y is free."""
        domain = all_of(self.domain, self.objective.label_range, given)
        lifted, slacks = _above_floors(claim)
        if slacks is not TRUE:
            verdict = self._decide(lifted, all_of(domain, slacks))
            if verdict.verdict == "proved":
                return verdict
        return self._decide(claim, domain)

    def _decide(self, claim: Term, domain: Term) -> Verdict:
        own, linked = bearing_on(claim.names, domain)
        text = show(implies(linked, claim))
        try:
            statement = ClaimStatement({"claim": text, "where": _texts(all_of(own, linked))})
        except InputError as error:
            return self._in_parts(claim, domain, error)
        example = {k: x for k, x in self.objective.example.items() if k in statement.names}
        if example:
            check_range(statement, example, self.budget)
        outcome = decide(statement, self.budget)
        if isinstance(outcome, Unknown):
            return Verdict(reason=outcome.reason)
        return Verdict(outcome, certificate=certificate.write(statement, [outcome]))

    def _in_parts(self, claim: Term, domain: Term, error: InputError) -> Verdict:
        """A claim that the kernel's reader refuses for its length may be taken apart."""
        *exceptions, last = claim.args if claim.op == "or" else (claim,)
        if last.op != "and":
            return Verdict(reason=f"the claim cannot be stated: {str(error).splitlines()[0]}")
        proved = []
        for part in last.args:
            verdict = self._decide(any_of(*exceptions, part), domain)
            if verdict.verdict != "proved":
                return verdict
            proved += parts_of(verdict)
        return Conjunction(proved[0].theorem, parts=tuple(proved))

    def at_kink(self, terms: Iterable[Term], names: Sequence[str] = ()) -> list[Term]:
        """Conditions that each hold at one score, where one of the terms may have a kink."""
        return [compare(kink, "==") for kink in _kinks(terms, names or self.objective.scores)]

    def fresh(self, name: str) -> Term:
        """A variable that is none of the parameters."""
        while name in self.objective.parameters:
            name += "0"
        return var(name)

    def relates(self, left: ByLabel, relation: str, right: ByLabel, within: Term = TRUE) -> Verdict:
        """Whether the terms relate so, away from their kinks."""
        claims = {}
        for y in left:
            pairs = list(zip(left[y], right[y], strict=True))
            claim = all_of(*(compare(a, relation, b) for a, b in pairs))
            kinks = self.at_kink(term for pair in pairs for term in pair)
            outside = [] if within is TRUE else [Term("not", (within,))]
            claims[y] = any_of(*outside, *kinks, claim)
        return self.decide(claims)

    def slope(self, term: Term, name: str) -> Term | None:
        """The derivative of a continuous term, once the kernel has confirmed it."""
        if term.op == "add":
            term = add(*(part for part in term.args if part.names))
        slope = differentiate(without_zeros(term), name)
        if (term, name) not in self._confirmed:
            self._confirmed[term, name] = self._is_derivative(term, slope, name)
        return slope if self._confirmed[term, name] else None

    def _is_derivative(self, term: Term, slope: Term, name: str) -> bool:
        """The kernel compares losses of z, so whatever stays fixed becomes a parameter."""
        if name not in term.names:
            return True
        renamed = {"y": self.fresh("label"), "z": self.fresh("score"), name: Z}
        domain = all_of(self.domain, self.objective.label_range)
        fixed = all_of(*(part for part in conjuncts(domain) if name not in part.names))
        value, rate, fixed = (substitute(part, renamed) for part in (term, slope, fixed))
        if Z.data not in rate.names:
            rate = call("where", compare(Z, ">="), rate, rate)  # a loss has to name its output
        try:
            sides = [_as_loss(value, fixed), _as_loss(rate, fixed) | {"form": "gradient"}]
            prover = PairProver(ComparisonStatement({"compare": sides}), self.budget)
            return prover.establish(Rescaled(Written("1"))) is not None
        except (OutOfTime, InputError):
            return False

    def unchecked(self) -> Verdict:
        """Why a derivative was not confirmed."""
        late = (remaining := self.budget.remaining()) is not None and remaining <= 0
        return Verdict(reason="the time ran out" if late else _UNCHECKED)

    def jacobians(self) -> dict[int, list[list[Term]]] | None:
        found = {}
        for y, row in self.objective.gradient.items():
            matrix = [[self.slope(g, score) for score in self.objective.scores] for g in row]
            if any(None in line for line in matrix):
                return None
            found[y] = [[entry for entry in line if entry is not None] for line in matrix]
        return found

    def factor(self, left: ByLabel, right: ByLabel) -> Term | None:
        """The constant c with left = c*right, if one is proved."""
        y = next(iter(left))
        middle = {**dict.fromkeys(self.objective.scores, num(fmpq(1, 3))), "y": num(1)}
        ratio = simplified(substitute(left[y][0] / right[y][0], middle), self.domain)
        if ratio is None or any(part.op in ("exp", "log") for part in subterms(ratio)):
            return None
        scaled = mapped(right, lambda term: ratio * term)
        return ratio if self.relates(left, "==", scaled).verdict == "proved" else None


def _texts(domain: Term) -> list[str]:
    return [show(part) for part in dict.fromkeys(conjuncts(domain))]


def bearing_on(names: frozenset[str], domain: Term) -> tuple[Term, Term]:
    """The domain's conditions on just these names, and those that link them to other names.

    The rest cannot matter once the domain is known to have a point, and a statement may not bound
    a name that it does not use.
    """
    parts, reached = conjuncts(domain), names
    for _ in parts:
        reached = reached.union(*(part.names for part in parts if part.names & reached))
    own = [part for part in parts if part.names <= names]
    linked = [part for part in parts if part.names & reached and part not in own]
    return all_of(*own), all_of(*linked)


def _as_loss(term: Term, domain: Term) -> dict[str, object]:
    """The spec of the binary loss that is this term for one label, and zero for the other."""
    own, _ = bearing_on(term.names, domain)
    return {"loss": f"where(y == 1, {show(term)}, 0)", "where": _texts(own)}


def _above_floors(claim: Term) -> tuple[Term, Term]:
    """A stronger claim, with a + s for each max(a, constant), and the conditions s >= 0.

    It has no case for the scores at which a Hessian rests on its floor.
    """
    slacks: dict[Term, Term] = {}

    def change(node: Term) -> Term | None:
        moving = [arg for arg in node.args if arg.op != "num"]
        if node.op != "max" or len(moving) != 1:
            return None
        slack = slacks.setdefault(node, var(f"slack{len(slacks)}"))
        return moving[0] + slack

    lifted = rewrite(claim, change)
    if not claim.names.isdisjoint(slack.data for slack in slacks.values()):
        return claim, TRUE
    return lifted, all_of(*(compare(slack, ">=") for slack in slacks.values()))


def mapped(terms: ByLabel, change: Callable[[Term], Term]) -> dict[int, list[Term]]:
    return {y: [change(term) for term in row] for y, row in terms.items()}


def _variants(term: Term) -> Iterator[Term]:
    """The term with each kink replaced by one of its branches."""
    kink = next((part for part in subterms(term) if part.op in KINKS), None)
    if kink is None:
        yield term
        return
    for branch in branches(kink)[1:]:
        yield from _variants(rewrite(term, {kink: branch}.get))


def _kinks(terms: Iterable[Term], scores: Sequence[str]) -> list[Term]:
    """Linear functions of a score that are zero at the terms' kinks. Each is zero at one score."""
    tests = (branches(part)[0] for part in subterms(*terms) if part.op in KINKS)
    gaps = (part.args[0] - part.args[1] for part in subterms(*tests) if part.op == "compare")
    found: dict[Term, None] = {}
    for variant in (variant for gap in gaps for variant in _variants(gap)):
        slopes = (differentiate(variant, score) for score in scores)
        if any(slope.op == "num" and slope is not NIL for slope in slopes):
            found[simplified(variant, TRUE) or variant] = None
    return list(found)
