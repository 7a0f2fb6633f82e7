"""Looks for functions and values that meet some hypotheses.

It chooses one unknown at a time, and tests each hypothesis at a few points as soon as it has all
its unknowns. After a dead end it goes back to the last choice that played a part in it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, product
from typing import NamedTuple

from flint import fmpq

from symloss.kernel.context import context
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.normal import Undefined
from symloss.kernel.proofs import Goal, conjuncts
from symloss.kernel.terms import Term, all_of, num, substitute, subterms
from symloss.kernel.theory.language import atoms_in, forall, is_plain
from symloss.kernel.theory.reading import Function, read_head
from symloss.kernel.theory.witness import Witness
from symloss.search.budget import Budget
from symloss.search.claims import FULL, QUICK, attempt
from symloss.search.points.numbers import Point, precision, spell
from symloss.search.points.ranges import points_in, whole_values
from symloss.search.signs.prover import SignProver
from symloss.search.theory import proposals

Unknowns = frozenset[str]  # a name, or a function's name followed by "()"
Choice = tuple[str, str]  # such as ("f(u)", "u**2")

STEPS = 5_000  # for a search without help from the user
_SAMPLES = [fmpq(eighths, 8) for eighths in (8, 16, 4, 6, 2, 0, -8, 24, -4, 7, 1, 20, 128, -128)]
_MAX_EXACT = 6  # of the samples of one test, at which enclosures do not decide


class _Test(NamedTuple):
    """A part of the hypothesis with this ``number``."""

    sentence: Term
    unknowns: Unknowns
    number: int


def unknown_of(head: str) -> str:
    name, parameters = read_head(head)
    return f"{name}()" if parameters else name


def unknowns_in(*terms: Term) -> Unknowns:
    called = {part.data for part in subterms(*terms) if part.op == "apply"} - {"index"}
    return frozenset(f"{name}()" for name in called).union(*(term.names for term in terms))


class ModelSearch:
    """``fixed`` values are kept, and ``hints`` are tried first.

    ``unproved`` is the number of the last hypothesis that seemed to hold and was not proved.
    """

    def __init__(
        self,
        hypotheses: Sequence[Term],
        functions: Mapping[str, Function],
        fixed: Mapping[str, str],
        hints: Iterable[Choice],
        budget: Budget,
    ) -> None:
        self.hypotheses, self.functions, self.budget = hypotheses, functions, budget
        self.prover = SignProver(budget)
        self.unproved: int | None = None
        self._hints = [(unknown_of(head), (head, text)) for head, text in hints]
        self._chosen = {unknown_of(head): (head, text) for head, text in fixed.items()}
        self._tests = [
            _Test(part, unknowns_in(part), number)
            for number, hypothesis in enumerate(hypotheses)
            for part in _parts(hypothesis)
        ]
        self._sizes = _sizes_in(hypotheses)
        self._results: dict[tuple[object, ...], bool] = {}
        self._seed: dict[str, Term] = {}
        # A guess gets a short attempt at a proof, and what the user chose gets a long one.
        self._trusted = {*fixed.items(), *(choice for _, choice in self._hints)}

    def broken(self) -> int | None:
        """The number of a hypothesis that the fixed values are seen to break.

        Raises Rejected if a hypothesis cannot be evaluated at them.
        """
        with precision():
            for test in self._tests:
                is_ready = test.unknowns <= self._chosen.keys()
                if is_ready and not _seems_true(self._concrete(test.sentence, test.unknowns)):
                    return test.number
        return None

    def find(self) -> dict[str, str] | None:
        """A value for each unknown, at which every hypothesis has been proved."""
        order = self._order()
        with precision(), self.budget.allowance(FULL if self._trusted else STEPS):
            self._seed = self._point_of_ranges() if order else {}
            if self._extend(order) is None:
                return dict(sorted(self._chosen.values()))
        return None

    def _order(self) -> list[str]:
        """The lengths of sums, and then whatever lets a hypothesis be tested soonest."""
        order = sorted(self._sizes - self._chosen.keys())
        while rests := [x for t in self._tests if (x := t.unknowns - {*self._chosen, *order})]:
            fewest = min(rests, key=len)
            order += sorted(fewest, key=lambda name: (not name.endswith(")"), name))
        return order

    def _ranges(self) -> Term:
        """The hypotheses that are about numbers alone, at the values chosen so far."""
        sentences = [test.sentence for test in self._tests if is_plain(test.sentence)]
        ranges = all_of(*(sentence for sentence in sentences if not any(atoms_in(sentence))))
        return self._concrete(ranges, ranges.names)

    def _point_of_ranges(self) -> dict[str, Term]:
        with suppress(Rejected), self.budget.allowance(QUICK):
            return next(points_in(self._ranges(), self.budget), {})
        return {}

    def _extend(self, order: Sequence[str]) -> Unknowns | None:
        """Choose these unknowns. If that fails, return the earlier ones that are to blame."""
        if not order:
            return self._unprovable()
        unknown, known = order[0], {order[0], *self._chosen}
        ready = [t for t in self._tests if unknown in t.unknowns and t.unknowns <= known]
        ready.sort(key=lambda test: len(test.unknowns))
        blamed: set[str] = set()
        for choice in _distinct(self._choices(unknown, ready)):
            self._chosen[unknown] = choice
            failed = next((test for test in ready if not self._passes(test)), None)
            cause = self._extend(order[1:]) if failed is None else failed.unknowns
            if cause is None:
                return None
            del self._chosen[unknown]
            if unknown not in cause:
                return cause
            blamed |= cause - {unknown}
        return frozenset(blamed)

    def _choices(self, unknown: str, ready: Sequence[_Test]) -> Iterator[Choice]:
        yield from (choice for hinted, choice in self._hints if hinted == unknown)
        sentences = [test.sentence for test in ready]
        others = frozenset[str]().union(*(test.unknowns for test in ready)) - {unknown}

        def concrete(term: Term) -> Term:
            return self._concrete(term, others)

        if unknown.endswith(")"):
            name = unknown.removesuffix("()")
            parameters = self.functions[name].parameters
            head = f"{name}({', '.join(parameters)})"
            yield from ((head, text) for text in proposals.familiar(parameters))
            yield from (
                (head, x) for x in proposals.read_off(name, parameters, sentences, concrete)
            )
            if sentences:
                values = dict(self._choices_of(others))
                found = proposals.fitted(name, parameters[0], sentences, values, self.budget)
                yield from ((head, text) for text in found)
        elif unknown in self._sizes:
            yield from ((unknown, text) for text in proposals.SIZES)
            if unknown in (ranges := self._ranges()).names:
                yield from ((unknown, spell(x)) for x in whole_values(ranges, unknown, self.budget))
        else:
            yield from ((unknown, text) for text in proposals.NUMBERS[:4])
            if unknown in self._seed:
                yield unknown, spell(self._seed[unknown])
            yield from ((unknown, text) for text in proposals.NUMBERS[4:])
            solutions = proposals.solved(unknown, sentences, concrete, self.budget)
            yield from ((unknown, text) for text in solutions)

    def _choices_of(self, unknowns: Unknowns) -> tuple[Choice, ...]:
        return tuple(self._chosen[name] for name in sorted(unknowns) if name in self._chosen)

    def _concrete(self, term: Term, unknowns: Unknowns) -> Term:
        witness = Witness(dict(self._choices_of(unknowns)), "example")
        return witness(substitute(term, witness.point))

    def _passes(self, test: _Test) -> bool:
        key = (test.sentence, *self._choices_of(test.unknowns))
        self.budget.spend(0 if key in self._results else 2)
        if key not in self._results:
            try:
                self._results[key] = _seems_true(self._concrete(test.sentence, test.unknowns))
            except (Rejected, InputError):
                self._results[key] = False
        return self._results[key]

    def _unprovable(self) -> Unknowns | None:
        """The unknowns of a hypothesis that cannot be proved at the chosen values."""
        for number, hypothesis in enumerate(self.hypotheses):
            unknowns = unknowns_in(hypothesis)
            key = (number, *self._choices_of(unknowns))
            if key not in self._results:
                self._results[key] = False
                with suppress(Rejected):
                    goal = Goal(context(), self._concrete(hypothesis, unknowns))
                    steps = FULL // 4 if self._trusted.issuperset(key[1:]) else QUICK
                    self._results[key] = attempt(self.prover, goal, steps) is not None
            if not self._results[key]:
                self.unproved = number
                return unknowns
        return None


def _distinct(choices: Iterable[Choice]) -> Iterator[Choice]:
    seen = set()
    for choice in choices:
        if choice not in seen:
            seen.add(choice)
            yield choice


def _parts(sentence: Term) -> Iterator[Term]:
    """The smallest sentences whose conjunction this is."""
    for part in conjuncts(sentence):
        if part.op == "forall":
            guard, claim = part.args[0].args[0].args
            yield from (forall(part.args[0].data, guard, inner) for inner in _parts(claim))
        else:
            yield part


def _sizes_in(hypotheses: Sequence[Term]) -> Unknowns:
    """The names that count the terms of a sum, the points of a space, or some indices."""
    parts = list(subterms(*hypotheses))
    sizes = [part.args[0] for part in parts if part.op in ("sum", "integral")]
    sizes += [part.args[2] for part in parts if part.op == "apply" and part.data == "index"]
    return all_of(*hypotheses).names & {name for size in sizes for name in size.names}


def _seems_true(claim: Term) -> bool:
    """Whether a claim about reals is not seen to be false or undefined at a few points."""
    names = sorted(claim.names)
    each = _SAMPLES[: {0: 1, 1: 14, 2: 8, 3: 5}.get(len(names), 3)]
    exact = 0
    for row in islice(product(each, repeat=len(names)), 125):
        point = dict(zip(names, row, strict=True))
        truth = Point(point).truth(claim)
        if truth is None and exact < _MAX_EXACT:
            exact += 1
            try:
                truth = context().truth(substitute(claim, {k: num(x) for k, x in point.items()}))
            except Undefined:
                return False
            except Rejected:
                continue
        if truth is False:
            return False
    return True
