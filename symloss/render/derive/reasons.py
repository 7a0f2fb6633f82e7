"""What each rule of the kernel says, in an author's words."""

from __future__ import annotations

from collections.abc import Iterator

from symloss.formulas.derivatives import differentiate, has_kinks
from symloss.formulas.forms import Forms
from symloss.formulas.printing import plain
from symloss.formulas.readability import size
from symloss.formulas.simplify import neat
from symloss.kernel.binary.properties import P
from symloss.kernel.binary.shapes import Shape, at
from symloss.kernel.proofs import RULES, Proof
from symloss.kernel.rules import implication
from symloss.kernel.terms import (
    HALF,
    NEG,
    NIL,
    NONNEG,
    NONPOS,
    NONZERO,
    ONE,
    POS,
    ZERO,
    Term,
    add,
    all_of,
    call,
    num,
    substitute,
    var,
)
from symloss.render.derive.narration import LOGIC, PLACES, Note, conditions_in, solved, steps_of
from symloss.render.derive.signs import METHODS, at_a_glance, by_method
from symloss.render.text.branches import SYMBOLS
from symloss.render.text.latex import applied, starred
from symloss.render.text.notation import LOSS
from symloss.render.text.prose import Chain, Math, Text, in_words, say, series
from symloss.render.text.statement import risk_of, valued

Told = Iterator[Note | Proof]

_READABLE = 45  # the size of a formula that is worth quoting from a proof
_ONWARD = frozenset(
    {"locate", "sole", "attained_at", "all_reach", "one_reaches", "single_value", "irregular"}
    | {"split", "assume", "substitute", "weaken"}
)  # rules that only say what has to be shown
_CLOSING = frozenset({"evident", "absurd"})  # the claim is plain, or its case cannot arise
_NO_JUMP = _CLOSING | LOGIC
_VALUES = {
    POS: "positive",
    NEG: "negative",
    ZERO: "zero",
    NONNEG: "not negative",
    NONPOS: "not positive",
    NONZERO: "not zero",
}
_TRENDS = {
    POS: "increases",
    NEG: "decreases",
    ZERO: "is constant",
    NONNEG: "does not decrease",
    NONPOS: "does not increase",
    NONZERO: "is strictly monotone",
}
_BOUNDED = "the loss is continuous and bounded below"


def is_worded(rule: str) -> bool:
    """Whether a derivation can tell a step of this rule, or may pass over it."""
    return hasattr(Reasons, f"rule_{rule}") or rule in {*_ONWARD, *_CLOSING, *LOGIC, *METHODS}


def _note(template: str, *values: str | Math | Text, place: Math | None = None) -> Note:
    return Note(say(template, *values), place)


def _fact(template: str, *values: str | Math | Text) -> Note:
    return Note(say(template, *values), general=True)


def _about_a_loss(claim: Term) -> bool:
    if claim.op in ("and", "or"):
        return any(map(_about_a_loss, claim.args))
    return bool(claim.args) and claim.args[0].op in ("loss", "shaped")


class Reasons:
    """Called with a step of a proof, it gives notes on it and the premises that need more.

    ``hessian`` is the one on the page, and ``at_best`` its value at the minimiser, if that is too.
    """

    def __init__(self, forms: Forms, hessian: Term, at_best: Term | None) -> None:
        self.forms, self.x = forms, var(forms.losses.output)
        self.hessian, self.at_best = hessian, at_best

    def __call__(self, proof: Proof) -> Told:
        if not _about_a_loss(proof.goal.claim):
            yield from self._inequality(proof)
        elif teller := getattr(self, f"rule_{proof.rule}", None):
            yield from teller(proof)
        elif proof.rule in _ONWARD:
            yield from self._onward(proof)
        elif proof.rule not in _CLOSING:  # its premises may be about another loss
            lemmas = "".join(f", {lemma}" for lemma in RULES[proof.rule].lemmas)
            yield _fact(
                "the certificate applies its rule {}{}", proof.rule.replace("_", " "), lemmas
            )

    def _inequality(self, proof: Proof) -> Told:
        if proof.rule == "monotone":
            yield from self._monotone(proof)
        elif proof.rule == "instance":
            yield from self._instance(proof)
        elif proof.rule in ("add", "multiply"):
            yield from proof.premises

    def _onward(self, proof: Proof) -> Told:
        return (premise for premise in proof.premises if _about_a_loss(premise.goal.claim))

    def _loss(self, proof: Proof) -> Shape:
        return Shape(proof.goal.claim.args[0])

    def _output(self, value: Term) -> Chain:
        return self.x, "=", self.forms.written(plain(value))

    def _span(self, low: Term, high: Term, x: Term | None = None) -> Chain:
        first, last = (self.forms.written(plain(end)) for end in (low, high))
        if low.op == "oo" and high.op != "oo":
            return x or self.x, "<", last
        if high.op == "oo" and low.op != "oo":
            return x or self.x, ">", first
        return first, "<", x or self.x, "<", last

    def _piece(self, loss: Shape, piece: int) -> Chain:
        return self._span(*loss.knots[piece : piece + 2])

    def _throughout(self, loss: Shape, piece: int, sign: Chain, rest: Text) -> Note:
        if not loss.cuts:
            return _note("we have {}{}", sign, rest)
        return _note("we have {} for {}{}", sign, PLACES, rest, place=self._piece(loss, piece))

    def _because(self, proof: Proof, *shown: Term) -> Text:
        """Why a sign is what it is, given that these formulas, on the page, have that sign."""
        regions = (self.forms.region, proof.goal.context) if shown else ()
        glances = (at_a_glance(shown, region) for region in regions)
        return next((words for words in glances if words is not None), by_method(proof))

    def _monotone(self, proof: Proof) -> Told:
        name, low, high, side, start, slope = proof.args
        claim = proof.goal.claim
        form = plain(add(claim.args[0], -claim.args[1]))
        if size(form) < 3 * _READABLE and {start, slope, claim.data} <= SYMBOLS.keys():
            form = self.forms.written(form)
            if size(form) < _READABLE:
                end = "lower" if side == 1 else "upper"
                yield _note(
                    f"one step is {{}}: the left side {_TRENDS[slope]} in {{}} for {{}}, and its "
                    f"limit at the {end} end is {_VALUES[start]}",
                    (form, SYMBOLS[claim.data], NIL),
                    var(name),
                    self._span(low, high, var(name)),
                )

    def _instance(self, proof: Proof) -> Told:
        general = substitute(proof.args[0], {x: var(x.lstrip("_")) for x in proof.args[0].names})
        premise, claim = implication(general)
        if len(general.names) < len(proof.args[0].names):
            return
        if claim.op == "compare" and claim.data in SYMBOLS and size(plain(claim)) < 3 * _READABLE:
            bounds = conditions_in(premise)
            if all(x.op == "compare" and x.data in SYMBOLS for x in bounds):
                scope = all_of(*(solved(x.args[0] - x.args[1], x.data) for x in bounds))
                form = neat(claim.args[0] - claim.args[1])
                if size(form) + size(scope) < _READABLE:
                    inequality = (form, SYMBOLS[claim.data], NIL)
                    yield _fact("one step is that {} whenever {}", inequality, in_words(scope))

    def rule_shape(self, proof: Proof) -> Told:
        cuts, ones, zeros = proof.args
        for k, cut in enumerate(cuts):
            smooth = (ones[k], zeros[k]) == (ones[k + 1], zeros[k + 1])
            text = "cut the range at {}"
            if not smooth:
                text += ", where the loss changes its formula"
            note = _note(text, PLACES, place=self._output(cut))
            yield note._replace(general=not self.forms.losses.parameters)
        yield proof.premises[-1]

    def rule_locate_regular(self, proof: Proof) -> Told:
        loss = self._loss(proof)
        for cut in loss.cuts:
            # The premises start with one for each knot.
            matched = any(step.rule == "anyway" for step in steps_of(proof.premises[cut]))
            if proof.goal.claim.data and matched:
                yield _note(
                    "if a minimiser is at {}, then {} exists there and is positive, as the "
                    "one-sided limits show",
                    PLACES,
                    risk_of(self.x, 2),
                    place=self._output(loss.knots[cut]),
                )
        yield from self._onward(proof)

    def rule_compact(self, proof: Proof) -> Told:
        if proof.args[0]:
            premises = (
                "the risk is continuous between the cuts, has a limit at each end of the range, "
                "and has no limit at a cut that is below all of its values"
            )
        else:
            premises = "the risk is continuous and has a limit at each end of the range"
        yield _note(
            f"{premises}, so by the extreme value theorem it has a minimiser, possibly at an end"
        )

    def rule_descent(self, proof: Proof) -> Told:
        loss, knot = self._loss(proof), proof.goal.claim.data
        place = self._output(loss.knots[knot])
        if knot not in loss.cuts:
            yield _note(
                "the risk falls on leaving {}, so no minimiser is there", PLACES, place=place
            )
            return
        side = "right" if proof.args[0] == 1 else "left"
        # The premise is about a jump. Plain logic closes it only if there is none.
        rest = (step for premise in proof.premises for step in steps_of(premise))
        if any(step.goal.claim.op == "on_knot" and step.rule not in _NO_JUMP for step in rest):
            verdict = "so only a jump can put a minimiser there"
        else:
            verdict = "with no jump up, so no minimiser is there"
        yield _note(f"the risk falls just to the {side} of {{}}, {verdict}", PLACES, place=place)
        yield from self._onward(proof)

    def rule_stationary(self, proof: Proof) -> Told:
        slope = (risk_of(self.x, 1), "=", NIL)
        text = "by Fermat's theorem, a smooth interior minimum has {}, which is linear in {}"
        yield _fact(text, slope, P)._replace(stationarity=True)
        yield from self._onward(proof)

    def rule_curved(self, proof: Proof) -> Told:
        curved = (risk_of(self.x, 2), ">=", NIL)
        yield _fact("by the second derivative test, {} at a smooth interior minimum", curved)
        yield from self._onward(proof)

    def _order(self, term: Term, claim: Term) -> int | None:
        """Which derivative of the risk a term is, at the possible minimiser of a claim."""
        if claim.op != "on_piece":
            return None
        shape, p, x = claim.args[:3]
        loss = Shape(shape)
        return next((n for n in (1, 2) if term is at(loss.formula(claim.data, p, n), x)), None)

    def rule_have(self, proof: Proof) -> Told:
        (fact,), claim = proof.args, proof.goal.claim
        claim = claim.args[-1] if claim.op == "or" else claim
        if fact.op == "compare" and fact.args[1] is NIL:
            order = self._order(fact.args[0], claim)
            if order and fact.data in ((POS, NEG) if order == 1 else (NEG,)):
                sign = (risk_of(self.x, order), SYMBOLS[fact.data], NIL)
                rest = say(", which rules out an interior minimiser there")
                note = self._throughout(Shape(claim.args[0]), claim.data, sign, rest)
                yield note._replace(stationarity=order == 1)
        yield from self._onward(proof)

    def rule_anyway(self, proof: Proof) -> Told:
        claim, (premise,) = proof.goal.claim, proof.premises
        fact = premise.goal.claim
        if fact.op == "compare" and fact.data == POS and self._order(fact.args[0], claim) == 2:
            loss = self._loss(proof)
            plainly = not loss.cuts and claim.args[1] is P
            why = self._because(premise, self.hessian) if plainly else self._because(premise)
            if self.at_best is not None and why == by_method(premise):
                glance = at_a_glance([self.at_best], self.forms.region)
                if glance is not None:
                    yield _fact(
                        "we have {}{}", (risk_of(starred(self.x.data), 2), ">", NIL), glance
                    )
                    return
            yield self._throughout(loss, claim.data, (risk_of(self.x, 2), ">", NIL), why)
            yield premise

    def rule_rival(self, proof: Proof) -> Told:
        rival = self.forms.written(plain(proof.args[0]))
        if self.x.data in rival.names:
            yield _note("a minimiser {} has {}", self.x, (risk_of(self.x), "<=", risk_of(rival)))
        else:
            place = (self.x, "=", rival)
            yield _note("a minimiser's risk is at most that at {}", PLACES, place=place)
        yield from self._onward(proof)

    def rule_rival_limit(self, proof: Proof) -> Told:
        knot, side = proof.args
        way = "right" if side == 1 else "left"
        text = f"a minimiser's risk is at most the limit of the risk from the {way} at {{}}"
        yield _note(text, PLACES, place=self._output(self._loss(proof).knots[knot]))
        yield from self._onward(proof)

    def rule_downhill(self, proof: Proof) -> Told:
        loss, claim = self._loss(proof), proof.goal.claim
        piece = claim.op == "on_piece"
        place = self._piece(loss, claim.data) if piece else self._output(loss.knots[claim.data])
        way = "right" if proof.args[0] == 1 else "left"
        text = (
            f"the risk is continuous, and going {way} from {{}} it falls before it can rise, "
            "so no minimiser is there"
        )
        yield _note(text, PLACES, place=place)

    def rule_plateau(self, proof: Proof) -> Told:
        loss, claim = self._loss(proof), proof.goal.claim
        piece = claim.op == "on_piece"
        place = self._piece(loss, claim.data) if piece else self._output(loss.knots[claim.data])
        way = "right" if proof.args[0] == 1 else "left"
        text = (
            f"going {way} from {{}} the risk is level up to a kink at which it is continuous, and "
            "which is no minimiser, so no minimiser is there"
        )
        yield _note(text, PLACES, place=place)

    def rule_lowest_end(self, proof: Proof) -> Told:
        end = self._output(proof.goal.claim.args[2])
        yield _note("no output's risk is below the limit at {}, so that end is a minimiser", end)

    def rule_valley(self, proof: Proof) -> Told:
        yield _note(
            "the risk is continuous, does not rise before {} and does not fall after it, "
            "so that is a minimiser",
            self._output(proof.goal.claim.args[2]),
        )

    def rule_lowest(self, proof: Proof) -> Told:
        best = self.forms.written(plain(proof.goal.claim.args[2]))
        lowest = (risk_of(self.x), ">=", risk_of(best))
        why = self._because(proof.premises[-1])
        yield _note("every output has {}{}, so {} is a minimiser", lowest, why, best)
        yield proof.premises[-1]

    def rule_single_root(self, proof: Proof) -> Told:
        yield from self._onward(proof)
        loss, p, formulas = self._loss(proof), proof.goal.claim.args[1], proof.args[1]
        slopes = tuple(at(loss.formula(piece, p, 1), self.x) for piece in loss.pieces)
        # At a cut the risk may jump, and then a rising slope would not be enough.
        if not loss.cuts and tuple(formulas) == slopes and tuple(proof.args[0]) == loss.knots:
            text = "the slope {} increases strictly, so there is at most one minimiser"
            yield _note(text, risk_of(self.x, 1))
        else:
            yield _note(
                "every minimiser is a root of one strictly increasing function of {}, "
                "so there is at most one",
                self.x,
            )

    def rule_two_minimisers(self, proof: Proof) -> Told:
        yield from self._onward(proof)
        yield _note("both {} and {} are minimisers", *map(self._output, proof.args))

    def rule_unattained(self, proof: Proof) -> Told:
        yield from self._onward(proof)
        yield _note("no output is a minimiser, and neither is an end of the range")

    def rule_mirrored(self, proof: Proof) -> Told:
        yield _note(
            "the loss is symmetric and {} is no minimiser for {}, so the minimisers for that "
            "posterior come in pairs",
            self._output(self._loss(proof).centre),
            (P, "=", HALF),
        )

    def rule_ranked(self, proof: Proof) -> Told:
        yield from self._onward(proof)
        rising = [x for x in proof.premises if not _about_a_loss(x.goal.claim)]
        yield _note(
            "each {} has a minimiser, and one function takes every minimiser back to its {}; "
            "that function increases strictly{}",
            P,
            P,
            self._because(max(rising, key=lambda x: len(steps_of(x)))),
        )

    def rule_ranked_by_weight(self, proof: Proof) -> Told:
        yield from self._onward(proof)
        one, zero = (applied(LOSS, self.x, label, primes=1) for label in (ONE, NIL))
        if self._loss(proof).cuts:
            premises = (
                "each {} has exactly one minimiser, which is neither at an end nor at a cut, "
                "and the loss is continuous, with {} between the cuts"
            )
        else:
            premises = "each {} has exactly one minimiser, which is interior, and {} throughout"
        yield _note(premises + ", so a larger {} has a larger minimiser", P, (one, "<", zero), P)

    def rule_convex(self, proof: Proof) -> Told:
        curved = (applied(LOSS, self.x, var("y"), primes=2), ">=", NIL)
        both = [self.forms.written(differentiate(x, self.x.data)) for x in self.forms.slopes]
        shown = not has_kinks(*self.forms.slopes) and max(map(size, both)) < _READABLE
        if shown:
            names = (applied(LOSS, self.x, label, primes=2) for label in (ONE, NIL))
            equations = ((name, "=", x) for name, x in zip(names, both, strict=True))
            yield _fact("the loss has {} and {}", *equations)
        why = self._because(proof, *both) if shown else self._because(proof)
        if self._loss(proof).cuts:
            yield _note(
                "each label's loss has {} between the cuts{}, and at each cut it is continuous "
                "and its slope does not drop",
                curved,
                why,
            )
        else:
            yield _note("each label's loss has {}{}", curved, why)

    def _sides(self, proof: Proof) -> str:
        """What the symmetry compares. A loss that is known by its slopes has no values."""
        return "slopes of the two sides" if self._loss(proof).slopes else "two sides"

    def rule_definition(self, proof: Proof) -> Told:
        if proof.goal.claim.data == "symmetric":
            where = "wherever they exist" if self._loss(proof).slopes else "at every output"
            yield _note(f"the {self._sides(proof)} of the symmetry are equal {where}")
        parts = list(self._onward(proof))
        if proof.goal.claim.data == "hessian_positive":  # its sign, before what follows from that
            parts[1:] = reversed(parts[1:])
        yield from parts

    def rule_counterexample(self, proof: Proof) -> Told:
        values = (self.forms.written(plain(value)) for value in proof.args[1])
        point = [(var(key), "=", value) for key, value in zip(proof.args[0], values, strict=True)]
        yield _note("a counterexample is {}", series(point))

    def rule_fails_somewhere(self, proof: Proof) -> Told:
        name, (piece, label) = proof.goal.claim.data, proof.args
        if name == "convex":
            fails = say("{}", (applied(LOSS, self.x, num(label), primes=2), "<", NIL))
        elif name == "symmetric":
            fails = say(f"the {self._sides(proof)} of the symmetry differ")
        else:
            reported = (P, "=", self.x if self.x is var("q") else call("sigmoid", self.x))
            fails = say("the risk for {} has no local minimum", reported)
        loss = self._loss(proof)
        span = say(" with {}", self._piece(loss, piece)) if loss.cuts else say(" {}", self.x)
        yield _note("there is an output{} at which {}", span, fails)

    def rule_through_sigmoid(self, proof: Proof) -> Told:
        yield _fact(
            "the sigmoid is smooth, has a positive slope, and has {}. So it keeps the minimisers, "
            "their order, the symmetry, and the sign of the second derivative where the first is "
            "zero. The certificate argues about the same loss as a function of {}",
            (call("sigmoid", -self.x), "=", 1 - call("sigmoid", self.x)),
            call("sigmoid", self.x),
        )

    def rule_off_centre(self, proof: Proof) -> Told:
        yield _note(
            "each label's loss is convex, and the risk's slope at {} is not zero for {}, so the "
            "minimisers are on the same side of that output for posteriors just above and below",
            self._output(self._loss(proof).centre),
            (P, "=", HALF),
        )

    def rule_lopsided(self, proof: Proof) -> Told:
        yield _note(
            _BOUNDED + ", and for {} the minimisers are all on one side of {}, so by the maximum "
            "theorem they stay there for posteriors just above and below",
            (P, "=", HALF),
            self._output(self._loss(proof).centre),
        )

    def rule_kinked(self, proof: Proof) -> Told:
        cut, label = proof.args
        place = self._output(self._loss(proof).knots[cut])
        text = "the loss for {} jumps, or its slope drops or is unbounded, at {}"
        yield _note(text, (var("y"), "=", num(label)), place)

    def rule_jumps_over(self, proof: Proof) -> Told:
        first, second, skipped = map(plain, proof.goal.claim.args[1:])
        yield _note(
            _BOUNDED + ". Every minimiser is below {} for {} and above it for {}, and that output "
            "is no minimiser in between, so by the intermediate value theorem some posterior has "
            "two minimisers",
            self._output(skipped),
            (P, "=", first),
            (P, "=", second),
        )

    def rule_change_by_values(self, proof: Proof) -> Told:
        loss, (p, *outputs) = self._loss(proof), proof.goal.claim.args[1:]
        first, last = valued([(risk_of(plain(x)), loss.risk(p, x)) for x in outputs])
        relation = "is below" if proof.goal.claim.data == NEG else "is not above"
        yield _note(f"the risk {{}} {relation} {{}}", last, first)

    def rule_change_by_slopes(self, proof: Proof) -> Told:
        start, end = proof.goal.claim.args[2:]
        trend = "falls" if proof.goal.claim.data == NEG else "does not rise"
        text = f"the risk is continuous, and by the sign of its slope {trend} from {{}} to {{}}"
        yield _note(text, self._output(start), self._output(end))

    def rule_skew(self, proof: Proof) -> Told:
        loss, x = self._loss(proof), proof.goal.claim.args[1]
        if loss.slopes:
            yield _note("the slopes of the two sides of the symmetry differ there")
            return
        sides = ((x, ONE), (loss.mirror(x), NIL))
        values = valued([(applied(LOSS, plain(x), y), loss.risk(y, x)) for x, y in sides])
        yield _note("the value {} differs from {}", *values)

    def rule_above_chord(self, proof: Proof) -> Told:
        loss, label = self._loss(proof), num(proof.goal.claim.data)
        outputs = proof.goal.claim.args[1:]
        a, b, c = valued([(applied(LOSS, plain(x), label), loss.risk(label, x)) for x in outputs])
        yield _note("the value {} is above the chord between {} and {}", b, a, c)

    def rule_slope_drops(self, proof: Proof) -> Told:
        yield _note(
            "the loss is continuous, and between these outputs its slope is greater anywhere "
            "before the middle one than anywhere after it"
        )
