"""Chooses the values at which to use a hypothesis, and the hypotheses that a claim may need."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import count, islice, product
from math import prod

from symloss.kernel import algebra
from symloss.kernel.signs import flip
from symloss.kernel.terms import ANY, ZERO, Term, compare, subterms, var
from symloss.kernel.theory.language import at, is_plain
from symloss.kernel.theory.logic import Abstraction, Sequent

Slot = tuple[str, int]  # a function and one of its arguments
MAX_VALUES = 8  # for one variable
MAX_FACTS = 14  # for one claim about reals, unless the search is thorough
MAX_BLIND = 4  # instances to try besides those that match a whole formula
_BOUND = var("#")


def unused_name(term: Term, stem: str) -> str:
    stem = stem.partition("\N{MIDDLE DOT}")[0]
    return next(name for n in count() if (name := f"{stem}_{n}") not in term.names)


@lru_cache(maxsize=4096)
def _parts(term: Term) -> tuple[Term, ...]:
    return tuple(part for part in subterms(term) if part.args)


@lru_cache(maxsize=4096)
def _arguments(term: Term) -> tuple[tuple[Slot, Term], ...]:
    values = (part for part in _parts(term) if part.op == "apply")
    sizes = ((("sum", 0), part.args[0]) for part in _parts(term) if part.op == "sum")
    return (*(((x.data, k), arg) for x in values for k, arg in enumerate(x.args) if k), *sizes)


def _free_arguments(term: Term) -> Iterator[tuple[Slot, Term]]:
    return ((slot, arg) for slot, arg in _arguments(term) if arg.names <= term.names)


def candidates(
    fact: Term, sources: Sequence[Term], abstract: Abstraction
) -> Iterator[tuple[Term, ...]]:
    """Values for a universal fact's variables, at which it speaks of the sources' functions."""
    names, body = [], fact
    while body.op == "forall":
        names.append(body.args[0].data)
        body = body.args[0].args[0].args[1]
    offered = [pair for source in sources for pair in _free_arguments(source)]
    choices = []
    for name in names:
        uses = [(slot, arg) for slot, arg in _arguments(fact) if arg.names == {name}]
        slots = {slot for slot, arg in uses if arg.op == "var"}
        values = [value for slot, value in offered if slot in slots]
        values += [
            solved
            for slot, arg in uses
            for other, value in offered
            if other == slot and slot not in slots and (solved := _solved(arg, value))
        ]
        values = values or [v for _, v in _free_arguments(sources[0]) if v.op == "var"]
        distinct = {abstract.key(value): value for value in sorted(values, key=lambda v: -v.depth)}
        choices.append(sorted(distinct.values(), key=lambda v: v.depth)[:MAX_VALUES])
    matched: list[tuple[Term, ...]] = []
    for found in _matches(body, set(names), sources):
        matched += product(
            *([found[n]] if n in found else c for n, c in zip(names, choices, strict=True))
        )
    many = matched and len(names) > 1 and prod(map(len, choices)) > MAX_BLIND
    return iter(dict.fromkeys(matched if many else (*matched, *islice(product(*choices), 600))))


def _matches(body: Term, names: set[str], sources: Sequence[Term]) -> list[dict[str, Term]]:
    """The fullest ways in which a side of a comparison in the body stands in a source."""
    sides = [side for test in _parts(body) if test.op == "compare" for side in test.args]
    inner = [arg for side in sides if side.op in ("add", "mul") for arg in side.args]
    signed = [arg.args[-1] for arg in inner if arg.op == "mul"]
    found = []
    for pattern in dict.fromkeys((*sides, *inner, *signed)):
        telling = len(pattern.names & names) > (pattern.depth <= 1)
        if not telling:
            continue
        for source in sources:
            for part in _parts(source):
                values: dict[str, Term] = {}
                if _match(pattern, part, names, values) and all(
                    v.names <= source.names for v in values.values()
                ):
                    found.append(values)
    most = max(map(len, found), default=0)
    return [values for values in found if len(values) == most]


def _match(pattern: Term, term: Term, names: set[str], values: dict[str, Term]) -> bool:
    if pattern.op == "var" and pattern.data in names:
        return values.setdefault(pattern.data, term) is term
    if pattern.op == term.op == "bind":
        return _match(at(pattern, _BOUND), at(term, _BOUND), names, values)
    if (pattern.op, pattern.data, len(pattern.args)) != (term.op, term.data, len(term.args)):
        return False
    return all(_match(a, b, names, values) for a, b in zip(pattern.args, term.args, strict=True))


def _solved(pattern: Term, value: Term) -> Term | None:
    """The x at which a pattern such as 1 - x has the value."""
    moving = [arg for arg in pattern.args if arg.names]
    if pattern.op == "var":
        return value
    if pattern.op not in ("add", "mul") or len(pattern.args) != 2 or len(moving) != 1:
        return None
    other = next(arg for arg in pattern.args if not arg.names)
    return _solved(moving[0], value - other if pattern.op == "add" else value / other)


class Relevance:
    """Chooses hypotheses for a claim. It remembers what it has worked out about each."""

    def __init__(self, abstract: Abstraction) -> None:
        self._abstract = abstract
        self._names = cache(lambda condition: _live(abstract(condition)))
        self._meaning = cache(self._canonical)

    def _canonical(self, fact: Term) -> frozenset[Term] | None:
        """The same for facts that say the same, and None for one that is no use in arithmetic."""
        if fact.op != "compare":
            return frozenset({fact}) if is_plain(fact) else None
        gap = self._abstract.key(fact.args[0] - fact.args[1])
        if fact.data == ANY or gap.op == "num" or fact.args[0].data == "index":
            return None
        return frozenset({compare(gap, fact.data), compare(algebra.negative(gap), flip(fact.data))})

    def __call__(self, sequent: Sequent, *, thorough: bool) -> Iterator[tuple[int, ...]]:
        """Ever larger sets of hypotheses that share variables or atoms with the claim."""
        distinct = {self._meaning(fact): n for n, fact in enumerate(sequent.hypotheses)}
        facts = {n: self._names(sequent.hypotheses[n]) for key, n in distinct.items() if key}
        wanted, plain = self._names(sequent.claim), sequent.names

        def among(names: frozenset[str], *, equations: bool = True) -> tuple[int, ...]:
            def rank(number: int) -> tuple[bool, int, int]:
                fact = sequent.hypotheses[number]
                return fact.op != "compare" or fact.data == ZERO, len(facts[number]), number

            ranked = sorted(rank(n) for n, own in facts.items() if own and own <= names)
            return tuple(number for late, _, number in ranked if equations or not late)

        def linked(names: frozenset[str], among: Iterable[frozenset[str]]) -> frozenset[str]:
            return wanted.union(names, *(own for own in among if own & names))

        ranges = [own for own in facts.values() if own <= plain]
        near = linked(wanted - plain, facts.values())
        sets = [among(wanted, equations=False)]
        joint = [n for n, own in facts.items() if len(own) > 1 and own - plain]
        fitting = [n for n in joint if wanted - plain <= facts[n]] if wanted - plain else []
        for number in [n for n in fitting if sequent.hypotheses[n].op == "compare"][:3]:
            # One fact alone, with the ranges.
            around = among(linked(facts[number], ranges))
            sets.append(tuple(n for n in around if n == number or n not in joint))
        sets += [among(wanted), among(near)]
        sets.append(among(linked(linked(near, ranges), ranges)))
        if thorough:
            every = linked(near, facts.values())
            while (wider := linked(every, facts.values())) != every:
                every = wider
            sets.append(among(every))
        yield from dict.fromkeys(x for x in sets if thorough or len(x) <= MAX_FACTS)


@lru_cache(maxsize=16384)
def _live(term: Term) -> frozenset[str]:
    """The variables that matter: not those of a product with zero, which only has to exist."""
    if term.op == "mul" and term.args[0].op == "num" and term.args[0].data == 0:
        return frozenset().union(*map(_risky, term.args))
    return frozenset().union(*map(_live, term.args)) if term.args else term.names


@lru_cache(maxsize=16384)
def _risky(term: Term) -> frozenset[str]:
    """The variables on which it depends whether a term is defined."""
    if term.op in ("add", "mul", "var") or (term.op == "ipow" and term.data >= 0):
        return frozenset().union(*map(_risky, term.args))
    return term.names
