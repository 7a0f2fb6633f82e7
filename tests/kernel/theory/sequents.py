"""A short way to write a generic claim and a step, and to find out whether they can be proved."""

from symloss.kernel.context import context
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.proofs import RULES, Goal, Step
from symloss.kernel.terms import RELATIONS, bind
from symloss.kernel.theory.statement import TheoryStatement
from symloss.search.budget import Budget
from symloss.search.points.numbers import precision
from symloss.search.theory.tactics import LemmaReasoner
from tests.kernel.stored import claim_of

FUNCTIONS = ["f(u)", "g(u)", "a(i, j)"]
READER = TheoryStatement({"theorem": "True", "functions": FUNCTIONS})


def term(text):
    try:
        return READER.read_formula(text)
    except InputError:
        return READER.read(text)


def argument(kind, value):
    if kind.endswith("*"):
        return tuple(argument(kind[:-1], item) for item in value)
    if kind == "binder":
        return bind("x", term(value))
    if kind == "signs":
        return RELATIONS[value]
    return term(value) if kind in ("formula", "condition") and isinstance(value, str) else value


def step(rule, claim, given, args):
    statement = TheoryStatement({"theorem": claim, "functions": FUNCTIONS, "where": given})
    goal = Goal(context(), claim_of(statement, {"verdict": "proved"}))
    return Step(goal, rule, *map(argument, RULES[rule].kinds, args))


def closes(rule, claim, given, args):
    """Whether the kernel accepts the step, and the search then proves its premises."""
    try:
        premises = step(rule, claim, given, args).premises
    except Rejected:
        return False
    reasoner = LemmaReasoner(Budget())

    def proof(goal):
        if goal.claim.op == "sequent":
            return reasoner.prove(goal, 2)
        with precision(), reasoner.budget.allowance(500):
            return reasoner.prover.prove(goal, lambda g: reasoner.prover.apply(g, "converge", "s"))

    return all(map(proof, premises))
