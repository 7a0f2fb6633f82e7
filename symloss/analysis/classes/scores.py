"""The search for a loss that a shift of all the scores changes, with results about softmax(z)."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from flint import arb, fmpq

from symloss.kernel.certificate import Theorem
from symloss.kernel.classes.model import Classes, each_once
from symloss.kernel.classes.scores import OF_THE_SCORES, ScoresStatement
from symloss.kernel.classes.statement import ClassStatement
from symloss.kernel.findings import Fails, assignment_of
from symloss.kernel.terms import Term, num
from symloss.kernel.text.reading import Spec
from symloss.search.budget import Budget, Unknown
from symloss.search.classes.newton import minimiser
from symloss.search.classes.optimum import Optima, bounds_on
from symloss.search.classes.study import ClassStudy, text_of
from symloss.search.study import Outcome

_OBSTACLE = "the loss changes when all the scores shift"


def study_of_classes(spec: Spec, budget: Budget) -> ClassStudy:
    """The search for any loss of N classes."""
    if "shift" in spec:
        return ShiftStudy(ScoresStatement(spec), budget)
    return ClassStudy(ClassStatement(spec), budget)


class ShiftStudy(ClassStudy):
    """Studies the loss without its penalty, if it has one that only fixes the shift."""

    def __init__(self, statement: ScoresStatement, budget: Budget) -> None:
        super().__init__(statement, budget)
        self.scores, self.reducible = statement, statement.penalty is not None
        self._whole = ClassStudy(statement.whole, budget)

    def _of_the_whole(self, question: Callable[[str], Outcome], name: str) -> Outcome:
        self.scores.whole.example = self.scores.example
        found = question(name)
        if isinstance(found, Unknown):
            return found
        # It is about the scores themselves, and may not carry over to their softmax.
        return self.guarded(lambda: self._carried_over(found), _OBSTACLE)

    def _carried_over(self, found: Theorem) -> Theorem | None:
        self.prover.proved[found.proof.goal] = found.proof
        theorem = self.establish(found.found)
        self.prover.obstacle = ""
        return theorem

    def verdict(self, name: str) -> Outcome:
        if name not in OF_THE_SCORES and self.reducible:
            return super().verdict(name)
        if "proper" not in name:
            return self._of_the_whole(self._whole.verdict, name)
        return self.guarded(
            lambda: self._improper(name), f"no counterexample was found: {_OBSTACLE}"
        )

    def region(self, name: str) -> Outcome:
        if name not in OF_THE_SCORES and self.reducible:
            return super().region(name)
        return self._of_the_whole(self._whole.region, name)

    def _improper(self, name: str) -> Theorem | None:
        for setting in self.settings[:4]:
            for p, z in _candidates(self.specialised(setting)):
                values = {key: text_of(x) for key, x in setting.items()}
                values |= {"p": text_of(p), "z": text_of(z)}
                finding = Fails(assignment_of(values), name)
                if theorem := self.establish(finding):
                    return theorem
        self.prover.obstacle = ""
        return None

    def closed_form(self, texts: Iterable[str] = ()) -> Outcome:
        if self.reducible:
            return super().closed_form(texts)
        return Unknown(f"no closed form was found: {_OBSTACLE}")

    def posterior(self) -> Outcome:
        if self.reducible:
            return super().posterior()
        found = self._of_the_whole(lambda _: self._whole.posterior(), "posterior")
        if isinstance(found, Theorem):
            return found
        return Unknown(f"no map from the outputs back to the posterior was found: {_OBSTACLE}")

    def optimum_in(self, p: Sequence[Term]) -> Outcome:
        if self.reducible:
            return super().optimum_in(p)

        def work() -> Theorem | None:
            optima = Optima(p, self.prover.is_convex)
            for lows, highs, hints in optima.of(self._whole.specialised({"N": num(len(p))})):
                sizes = each_once(lambda z: arb(z.data).exp(), lows)
                total = sum(sizes, arb(0))
                least, most = zip(*(bounds_on(x / total, 36) for x in sizes), strict=True)
                move = "softmax_between", lows, highs
                if theorem := self.enclosed(p, least, most, hints | {"softmax_enclosed": move}):
                    return theorem
            self.prover.obstacle = _OBSTACLE
            return None

        return self.guarded(work, "no unique minimiser was established")


def _candidates(loss: Classes) -> Iterator[tuple[list[Term], list[Term]]]:
    """A posterior, and scores near its minimiser, with few digits and then with more."""
    count = loss.count
    for top in (fmpq(4, 5), fmpq(1, count) + fmpq(1, 100), fmpq(9999, 10_000)):
        p = [num(top), *[num((1 - top) / (count - 1))] * (count - 1)]
        if (best := minimiser(loss, p)) is None:
            continue
        for scale in (10**2, 10**5, 10**10):
            rounded = {x: num(fmpq(round(x * scale), scale)) for x in set(best)}
            yield p, [rounded[x] for x in best]
