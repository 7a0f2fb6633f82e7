"""Puts claims about a boosting objective to the kernel."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice

from flint import fmpq

from symloss.algebra.worker import Job, WorkerFailed
from symloss.analysis.binary.symbolic import PATIENCE, SOLVE
from symloss.analysis.conditions import bearing_on
from symloss.analysis.examples import check_range
from symloss.formulas.derivatives import KINKS, branches, differentiate, without_zeros
from symloss.formulas.printing import show
from symloss.formulas.transform import replace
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
    holds,
    implies,
    negate,
    num,
    substitute,
    subterms,
    var,
)
from symloss.kernel.text.parser import parse_formula
from symloss.results.boosting import ByLabel, Conjunction, Consequence, Objective, parts_of
from symloss.results.verdict import Verdict
from symloss.search.budget import Budget, OutOfTime, Unknown
from symloss.search.claims import decide, lack_of_example
from symloss.search.compare.prover import PairProver, simplified
from symloss.search.points.grid import PointSearch
from symloss.search.points.numbers import precision

Y, Z = var("y"), var("z")
Jacobians = Mapping[int, Sequence[Sequence[Term]]]
_UNCHECKED = (
    "the kernel did not confirm a derivative: the function may be undefined, or too intricate"
)


class Checker:
    """Decides claims at every score, for each of the objective's labels and parameters."""

    def __init__(self, objective: Objective, budget: Budget) -> None:
        self.objective, self.budget, self.domain = objective, budget, objective.domain
        self.everywhere = all_of(self.domain, objective.ranges.labels, objective.ranges.scores)
        self._monotone: dict[Term, bool] = {}
        self._confirmed: dict[tuple[Term, str], bool] = {}

    def lack_of_example(self) -> Unknown | None:
        """Why nothing can be proved of the parameters' range. Raises if it is proved empty."""
        whole = show(self.domain)
        statement = ClaimStatement({"claim": whole, "where": texts_of(self.domain)})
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
        domain = all_of(self.everywhere, given)
        lifted, slacks = _above_floors(claim)
        if slacks is not TRUE:
            verdict = self._decide(lifted, all_of(domain, slacks))
            if verdict.verdict == "proved":
                return verdict
        return self._decide(claim, domain)

    def _decide(self, claim: Term, domain: Term) -> Verdict:
        scores = set(self.objective.scores)
        has_softmax = len(scores) > 1 and any(
            part.op == "add" and part.names >= scores and any(x.op == "exp" for x in part.args)
            for part in subterms(claim)
        )
        if has_softmax and not self._fails_plainly(claim, domain):
            verdict = self._in_probabilities(claim, domain)
            if verdict.verdict != "unknown":
                return verdict
        return self._ask(claim, domain)

    def _fails_plainly(self, claim: Term, domain: Term) -> bool:
        """Whether it seems to fail at simple scores, which make the best counterexample."""
        search = PointSearch(domain, negate(holds(claim)), self.budget)
        with suppress(OutOfTime), precision():
            return next(search.grid(2), None) is not None
        return False

    def _in_probabilities(self, claim: Term, domain: Term) -> Verdict:
        """The claim at z = log(q) + shift, where softmax is simply q. Every z has that form."""
        *first, last = self.objective.scores
        shares, shift = [self.fresh(f"q{k}") for k in range(len(first))], self.fresh("shift")
        rest = (1 - add(*shares)) / ((self.objective.classes or 0) - len(first))
        scores = {z: call("log", q) + shift for z, q in zip(first, shares, strict=True)}
        scores[last] = call("log", rest) + shift
        simplex = all_of(*(compare(q, ">") for q in shares), compare(add(*shares), "<", 1))
        verdict = self._ask(substitute(claim, scores), all_of(domain, simplex))
        if (found := verdict.failing_values()) is None:
            return verdict
        values = {name: parse_formula(text) for name, text in found.items()}
        point = {z: show(substitute(x, values)) for z, x in scores.items()}
        point |= {name: text for name, text in found.items() if name in claim.names}
        return Consequence(
            verdict.theorem, certificate=verdict.certificate, follows="refuted", point=point
        )

    def _ask(self, claim: Term, domain: Term) -> Verdict:
        own, linked = bearing_on(claim.names, domain)
        text = show(implies(linked, claim))
        try:
            statement = ClaimStatement({"claim": text, "where": texts_of(all_of(own, linked))})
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
        proved: list[Verdict] = []
        for part in last.args:
            verdict = self._ask(any_of(*exceptions, part), domain)
            if verdict.verdict != "proved":
                return verdict
            proved += parts_of(verdict)
        return Conjunction(
            proved[0].theorem, certificate=proved[0].certificate, parts=tuple(proved)
        )

    def at_kink(self, terms: Iterable[Term], names: Sequence[str] = ()) -> list[Term]:
        """Conditions that each hold at one score, where one of the terms may have a kink."""
        scores = names or self.objective.scores
        found = (gap for gap in _gaps(terms) if any(self._crosses_once(gap, z) for z in scores))
        gaps = dict.fromkeys(simplified(gap, TRUE) or gap for gap in found)
        return [compare(gap, "==") for gap in gaps]

    def _crosses_once(self, gap: Term, name: str) -> bool:
        """Whether it is linear in the name, or else proved strictly monotone in a single score."""
        slope = differentiate(gap, name)
        if slope.op == "num" or name != "z":
            return slope.op == "num" and slope is not NIL
        if gap not in self._monotone:
            claims = (compare(slope, sign) for sign in "><")
            self._monotone[gap] = first_proved(map(self.holds, claims)) is not None
        return self._monotone[gap]

    def fresh(self, name: str) -> Term:
        """A variable that is none of the parameters."""
        while name in self.objective.parameters:
            name += "0"
        return var(name)

    def larger_label(self) -> tuple[Term, Term]:
        """A second real label, and the condition that it is in range and above y."""
        larger = self.fresh("y2")
        in_range = substitute(self.objective.ranges.labels, {"y": larger})
        return larger, all_of(compare(Y, "<", larger), in_range)

    def roots(self, term: Term) -> list[Term]:
        """SymPy's guesses at the scores where the term, or one of its first branches, is zero."""
        remaining = self.budget.remaining()
        patience = PATIENCE if remaining is None else min(PATIENCE, remaining / 2)
        roots: list[Term] = []
        with suppress(WorkerFailed):
            for branch in islice(_variants(term), 4):
                if "z" in branch.names:
                    roots += Job(SOLVE, "z", branch).result(patience)
        return list(dict.fromkeys(roots))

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

    def slope_between_jumps(self, term: Term) -> Term | None:
        """The derivative in z of a term that switches between continuous ones."""
        branches = next(iter(switches(term, "z").values()), None)
        if branches is None:
            return self.slope(term, "z")
        if any(self.slope_between_jumps(branch) is None for branch in branches):
            return None
        return differentiate(without_zeros(term), "z")

    def _is_derivative(self, term: Term, slope: Term, name: str) -> bool:
        if name not in term.names or self._confirms(term, slope, name):
            return True
        low, high = self.objective.ranges.score_ends
        if name != "z" or (low is None and high is None):
            return False
        # The term may exist only inside the range. A smooth map takes the whole line onto that.
        if low is not None and high is not None:
            inside = low + (high - low) * call("sigmoid", Z)
        elif low is not None:
            inside = low + call("exp", Z)
        elif high is not None:
            inside = high - call("exp", -Z)
        value, rate = (substitute(part, {"z": inside}) for part in (term, slope))
        return self._confirms(value, rate * differentiate(inside, "z"), "z")

    def _confirms(self, term: Term, slope: Term, name: str) -> bool:
        """The kernel compares losses of z, so whatever stays fixed becomes a parameter."""
        renamed = {"y": self.fresh("label"), "z": self.fresh("score"), name: Z}
        fixed = all_of(*(part for part in conjuncts(self.everywhere) if name not in part.names))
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
        ranges = self.objective.ranges
        score, label = ranges.some_scores((0.375, 2))[0], ranges.some_labels()[0]
        middle = {**dict.fromkeys(self.objective.scores, exactly(score)), "y": exactly(label)}
        ratio = simplified(substitute(left[y][0] / right[y][0], middle), self.domain)
        if ratio is None or any(part.op in ("exp", "log") for part in subterms(ratio)):
            return None
        scaled = mapped(right, lambda term: ratio * term)
        return ratio if self.relates(left, "==", scaled).verdict == "proved" else None


def first_proved(verdicts: Iterable[Verdict]) -> Verdict | None:
    return next((verdict for verdict in verdicts if verdict.verdict == "proved"), None)


def exactly(number: float) -> Term:
    return num(fmpq(*Fraction(str(number)).as_integer_ratio()))


def texts_of(domain: Term) -> list[str]:
    return [show(part) for part in dict.fromkeys(conjuncts(domain)) if part is not TRUE]


def switches(term: Term, name: str) -> dict[Term, tuple[Term, Term]]:
    """Each test of the name, with what the term is when the test holds and when it does not."""
    choices = [x for x in subterms(term) if x.op == "where" and name in x.args[0].names]
    found = {}
    for test in dict.fromkeys(choice.args[0] for choice in choices):
        own = [choice for choice in choices if choice.args[0] is test]
        then, otherwise = (replace(term, {x: x.args[k] for x in own}) for k in (1, 2))
        found[test] = then, otherwise
    return found


def _as_loss(term: Term, domain: Term) -> dict[str, object]:
    """The spec of the binary loss that is this term for one label, and zero for the other."""
    own, _ = bearing_on(term.names, domain)
    return {"loss": f"where(y == 1, {show(term)}, 0)", "where": texts_of(own)}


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


def _gaps(terms: Iterable[Term]) -> Iterator[Term]:
    """Terms without kinks, one of which is zero wherever one of these terms has a kink."""
    tests = (branches(part)[0] for part in subterms(*terms) if part.op in KINKS)
    for part in subterms(*tests):
        if part.op == "compare":
            yield from _variants(part.args[0] - part.args[1])
