"""Claims about a loss of N classes, and ways to see what a rule makes of one.

A rule's argument may be text: a formula, or a list of formulas in square brackets.
"""

from contextlib import suppress
from functools import partial

import pytest

from symloss import Loss, Rejected
from symloss.kernel.classes.statement import ClassStatement, items_of
from symloss.kernel.context import context
from symloss.kernel.normal import Undefined
from symloss.kernel.proofs import Goal, Step
from symloss.kernel.terms import ONE, all_of, compare, substitute, subterms
from symloss.kernel.text.parser import parse_condition
from symloss.kernel.text.parser import parse_formula as term
from symloss.search.budget import Budget
from symloss.search.classes.prover import ClassProver
from symloss.search.points.numbers import precision
from tests.kernel.stored import claim_of

CE, FOCAL, BRIER = "-log(q[y])", "-(1-q[y])**2*log(q[y])", "sum((q-y)**2)"
WEIGHTED, MAE, HINGE = "-([1,2,3]*log(q))[y]", "1 - q[y]", "max(1 - y + z) - z[y]"
ANY_WEIGHTS, CONSTANT, NUMBERED = "-w[y]*log(q[y])", "0*q[y]", "y[0]*q[0]"
P, TIED = "[1/2, 3/10, 1/5]", "[2/5, 2/5, 1/5]"
ZEROS, ONES, CORNER = "[0, 0, 0]", "[1, 1, 1]", "[1, 0, 0]"
PLAIN = ONE, ONE
FREE = {"independent": True}
SLOPES = {"form": "f-prime", **FREE}
HESSIAN = "hessian_positive"


def values(text):
    return tuple(map(term, items_of(text)))


def read(formula, classes=3, **options):
    return ClassStatement(Loss(formula, classes=classes, **options).spec)


def has(formula, name, **options):
    return read(formula, **options).loss.says("classes_have", data=name)


def lacks(formula, name, **options):
    return read(formula, **options).loss.says("classes_lack", data=name)


def finding(formula, content, **options):
    claim = claim_of(read(formula, **options), content)
    return claim.args[-1] if claim.op == "and" else claim


def counterexample(name, point):
    return {"property": name, "verdict": "refuted", "counterexample": point}


def refutes(formula, name, point, **options):
    return finding(formula, counterexample(name, point), **options)


def enclosed(formula, low, high, p=P, **options):
    return finding(formula, {"at": p, "between": [low, high]}, **options)


def step(claim, rule, *args):
    parsed = ((values if x[0] == "[" else term)(x) if isinstance(x, str) else x for x in args)
    return Step(Goal(context(), claim), rule, *parsed)


def accepts(claim, rule, *args, hints=None):
    """Whether the rule applies, and the search then proves its premises."""
    try:
        applied = step(claim, rule, *args)
    except Rejected:
        return False
    prover = ClassProver(Budget())
    with precision(), prover.budget.allowance(3000):
        return prover.close(applied, partial(prover.solve_by, hints=hints or {})) is not None
    return False


def assert_refused(message, claim, rule, *args):
    with pytest.raises(Rejected, match=message):
        step(claim, rule, *args)


def asks(claim, rule, *args):
    """The operations in the rule's premises."""
    claims = (premise.claim for premise in step(claim, rule, *args).premises)
    return {part.op for part in subterms(*claims)}


def demands(condition, claim, rule, *args):
    """Whether the condition is a part of the rule's premises, exactly as it is written."""
    claims = (premise.claim for premise in step(claim, rule, *args).premises)
    return parse_condition(condition) in subterms(*claims)


def fails(claim, rule, *args, **point):
    """Whether the rule applies, and leaves a premise that is false or undefined at the point."""
    at = {name: term(str(value)) for name, value in point.items()}
    for premise in step(claim, rule, *args).premises:
        facts = all_of(*(compare(*fact) for fact in premise.context.facts))
        with suppress(Rejected):
            if context().truth(substitute(facts, at)) and is_false(substitute(premise.claim, at)):
                return True
    return False


def is_false(condition):
    try:
        return not context().truth(condition)
    except Undefined:
        return True
