"""A short way to write a use of a regression rule, and to see its premises."""

import pytest

from symloss.formulas.printing import show
from symloss.kernel.context import context
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import Goal
from symloss.kernel.regression.model import Distribution, Model, listed
from symloss.kernel.regression.statement import RegressionStatement
from symloss.kernel.regression.statistics import leans, proportional, statistic
from symloss.kernel.terms import ANY, FALSE, RELATIONS, TRUE
from symloss.search.budget import Budget
from symloss.search.points.numbers import precision
from symloss.search.regression.optima import Profile
from symloss.search.regression.prover import RegressionProver
from tests.kernel.uses import _step, region, term

STEPS = 600  # that the search gets for one premise


def model(loss):
    """A formula, or a formula and its conditions. "gradient" among those says that it is one."""
    text, *where = (loss,) if isinstance(loss, str) else loss
    spec = {"regression": text, "where": [x for x in where if x != "gradient"]}
    return RegressionStatement(spec | ({"form": "gradient"} if "gradient" in where else {})).model(
        "z"
    )


def goal(build, *facts):
    return lambda: Goal(region(*facts), build())


def has(loss, name, *facts):
    return goal(lambda: model(loss).says("has", data=name), *facts)


def lacks(loss, name):
    return goal(lambda: model(loss).says("lacks", data=name))


def slope_is(loss, equation, *facts):
    return goal(lambda: proportional(model(loss), term(equation)), *facts)


def learns(loss, kind, link="z", of="y", weight="1", level="1/2", clipped=False):
    parts = (link, of, weight, level)
    return goal(lambda: statistic(model(loss), kind, *map(term, parts), clipped=clipped))


def leaning(of, weight, side, *where, facts=()):
    labels = model(("z*y", *where)).label_range
    return goal(lambda: leans(labels, term(of), term(weight), side), *facts)


def distribution(labels):
    """A list of equally likely labels, or a dict of their weights."""
    weights = labels if isinstance(labels, dict) else dict.fromkeys(labels, "1")
    return Distribution(tuple(map(term, weights)), tuple(map(term, weights.values()))).term


def trend(loss, labels, low, high, signs):
    ends = term(low), term(high)
    return goal(
        lambda: model(loss).says(
            "trend", distribution(labels), *ends, data=RELATIONS.get(signs, signs)
        )
    )


def minimiser(loss, labels, best):
    return goal(lambda: model(loss).says("real_minimiser", distribution(labels), term(best)))


def minimisers(loss, labels, *ends, exact=True):
    intervals = listed(*map(term, ends))
    return goal(
        lambda: model(loss).says("real_minimisers", distribution(labels), intervals, data=exact)
    )


class _Prover(RegressionProver):
    def _statement(self, goal):
        if goal.claim.op == "exists":
            return self.apply(goal, "pick", term("0"))
        if goal.claim.op == "real_minimisers":
            loss, labels = Model(goal.claim.args[0]), Distribution.of(goal.claim.args[1])
            plans = Profile(loss, labels, self.budget, unimodal=False).plans(
                convex=False, closed_forms=True
            )
            self.plans[loss.output] = next(plans)
        return super()._statement(goal)

    def _trend(self, goal):
        self.solve(Goal(context(), Model(goal.claim.args[0]).says("has", data="convex")))
        return super()._trend(goal)


def provable(goal, steps=STEPS):
    budget = Budget()
    with precision(), budget.allowance(steps):
        try:
            return _Prover(budget).solve(goal)
        except Rejected:
            pass
    return None


def true_use(rule, goal, *args):
    """The kernel accepts the step, and proofs of its premises close it."""

    def check():
        step = _step(rule, goal, args)()
        assert step.close([provable(p, 10 * STEPS) for p in step.premises]).goal == goal()

    return pytest.param(check, id=f"{rule}-true")


def false_use(rule, goal, *args):
    """The step is well formed, but leaves a premise that has no proof."""

    def check():
        assert not all(map(provable, _step(rule, goal, args)().premises))

    return pytest.param(check, id=f"{rule}-false", marks=pytest.mark.false_use(rule))


def written(claim):
    """A claim as text, with the loss left out of each statement about it."""
    match claim.op:
        case "real_loss":
            return "loss"
        case "bind":
            return written(claim.args[0])
        case "and" | "or" if claim in (TRUE, FALSE):
            return str(claim is TRUE)
        case "or" if len(claim.args) == 2 and claim.args[0].op == "not":
            return f"({written(claim.args[0].args[0])} -> {written(claim.args[1])})"
        case "and" | "or":
            return "(" + f" {claim.op} ".join(map(written, claim.args)) + ")"
        case "compare" if claim.data == ANY:
            return f"defined({show(claim.args[0])})"
        case "list":
            return f"[{', '.join(map(written, claim.args))}]"
        case "not" | "holds" | "exists" | "bends_up" | "leans":
            return f"{claim.op}({', '.join(map(written, claim.args))})"
    if claim.args and claim.args[0].op == "real_loss":
        data = [] if claim.data is None else [str(claim.data)]
        return f"{claim.op}({', '.join([*map(written, claim.args[1:]), *data])})"
    return show(claim)


def premises(rule, goal, *args):
    return [written(premise.claim) for premise in _step(rule, goal, args)().premises]
