"""A short way to write a use of a rule, and to find out whether its premises can be proved."""

from functools import partial

import pytest

from symloss.kernel import algebra, rules
from symloss.kernel.binary.shapes import BOUND, X
from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.context import context
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.proofs import RULES, Goal, Step
from symloss.kernel.terms import INFINITY, MINUS_INFINITY, RELATIONS, bind, substitute
from symloss.kernel.text.parser import parse_condition, parse_formula
from symloss.search.binary.prover import LossProver
from symloss.search.binary.shaping import shaped
from symloss.search.budget import Budget
from symloss.search.points.numbers import precision

STEPS = 400  # that the search gets for one premise


def term(text):
    """A formula, an infinity or a condition. X is the output inside a loss."""
    if not isinstance(text, str):
        return text
    if text in ("oo", "-oo"):
        return INFINITY if text == "oo" else MINUS_INFINITY
    try:
        return substitute(parse_formula(text), {"X": X})
    except InputError:
        return substitute(parse_condition(text), {"X": X})


def region(*facts):
    """The context of comparisons between polynomials."""
    found = context()
    for fact in map(term, facts):
        found = found.given(algebra.minus(*map(found.normal, fact.args)), fact.data)
    return found


def claim(text, *facts):
    return lambda: Goal(region(*facts), term(text))


def exists(name, text):
    return lambda: Goal(context(), rules.exists(name, term(text)))


def says(loss, op, *args, data=None, facts=(), plain=False):
    """A statement about a loss, which has its shape unless ``plain``. See ``slopes``."""

    def build():
        view = LossStatement(loss if isinstance(loss, dict) else {"loss": loss}).loss
        parts = list(map(term, args))
        if op == "minimisers":
            parts[1] = bind(BOUND, parts[1])
        view = view if plain else shaped(context(), view)
        return Goal(region(*facts), view.says(op, *parts, data=data))

    return build


def slopes(gradient):
    """A loss that is given by its derivative."""
    return {"loss": gradient, "form": "gradient"}


class _Prover(LossProver):
    def statement(self, goal):
        if goal.claim.op != "exists":
            return super().statement(goal)
        values = map(term, ("1/3", "1/2", "2/3", "2"))
        return next(filter(None, (self.use(goal, "pick", value) for value in values)), None)


def provable(goal, steps=STEPS):
    budget = Budget()
    with precision(), budget.allowance(steps):
        try:
            return _Prover(budget).solve(goal)
        except Rejected:
            pass
    return None


def _argument(kind, value):
    if kind.endswith("*"):
        return tuple(_argument(kind[:-1], item) for item in value)
    if kind == "signs":
        return RELATIONS.get(value, value)
    return term(value) if kind in ("formula", "end", "condition") else value


def _step(rule, goal, args):
    pairs = zip(RULES[rule].kinds, args, strict=True)
    return partial(Step, goal(), rule, *(_argument(kind, value) for kind, value in pairs))


def true_use(rule, goal, *args):
    """The kernel accepts the step, and proofs of its premises close it."""

    def check():
        step = _step(rule, goal, args)()
        assert step.close([provable(p, 10 * STEPS) for p in step.premises]).goal == goal()

    return pytest.param(check, id=f"{rule}-true")


def false_use(rule, goal, *args, kind=None):
    """The step is well formed, but leaves a premise, of this kind if given, that has no proof."""

    def check():
        premises = _step(rule, goal, args)().premises
        assert not all(provable(p) for p in premises if kind in (None, p.claim.op))

    return pytest.param(check, id=f"{rule}-false", marks=pytest.mark.false_use(rule))


def misuse(rule, goal, *args):
    """The kernel refuses the step itself."""

    def check():
        attempt = _step(rule, goal, args)
        with pytest.raises(Rejected):
            attempt()

    return pytest.param(check, id=f"{rule}-refused", marks=pytest.mark.false_use(rule))
