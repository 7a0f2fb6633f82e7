"""Shows the sign of a formula so that a reader can check it with a pencil.

The formula is written as sums and products of parts whose signs are plain. A part whose sign is not
gets a name and an argument of its own: another such form, or its derivative and one of its values.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from symloss.analysis.arguments.rewriting import as_in_proof, rewritings
from symloss.analysis.arguments.scope import NoArgument, Scope
from symloss.formulas.derivatives import KINKS, differentiate
from symloss.formulas.readability import size
from symloss.formulas.simplify import known_signs, neat
from symloss.formulas.transform import replace
from symloss.kernel import signs
from symloss.kernel.functions import FUNCTIONS
from symloss.kernel.terms import (
    HALF,
    NEG,
    NIL,
    NONNEG,
    NONZERO,
    ONE,
    POS,
    TRUE,
    ZERO,
    Term,
    between,
    compare,
    substitute,
    subterms,
    var,
)
from symloss.numeric.evaluation import decimal, evaluate
from symloss.render.text.branches import SYMBOLS
from symloss.render.text.latex import applied
from symloss.render.text.notation import USUAL
from symloss.render.text.prose import Chain, ProseWriter, Text, joined, say, series

DEPTH = 2  # of arguments inside arguments
_PLAIN = 12  # the size of a part whose sign a reader may be left to see
_LONGEST = 110  # size of a formula that a reader would check
_TEXT = ProseWriter("text", USUAL)
_AUXILIARY = ("F", "G", "J", "K", "M", "Q", "U", "V")


def show_sign(
    scope: Scope, term: Term, wanted: int, name: Term | None = None, depth: int = DEPTH
) -> Text:
    """Sentences which show that ``name`` = ``term`` has one of the wanted signs."""
    if size(term) > _LONGEST or scope.seen(term) & ~wanted:
        raise NoArgument
    return scope.draft.first(_ways(scope, term, wanted, name, depth))


def _ways(
    scope: Scope, term: Term, wanted: int, name: Term | None, depth: int
) -> Iterator[Callable[[], Text]]:
    forms = []
    for form in rewritings(scope, term):
        if form not in forms and size(form) <= _LONGEST:
            forms.append(form)
            yield partial(_by_parts, scope, term, form, wanted, name, 0)
    if all(part.op not in FUNCTIONS and part.op != "pow" for part in subterms(term)):
        yield partial(_by_squares, scope, term, wanted, name)
    for level in range(1, depth + 1):
        for form in forms:
            yield partial(_by_parts, scope, term, form, wanted, name, level)
        if term.op == "add" or name is None:
            for variable in sorted(term.names, key=lambda x: (x not in "qz", x)):
                yield partial(_by_derivative, scope, term, wanted, name, variable, level - 1)


def needs_digits(number: Term) -> bool:
    return number.op != "num" or (number.data.height_bits() > 12 and number.data.q != 1)


def with_value(*chain: Term) -> Chain:
    """Equal formulas, and then the last one's digits if it is a number that is hard to judge."""
    shown: list[Term | str] = []
    # Two terms may print alike, and an equation between those would say nothing.
    for term in {_TEXT.inline([(term,)]): term for term in chain}.values():
        shown += ["=", term]
    last = chain[-1]
    is_a_number = not last.names and all(x.op not in ("apply", "star") for x in subterms(last))
    if is_a_number and needs_digits(last):
        if len(chain) > 1 and size(last) > 30:
            del shown[-2:]
        shown += ["~", Term("decimal", (), decimal(evaluate(last), 6))]
    return tuple(shown[1:])


def _by_squares(scope: Scope, term: Term, wanted: int, name: Term | None) -> Text:
    form = as_in_proof(scope, scope.require(compare(term, wanted)).proof)
    if size(form) > _LONGEST:
        raise NoArgument
    return _by_parts(scope, term, form, wanted, name, 0)


def _by_parts(
    scope: Scope, term: Term, form: Term, wanted: int, name: Term | None, depth: int
) -> Text:
    reader = _Reader(scope, form, depth)
    if not signs.within(reader.signs(form), wanted):
        raise NoArgument
    scope.equal(term, form)
    # The parts that have their own arguments enter this step by their signs alone.
    letters = {part: var(f"part{n}") for n, part in enumerate(reader.argued)}
    known = (compare(letters[part], sign) for part, sign in reader.argued.items())
    scope.given(*known).require(compare(replace(form, letters), wanted))

    chain = with_value(*([] if name is None else [name]), term, form)
    if form is not NIL:
        chain = (*chain, SYMBOLS[wanted], NIL)
    needs = [need for need in dict.fromkeys(reader.needs) if need[0] is not form]
    since = say(", since {}", series(needs)) if needs else Text()
    return joined([say("We have {}{}.", chain, since), *reader.lemmas])


class _Reader:
    """Reads the sign off a formula. ``needs`` are the signs of its parts that it relied on."""

    def __init__(self, scope: Scope, whole: Term, depth: int) -> None:
        self.scope, self.whole, self.depth = scope, whole, depth
        self.needs: list[Chain] = []
        self.lemmas: list[Text] = []
        self.argued: dict[Term, int] = {}

    def signs(self, term: Term) -> int:
        if term.op == "num":
            return signs.of(term.data)
        if term in self.argued:
            return self.argued[term]
        if term.op in FUNCTIONS and FUNCTIONS[term.op].is_positive:
            return POS
        if term.op in ("mul", "div"):
            found = POS
            for part in term.args:
                found = signs.product(found, self.signs(part))
            return found
        if term.op == "abs" or (term.op == "ipow" and term.data % 2 == 0):
            return self._first(partial(self._nonzero, term.args[0]), lambda: NONNEG)
        if term.op in ("ipow", "pow", "sqrt"):
            return self.signs(term.args[0])
        seen = self.scope.seen(term)
        if seen & NONZERO == NONZERO:
            raise NoArgument
        ways = [partial(self._sum, term, 0), partial(self._plain, term, seen)]
        if self.depth and term is not self.whole:
            ways.append(partial(self._lemma, term, seen))
        if self.depth:
            ways.append(partial(self._sum, term, self.depth))
        return self._first(*ways)

    def _first(self, *ways: Callable[[], int]) -> int:
        before = list(self.needs), list(self.lemmas), dict(self.argued), self.depth

        def afresh(way: Callable[[], int]) -> int:
            self.needs, self.lemmas, self.argued = list(before[0]), list(before[1]), dict(before[2])
            try:
                return way()
            finally:
                self.depth = before[3]

        return self.scope.draft.first(partial(afresh, way) for way in ways)

    def _nonzero(self, term: Term) -> int:
        self.depth = 0
        if self.signs(term) & ZERO:
            raise NoArgument
        return POS

    def _sum(self, term: Term, depth: int) -> int:
        if term.op != "add":
            raise NoArgument
        seen = ZERO
        for part in term.args:
            seen |= self.scope.seen(part)
        if seen & NONZERO == NONZERO:
            raise NoArgument
        self.depth, found = depth, ZERO
        for part in term.args:
            found = signs.total(found, self.signs(part))
        return found

    def _plain(self, term: Term, seen: int) -> int:
        if not is_plain(self.scope, term):
            raise NoArgument
        found = next((s for s in (seen, seen | ZERO) if self.scope.shows(term, s, NIL)), None)
        if found not in SYMBOLS:
            raise NoArgument
        if len(term.names) > 1:  # its sign then comes from the ranges of the parameters
            for given in self.scope.conditions:
                is_relevant = given.names <= term.names and given.names.isdisjoint("pqz")
                if given.op == "compare" and given.data in SYMBOLS and is_relevant:
                    self.needs.append((given.args[0], SYMBOLS[given.data], given.args[1]))
        # The sign of q, 1 - p, pi or log(2) goes without saying.
        is_familiar = term.names <= {"p", "q"} and size(term) < 2
        if not is_familiar and (term.names or term.op != "log"):
            self.needs.append((*with_value(term), SYMBOLS[found], NIL))
        return found

    def _lemma(self, term: Term, seen: int) -> int:
        def argue(wanted: int) -> int:
            self.lemmas.append(_show_sign_of_part(self.scope, term, wanted, self.depth))
            self.argued[term] = wanted
            return wanted

        return self.scope.draft.first(partial(argue, s) for s in dict.fromkeys((seen, seen | ZERO)))


def _show_sign_of_part(scope: Scope, term: Term, wanted: int, depth: int) -> Text:
    ways = [
        partial(_by_parts, scope, term, form, wanted, None, level)
        for level in range(depth)
        for form in dict.fromkeys(rewritings(scope, term))
        if form is not term
    ]
    ways += [
        partial(_by_derivative, scope, term, wanted, None, variable, depth - 1)
        for variable in sorted(term.names, key=lambda x: (x not in "qz", x))
    ]
    why = scope.draft.first(ways)
    return say("This uses {}, which is shown as follows. {}", (term, SYMBOLS[wanted], NIL), why)


def is_plain(scope: Scope, term: Term) -> bool:
    """Whether its sign follows from the ranges of its names, or from one hypothesis."""
    if not term.names:
        return True
    for condition in scope.conditions:
        if condition.op == "compare" and condition.names == term.names:
            ratio = neat(term / (condition.args[0] - condition.args[1]), scope.region, cancel=True)
            is_linear = all(part.op not in FUNCTIONS for part in subterms(term))
            if is_linear and size(ratio) < 8 and known_signs(ratio, scope.region) in (POS, NEG):
                return True
    if size(term) > _PLAIN or any(part.op in KINKS for part in subterms(term)):
        return False
    is_linear = all(not differentiate(term, name).names for name in term.names)
    return is_linear or _mentions(term) == len(term.names)


def _mentions(term: Term) -> int:
    return 1 if term.op == "var" else sum(map(_mentions, term.args))


def _by_derivative(
    scope: Scope,
    term: Term,
    wanted: int,
    name: Term | None,
    variable: str,
    depth: int,
) -> Text:
    """In one variable it is monotone, or turns once, and it has the sign where it is worst."""
    x, (low, high) = var(variable), scope.ends(variable)
    # The whole interval, since other hypotheses on the variable might cut the way to its end.
    inside = scope.without(variable).given(between(low, x, high))
    letter = scope.draft.new_name(*_AUXILIARY)
    slope, prime = inside.derivative(term, variable), applied(letter, x, primes=1)
    if size(slope) > 2 * size(term) + 10:
        raise NoArgument
    side = wanted & NONZERO

    def valued(point: Term, value: Term, strict: bool) -> Text:
        needed = wanted | ZERO if strict else wanted
        others = scope.without(variable)
        if value.op == "oo" or not signs.within(_Reader(others, NIL, 0).signs(value), needed):
            raise NoArgument
        sign = () if value.op == "num" else (*with_value(value)[1:], SYMBOLS[needed], NIL)
        if point.op != "oo" and _is_defined(others, substitute(term, {variable: point}), value):
            return say("{}", (applied(letter, point), "=", value, *sign))
        return say(
            "{} as {} tends to {}",
            say("{} tends to {}", applied(letter, x), (value, *sign)),
            x,
            point,
        )

    def from_an_end(trend: int) -> Text:
        why = show_sign(inside, slope, trend, prime, depth)
        end, way = (low, 1) if trend & NONZERO == side else (high, -1)
        strict = not trend & ZERO and scope.shows(x, NONZERO, end)
        start = valued(end, inside.limit(term, variable, end, way), strict)
        span = between(low, x, high)
        is_narrower = span is not TRUE and not scope.shows(x, NONZERO, end)
        return say("{}{} Also {}.", say("Let {}. ", span) if is_narrower else "", why, start)

    def from_inside(point: Term) -> Text:
        value = neat(substitute(term, {variable: point}), scope.region, cancel=True)
        scope.without(variable).require(between(low, point, high))
        whys = []
        for relation, trend in (("<", signs.flip(side)), (">", side)):
            part = inside.given(compare(x, relation, point))
            why = show_sign(part, slope, trend | ZERO, prime, depth)
            whys.append(say("Let {}. {}", (x, relation, point), why))
        extreme = "least" if side == POS else "greatest"
        start = valued(point, value, False)
        return say(f"{{}} Its {extreme} value is thus {{}}.", joined(whys), start)

    seen = inside.seen(slope)
    if seen & NONZERO in (POS, NEG):
        ways = [partial(from_an_end, trend) for trend in dict.fromkeys((seen, seen | ZERO))]
    else:
        points = [NIL, ONE, HALF, *(var(other) for other in sorted(term.names - {variable}))]
        flat = (t for t in points if _vanishes(scope.without(variable), slope, variable, t))
        ways = [partial(from_inside, point) for point in flat]
    why = scope.draft.first(ways)
    scope.require(compare(term, wanted))
    definition: Chain = (applied(letter, x), "=", *(() if name is None else (name, "=")), term)
    return say("Put {}. {} So {}.", definition, why, (applied(letter, x), SYMBOLS[wanted], NIL))


def _is_defined(scope: Scope, term: Term, value: Term) -> bool:
    return known_signs(term, scope.region) is not None and scope.shows(term, ZERO, value)


def _vanishes(scope: Scope, term: Term, name: str, point: Term) -> bool:
    return known_signs(substitute(term, {name: point}), scope.region) == ZERO
