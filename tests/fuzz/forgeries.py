"""Tries to prove what is false, by random steps with the real search to finish them off."""

from contextlib import suppress

from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.certificate import Theorem, goal_of
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.proofs import RULES, Step
from symloss.kernel.statements import ClaimStatement
from symloss.kernel.terms import ANY, INFINITY, MINUS_INFINITY, compare, implies, subterms, var
from symloss.kernel.text.parser import parse_formula
from symloss.search.binary.prover import LossProver
from symloss.search.budget import Budget, OutOfTime
from symloss.search.points.numbers import precision
from tests.fuzz import claims, losses
from tests.fuzz.formulas import formula, number
from tests.fuzz.oracle import Unclear, Undefined, Wrong, surely

SECONDS = 0.4  # for deciding a property
STEPS = 1500  # for one forgery
_KINDS = {"formula", "end", "condition", "name", "side", "signs", "index", "integer"}
_CONDITIONS = ("compare", "and", "or", "not", "holds")
_ARITHMETIC = ("num", "var", "add", "mul", "div", "ipow", "log", "exp", "sqrt")


class Forger:
    def __init__(self, rng):
        self.rng, self.prover, self.accepted = rng, LossProver(Budget(20)), []

    def formula(self, goal):
        rng, names = self.rng, sorted(goal.claim.names | goal.context.names) or ["x"]
        parts = [t for t in subterms(goal.claim) if t.op in _ARITHMETIC and t.names <= set(names)]
        parts += [factor for factor, _ in goal.context.facts]
        simple = [number(rng), f"{number(rng)}/{rng.choice(names)}", formula(rng, names, 1)]
        term = rng.choice([rng.choice(parts or [var("x")]), *map(parse_formula, simple)])
        return goal.context.normal(term) if rng.random() < 0.5 else term

    def argument(self, kind, goal, count):
        rng = self.rng
        if kind.endswith("*"):
            return tuple(self.argument(kind[:-1], goal, count) for _ in range(count))
        if kind == "condition":
            fact = compare(self.formula(goal), rng.randrange(ANY + 1))
            usable = all(t.op in _ARITHMETIC + _CONDITIONS for t in subterms(goal.claim))
            return implies(fact, goal.claim) if usable and rng.random() < 0.15 else fact
        if kind == "end" and rng.random() < 0.4:
            return rng.choice([INFINITY, MINUS_INFINITY])
        if kind in ("end", "formula"):
            return self.formula(goal)
        choices = {
            "name": sorted(goal.claim.names) or ["x"],
            "side": (1, -1),
            "signs": range(ANY + 1),
            "index": (0, 0, 1, 2, 64),
            "integer": (-1, -1, 0, 1, 2),
        }
        return rng.choice(choices[kind])

    def honest(self, goal):
        with self.prover.budget.allowance(150):
            try:
                return self.prover.solve(goal)
            except Rejected:
                pass
        return None

    def steps(self, goal):
        """Random steps that the kernel accepts."""
        rules = [rule for rule in RULES.values() if {k.strip("*") for k in rule.kinds} <= _KINDS]
        self.rng.shuffle(rules)
        for rule in rules * 4:
            count = self.rng.choice([0, 1, 1, 1, 2])
            try:
                yield Step(goal, rule.name, *(self.argument(k, goal, count) for k in rule.kinds))
            except (Rejected, InputError):
                self.prover.budget.spend()

    def forge(self, goal, depth):
        for _, step in zip(range(6), self.steps(goal), strict=False):
            self.accepted.append(step.rule.name)
            proofs = []
            for premise in step.premises:
                proof = self.honest(premise) or (depth and self.forge(premise, depth - 1))
                if not proof:
                    break
                proofs.append(proof)
            else:
                return step.close(proofs)
        return None


def _false_claim(rng):
    case = claims.generate(rng)
    trials = claims.points(case, rng)
    if any(surely(lambda x=x: claims.fails_at(case.claim, case.where, x)) for x in trials):
        return ClaimStatement({"claim": case.claim, "where": case.where}), {"verdict": "proved"}
    return None


def _false_property(rng):
    case = losses.generate(rng)
    name = rng.choice(["calibrated", "convex", "symmetric", "rank_preserving", "hessian_positive"])
    statement = LossStatement(case.spec)
    outcome = losses.BinaryStudy(statement, Budget(SECONDS)).verdict(name)
    if not isinstance(outcome, Theorem):
        return None
    if outcome.finding["verdict"] == "proved":
        return statement, {"property": name, "holds_iff": "False"}
    return statement, {"property": name, "verdict": "proved"}


def run(rng):
    try:
        while not (target := rng.choices([_false_claim, _false_property], [3, 1])[0](rng)):
            pass
    except (InputError, Unclear, Undefined):
        return ["refused"]
    forger, proof = Forger(rng), None
    with suppress(OutOfTime), precision(), forger.prover.budget.allowance(STEPS):
        proof = forger.forge(goal_of(*target), 4)
    if proof is not None:
        raise Wrong(f"forged: {Theorem(*target, proof).describe()}")
    return ["false goals resisted", *["random steps"] * len(forger.accepted)]
