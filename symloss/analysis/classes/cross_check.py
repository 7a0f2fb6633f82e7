"""Compares the theorems about N classes with a numerical minimisation of the loss as typed.

It starts from the centre. Where many classes differ, it starts from the claimed optimum instead,
and moves one output against the rest.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from random import Random

from flint import fmpq

from symloss.kernel.balls import decide
from symloss.kernel.caching import cached_property
from symloss.kernel.classes.model import Classes, Evaluation, each_once
from symloss.kernel.context import context
from symloss.kernel.errors import Rejected
from symloss.kernel.findings import (
    Assignment,
    Fails,
    Finding,
    Holds,
    Optimum,
    OptimumAt,
    PosteriorMap,
    Written,
)
from symloss.kernel.precision import precision
from symloss.kernel.terms import HALF, NIL, ONE, Term, add, call, compare, num, substitute, var
from symloss.numeric.descent import Unresolved, minimise, shared
from symloss.numeric.evaluation import DIGITS, Real, evaluate, mp
from symloss.results.errors import Contradiction
from symloss.results.verdict import CrossCheck
from symloss.search.budget import OutOfTime
from symloss.search.classes.kinked import kinks_in
from symloss.search.classes.lists import coarsened, has_long_list
from symloss.search.classes.prover import as_sum
from symloss.search.classes.study import ClassStudy, show_vector

Vector = Sequence[Term]

MAX_UNKNOWNS = 8  # outputs that differ
_AGREEMENT = 7  # digits
_NEARBY = 12  # digits, to which an optimum on a kink is compared with its neighbours


class _Case:
    """The loss at one setting of its parameters and one posterior.

    What is proved of a long list holds for any within its bounds, so a ``coarse`` one may stand in.
    """

    def __init__(
        self, study: ClassStudy, setting: Mapping[str, Term], p: Vector, *, coarse: bool
    ) -> None:
        self.study, self.setting, self.p, self.coarse = study, setting, p, coarse
        loss = study.specialised(setting)
        self.loss = loss = Classes(coarsened(loss.term)) if coarse else loss
        plain = as_sum(context(), loss)
        alike = len(plain.bodies) == 1
        self.groups = Evaluation(plain.term, {"p": p}).twin if alike else [*range(len(p))]
        self.distinct = list(dict.fromkeys(self.groups))
        self.crowded = len(self.distinct) > MAX_UNKNOWNS

    def place(self) -> str:
        values = {**self.setting, "p": Term("list", tuple(self.p))}
        texts = (f"{k} = {show_vector(x.args) if x.op == 'list' else x}" for k, x in values.items())
        return ", ".join(text if len(text) < 80 else text[:76] + " ..." for text in texts)

    def outputs(self, reported: Vector) -> Vector:
        return self.loss.reporting(reported) if self.loss.softmax else reported

    def random_outputs(self, random: Random) -> dict[int, Term]:
        """An output for each group of classes."""
        sizes = {g: fmpq(random.choice((1, 2, 5, 20, 99)), 100) for g in self.distinct}
        if self.loss.output == "z":
            return {g: num(8 * x - 4) for g, x in sizes.items()}
        total = (
            1 if self.loss.independent else sum(x * self.groups.count(g) for g, x in sizes.items())
        )
        return {g: num(x / total) for g, x in sizes.items()}

    @cached_property
    def best(self) -> list[Real]:
        """The minimiser as findings report it."""
        if self.crowded:
            raise Unresolved(f"more than {MAX_UNKNOWNS} classes differ")
        loss = self.loss
        centre = HALF if loss.output == "q" or loss.softmax else NIL
        return self._descend(
            [centre] * len(self.p), self.distinct if loss.independent else self.distinct[:-1]
        )

    def _descend(self, start: Vector, free: Sequence[int]) -> list[Real]:
        """The best outputs that moving some groups of classes reaches."""
        loss, names = self.loss, [f"t{g}" for g in free]
        moves = {g: var(f"t{g}") if g in free else NIL for g in self.distinct}
        if loss.independent and loss.output == "z":
            reported = {g: start[g] + t for g, t in moves.items()}
        elif loss.independent:
            reported = {g: call("sigmoid", call("logit", start[g]) + t) for g, t in moves.items()}
        else:
            sizes = {g: start[g] * (ONE if t is NIL else call("exp", t)) for g, t in moves.items()}
            total = add(*(count * sizes[g] for g, count in Counter(self.groups).items()))
            reported = {g: size / total for g, size in sizes.items()}
        risk = shared(loss.risk(self.p, self.outputs([reported[g] for g in self.groups])))

        def value(x: list[Real]) -> Real:
            if self.study.budget.remaining() == 0:
                raise Unresolved("the time ran out")
            return risk(dict(zip(names, x, strict=True)))[0]

        point = dict(zip(names, minimise(value, len(free)) if free else (), strict=True))
        values = dict(zip(reported, shared(*reported.values())(point), strict=True))
        return [values[g] for g in self.groups]

    def is_unbeaten(self, claimed: Vector) -> bool:
        """Whether the risk is higher at seeded outputs, far from the claimed ones and very near."""
        random, loss = Random(0), self.loss
        if NIL in claimed and loss.softmax:
            return False
        least = evaluate(loss.risk(self.p, self.outputs(claimed)))
        for scale in (1, 3, _NEARBY) * 12:
            steps = {
                g: 1 + num(fmpq(random.randint(-999, 999), 1000 * 10**scale)) for g in self.distinct
            }
            sizes = [x * steps[g] for x, g in zip(claimed, self.groups, strict=True)]
            total = ONE if loss.independent else add(*sizes)
            if (
                evaluate(loss.risk(self.p, self.outputs([x / total for x in sizes])))
                < least - mp.mpf(10) ** -35
            ):
                return False
        return True

    def digits(self, claimed: Vector, exact: Finding | None) -> int:
        """Raises Contradiction if the point found beats one that a finding claims exactly."""
        values = _values(claimed)
        if self.crowded:
            largest = max(self.distinct, key=values.__getitem__)
            best = self._descend(each_once(_rational, values), [largest])
        else:
            best = self.best
        found = _agreement(best, values)
        if found < _AGREEMENT and exact is not None:
            rival = each_once(_rational, best)
            if not self.loss.independent:
                total = add(*rival)
                rival = each_once(lambda x: x / total, rival)
            risks = [self.loss.risk(self.p, self.outputs(x)) for x in (rival, claimed)]
            _confirm(compare(risks[0], "<", risks[1]), exact, self.place())
        return found


def entries_of(
    study: ClassStudy,
    setting: Mapping[str, Term],
    text: str,
    name: str,
    values: Vector,
    *,
    coarse: bool = False,
) -> list[Term]:
    """A finding's formula for each class, with values for the vector that it names."""
    lists = {key: x.args for key, x in setting.items() if x.op == "list"}
    numbers = {key: x for key, x in setting.items() if key not in lists}
    term = substitute(study.statement.entry_formula(text, name), numbers)
    if coarse:
        term = coarsened(term)
    return Evaluation(term, {name: values, **lists}).values_of(term)


def _values(terms: Vector) -> list[Real]:
    """Entries that share a long sum share the work."""
    distinct = list(dict.fromkeys(terms))
    known = dict(zip(distinct, shared(*distinct)({}), strict=True))
    return [known[term] for term in terms]


def _rational(value: Real) -> Term:
    return num(fmpq(int(mp.nint(value * 10**70)), 10**70))


def _agreement(found: Sequence[Real], claimed: Sequence[Real]) -> int:
    def error(a: Real, b: Real) -> Real:
        return mp.exp(-a * mp.sign(b)) if mp.isinf(b) else abs(a - b) / max(1, abs(b))

    worst = max(error(a, b) for a, b in set(zip(found, claimed, strict=True)))
    return DIGITS if worst == 0 else max(0, min(DIGITS, int(-mp.log10(worst))))


def _confirm(failure: Term, finding: Finding, place: str) -> None:
    try:
        with precision(1024):
            confirmed = decide(failure, {})
    except Rejected:
        return
    if confirmed:
        raise Contradiction(
            f"the kernel accepted {finding.stored()}, but it fails at {place}: mpmath found the "
            "point and Arb confirms it. This is a bug in symloss: do not use this result."
        )


def _vector(written: Written) -> list[Term]:
    return [entry.term for entry in written.entries]


def sample_posteriors(count: int) -> Iterator[list[Term]]:
    for a, b, c in ((6, 3, 1), (5, 7, 4)):
        first, second, rest = (num(fmpq(x, a + b + c * (count - 2))) for x in (a, b, c))
        yield [first, second, *[rest] * (count - 2)]


class ClassChecker:
    """The numerical side of one analysis."""

    def __init__(self, study: ClassStudy) -> None:
        self.study, self.coarse = study, has_long_list(study.classes.term)
        self._cases: dict[tuple[object, ...], _Case] = {}

    def _case(self, setting: Mapping[str, Term], p: Vector, *, coarse: bool = False) -> _Case:
        key = (*setting.items(), *p, coarse)
        if key not in self._cases:
            self._cases[key] = _Case(self.study, setting, p, coarse=coarse)
        return self._cases[key]

    def _sampled(self) -> Iterator[_Case]:
        """Two posteriors, at two settings if there are two."""
        if self.study.budget.remaining() == 0:
            raise Unresolved("the time ran out")
        settings = self.study.settings[:2]
        for k, setting in enumerate(settings + settings[: 2 - len(settings)]):
            count = self.study.specialised(setting).count
            yield self._case(setting, list(sample_posteriors(count))[k], coarse=self.coarse)

    def evidence(self, name: str) -> str | None:
        """What the samples suggest about a property that is not decided."""
        try:
            with self.study.budget.watching():
                cases = list(self._sampled())
                failing = next((case for case in cases if self._fails(name, case)), None)
        except (ArithmeticError, Rejected, OutOfTime):
            return None
        if failing is not None:
            return f"it seems to fail at {failing.place()}"
        return "no failure was seen at a few sampled points" if cases else None

    def _fails(self, name: str, case: _Case, finding: Finding | None = None) -> bool:
        loss, p = case.loss, case.p
        if name == "convex":
            return self._bulges(case, finding)
        if name == "calibrated":
            top = max(range(len(p)), key=lambda i: p[i].data)
            return any(x > case.best[top] - 1e-20 for i, x in enumerate(case.best) if i != top)
        if name == "hessian_positive":
            edge = (
                abs(x) > 35 if loss.output == "z" and loss.independent else min(x, 1 - x) < 1e-15
                for x in case.best
            )
            return any(edge)
        truth = p if loss.softmax else loss.reporting(p)
        far = case.digits(truth, finding) < _AGREEMENT
        if far and name == "proper":  # another minimiser may be as good
            risks = (
                loss.risk(p, case.outputs(x)) for x in (each_once(_rational, case.best), truth)
            )
            return bool(evaluate(next(risks)) < evaluate(next(risks)) - mp.mpf(10) ** -40)
        return far

    def _bulges(self, case: _Case, finding: Finding | None) -> bool:
        loss, random = case.loss, Random(0)
        for _ in range(12 if len(case.p) <= 1000 else 2):
            ends = [case.random_outputs(random) for _ in range(2)]
            middle = {g: (ends[0][g] + ends[1][g]) / 2 for g in case.distinct}
            points = ([x[g] for g in case.groups] for x in (*ends, middle))
            left, right, centre = (loss.partials(x)[0] for x in points)
            if evaluate(2 * centre - left - right) > mp.mpf(10) ** -60:
                if finding is not None:
                    _confirm(
                        compare(2 * centre, ">", left + right),
                        finding,
                        show_vector(middle.values()),
                    )
                return True
        return False

    def check(self, findings: Sequence[Finding]) -> CrossCheck:
        """Raises Contradiction if a finding is certainly false."""
        if self.study.classes.slopes:
            return CrossCheck("inconclusive", 0, "it needs the loss's values, not its derivative")
        digits: list[int] = []
        try:
            with self.study.budget.watching():
                for finding in findings:
                    digits += self._agreements(finding)
        except OutOfTime:
            return CrossCheck("inconclusive", 0, "the time ran out")
        except Unresolved as error:
            return CrossCheck("inconclusive", 0, str(error))
        except (ArithmeticError, Rejected):
            return CrossCheck("inconclusive", 0, "the loss could not be evaluated everywhere")
        if not digits:
            return CrossCheck("inconclusive", 0, "no optimum was certified, so none is compared")
        if min(digits) < _AGREEMENT:
            return CrossCheck("inconclusive", 0, "an optimum was not resolved")
        return CrossCheck("agrees", min(digits))

    def _agreements(self, finding: Finding) -> Iterator[int]:
        """The digits to which the finding and the numerical minimiser agree, in each case tried."""
        match finding:
            case OptimumAt(posterior, low):
                p = _vector(posterior)
                setting = {"N": num(len(p))} if self.study.classes.size.names else {}
                case = self._case(setting, p)
                if "shift" in self.study.statement.spec and case.loss.independent:
                    sizes = [mp.exp(z) for z in case.best]
                    yield _agreement([x / mp.fsum(sizes) for x in sizes], _values(_vector(low)))
                else:
                    yield from self._at_or_near(case, _vector(low), finding)
            case Optimum(best):
                for case in self._sampled():
                    claimed = entries_of(
                        self.study, case.setting, best.text, "p", case.p, coarse=case.coarse
                    )
                    yield case.digits(claimed, finding)
            case PosteriorMap(back):
                for case in self._sampled():
                    if not case.crowded and not self._fails("hessian_positive", case):
                        yield self._recovery(back, case)
            case Holds(str(name)):
                for case in self._sampled():
                    if not case.crowded and self._fails(name, case, finding):
                        raise Unresolved(f"{name} seems to fail at {case.place()}")
            case Fails(values, "proper") if not self.coarse:
                self._see_margin(values)

    def _at_or_near(self, case: _Case, claimed: Vector, finding: OptimumAt) -> Iterator[int]:
        """Newton's method does not settle on a kink. There, no nearby output may do better."""
        try:
            found = case.digits(claimed, finding if finding.is_exact else None)
        except Unresolved:
            if not kinks_in(case.loss):
                raise
            found = 0
        if found < _AGREEMENT and kinks_in(case.loss) and case.is_unbeaten(claimed):
            found = _NEARBY
        yield found

    def _recovery(self, back: Written, case: _Case) -> int:
        """The digits to which a formula takes the numerical minimiser back to its posterior."""
        outputs, name = each_once(_rational, case.best), self.study.statement.reported
        p = entries_of(self.study, case.setting, back.text, name, outputs, coarse=case.coarse)
        return _agreement(each_once(evaluate, p), each_once(evaluate, case.p))

    def _see_margin(self, values: Assignment) -> None:
        """Work out the two risks of a counterexample to properness again."""
        setting = {name: values[name].term for name in self.study.parameters}
        for name in self.study.classes.free:
            setting[name] = Term("list", tuple(_vector(values[name])))
        loss, p = self.study.specialised(setting), _vector(values["p"])
        rival, truth = loss.risk(p, _vector(values[loss.output])), loss.risk(p, loss.reporting(p))
        lower, higher = shared(rival, truth)({})
        if not lower < higher:
            raise Unresolved("the margin of the counterexample to proper is too small to see")
