"""Counterexamples to a binary loss's properties, with the values that a reader can recompute."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial

from symloss.analysis.arguments.partials import LABELS, Partials, loss_at
from symloss.analysis.arguments.pieces import Piece
from symloss.analysis.arguments.scope import NoArgument, Scope
from symloss.analysis.arguments.signs import needs_digits, show_sign, with_value
from symloss.formulas.readability import size
from symloss.kernel.binary.properties import TRUTHFUL, P
from symloss.kernel.terms import HALF, NEG, NIL, ONE, POS, ZERO, Term, call, num, substitute
from symloss.numeric.evaluation import decimal, evaluate
from symloss.render.text.prose import Chain, Text, say
from symloss.render.text.statement import risk_of

Zero = tuple[Text, Term, Term]  # where it is taken, its name and its formula
_POSTERIORS = (HALF, ONE / 3, ONE / 4, num(3) / 4, ONE / 10)
_SHORT = 30  # size of an exact value that is printed


def compared(scope: Scope, *values: tuple[Term, Term]) -> list[Chain]:
    """Each name with its value: exactly if that is short, and to as many digits as set it apart."""
    exact = [scope.tidy(value) for _, value in values]
    numbers = [evaluate(value) for value in exact]
    counts = {digits: len({decimal(x, digits) for x in numbers}) for digits in (4, 8, 16, 32)}
    digits = max(counts, key=counts.__getitem__)
    chains = []
    for (name, _), value, number in zip(values, exact, numbers, strict=True):
        chain: Chain = (name, "=", value) if size(value) < _SHORT else (name,)
        if needs_digits(value):
            chain = (*chain, "~", Term("decimal", (), decimal(number, digits)))
        chains.append(chain)
    return chains


def show_above_chord(scope: Scope, xs: list[Term], values: list[tuple[Term, Term]]) -> Text:
    """The named values at three outputs, of which the middle one is above the others' chord."""
    left, middle, right = xs
    share = scope.tidy((right - middle) / (right - left))
    weights = share, scope.tidy(1 - share)
    name, height = (weights[0] * a + weights[1] * c for a, c in zip(*values[::2], strict=True))
    scope.compare(values[1][1], POS, height)
    first, own, last, chord = compared(scope, *values, (name, height))
    text = (
        "We have {} and {}. At {} the chord between these has the height {}, which is less than {}."
    )
    return say(text, first, last, middle, chord, own)


def show_values(loss: Partials, name: str, point: Mapping[str, Term]) -> Text:
    """The values at the kernel's own counterexample."""
    scope, x = loss.scope.without("p"), point.get(loss.name)
    if name == "convex" and "middle" in point:
        xs, label = [point[key] for key in ("left", "middle", "right")], point["y"]
        return show_above_chord(scope, xs, [(loss_at(t, label), loss.value(t, label)) for t in xs])
    if x is None:
        raise NoArgument
    if name in TRUTHFUL:
        p, truth = point["p"], loss.truthful(point["p"])
        risks = [
            (risk_of(t), p * loss.value(t, ONE) + (1 - p) * loss.value(t, NIL)) for t in (x, truth)
        ]
        is_lower = scope.shows(risks[0][1], NEG, risks[1][1])
        if not is_lower:
            scope.compare(risks[0][1], ZERO, risks[1][1])
        text = (
            "At {}, the risk {} is less than {}." if is_lower else "At {}, the risk {} equals {}."
        )
        return say(text, (P, "=", p), *compared(scope, *risks))
    if name == "symmetric":
        sides = [(loss_at(t, y), loss.value(t, y)) for t, y in ((x, ONE), (loss.mirror(x), NIL))]
    elif name == "noise_tolerant":
        sides = [
            (loss_at(t, ONE) + loss_at(t, NIL), loss.value(t, ONE) + loss.value(t, NIL))
            for t in (x, point[f"{loss.name}_other"])
        ]
    else:
        raise NoArgument
    scope.compare(sides[0][1], NEG | POS, sides[1][1])
    return say("We have {}, but {}.", *compared(scope, *sides))


def _outputs_to_try(loss: Partials) -> list[Term]:
    if loss.is_probability:
        return [*_POSTERIORS, num(9) / 10, ONE / 100, num(99) / 100]
    return [num(n) for n in (0, 1, -1, 2, -2, 5, -5)]


def _slopes_at_the_truth(loss: Partials, slopes: list[Piece]) -> Iterator[Zero]:
    for p in _POSTERIORS:
        x = loss.truthful(p)
        for piece in slopes:
            if loss.scope.shows(piece.low, NEG, x) and loss.scope.shows(x, NEG, piece.high):
                value = substitute(piece.formula, {"p": p, loss.name: x})
                yield say("Take {}.", (P, "=", p)), risk_of(x, 1), value


def zeros_of(loss: Partials, name: str) -> tuple[Text, Iterator[Zero]]:
    """Formulas in the parameters that are zero if the loss has the property, and why they are."""
    if name in TRUTHFUL:
        slopes = loss.risk_slopes()
        stationary = (risk_of(P if loss.is_probability else call("logit", P), 1), "=", NIL)
        why = say("This would need {} for every {}, as at any interior minimum.", stationary, P)
        if loss.reading.posteriors.args:
            raise NoArgument
        return why, _slopes_at_the_truth(loss, slopes)
    primes = int(loss.reading.slopes or name == "noise_tolerant")
    one, zero = (loss.smooth_slope(y) if primes else loss.given[y] for y in LABELS)
    if name not in ("symmetric", "noise_tolerant"):
        raise NoArgument
    sign, other = (1 if primes else -1), (loss.mirror if name == "symmetric" else lambda x: x)

    points = _outputs_to_try(loss)[:4]
    with suppress(NoArgument):
        points += [piece.high for piece in loss.slopes(ONE)[:-1]]

    def gap(x: Term) -> Term:
        return loss_at(x, ONE, primes) + sign * loss_at(other(x), NIL, primes)

    return say("This would need {} at every {}.", (gap(loss.x), "=", NIL), loss.x), (
        (
            Text(),
            gap(x),
            substitute(one, {loss.name: x}) + sign * substitute(zero, {loss.name: other(x)}),
        )
        for x in points
    )


def show_concave_somewhere(loss: Partials) -> Text:
    """An output at which one label's second derivative is negative, whatever the parameters."""

    def at(label: Term, x: Term) -> Text:
        curvature = loss.inside.derivative(loss.smooth_slope(label), loss.name)
        if loss.scope.seen(substitute(curvature, {loss.name: x})) != NEG:
            raise NoArgument
        value = loss.scope.value(curvature, loss.name, x)
        why = show_sign(loss.scope, value, NEG, loss_at(x, label, 2), 1)
        return say("Here {}. {}", with_value(loss_at(loss.x, label, 2), curvature), why)

    def near(label: Term, end: Term, side: int) -> Text:
        curvature = loss.inside.derivative(loss.smooth_slope(label), loss.name)
        limit = loss.inside.limit(curvature, loss.name, end, side)
        if not loss.scope.shows(limit, NEG, NIL):
            raise NoArgument
        why = say(" {}", show_sign(loss.scope, limit, NEG, depth=1)) if limit.names else Text()
        text = "Here {}. This tends to {} as {} tends to {}, so it is negative near there.{}"
        return say(text, with_value(loss_at(loss.x, label, 2), curvature), limit, loss.x, end, why)

    ways = [partial(at, y, x) for x in _outputs_to_try(loss) for y in LABELS]
    ways += [partial(near, y, *end) for end in ((loss.low, 1), (loss.high, -1)) for y in LABELS]
    return loss.scope.draft.first(ways)
