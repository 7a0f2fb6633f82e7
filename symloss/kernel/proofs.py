"""Goals, rules and proofs. A Proof is only made by applying a rule to proofs of its premises."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple, TypeVar

from symloss.kernel import algebra, signs
from symloss.kernel.context import Context, context
from symloss.kernel.errors import Rejected
from symloss.kernel.normal import SignNeeded
from symloss.kernel.terms import ANY, NEG, NONZERO, POS, TRUE, ZERO, Term, all_of, implies


class Goal(NamedTuple):
    """The claim is defined and true at every point of the context."""

    context: Context
    claim: Term


class Rule(NamedTuple):
    """``premises(goal, *args)`` gives goals that together imply the goal, or raises Rejected."""

    name: str
    premises: Callable[..., list[Goal]]
    kinds: tuple[str, ...]  # of the arguments, for reading certificates
    lemmas: tuple[str, ...]


# Each rule that has been imported, by name. A statement accepts only those that it lists.
RULES: dict[str, Rule] = {}
_Premises = TypeVar("_Premises", bound=Callable[..., list[Goal]])
_KEY = object()


def rule(*kinds: str, lemmas: tuple[str, ...] = ()) -> Callable[[_Premises], _Premises]:
    """Register a rule under its function's name, with the textbook lemmas that justify it."""

    def register(premises: _Premises) -> _Premises:
        if premises.__name__ in RULES:
            raise ValueError(f"two rules are named {premises.__name__}")
        RULES[premises.__name__] = Rule(premises.__name__, premises, kinds, lemmas)
        return premises

    return register


def rules_in(*modules: ModuleType) -> frozenset[str]:
    """The names of the rules that these modules define."""
    names = {module.__name__ for module in modules}
    return frozenset(name for name, rule in RULES.items() if rule.premises.__module__ in names)


def require(condition: object, message: str) -> None:
    if not condition:
        raise Rejected(message)


class Proof:
    """A checked proof of ``goal``. ``rules`` names every rule that it uses, at any depth."""

    __slots__ = ("args", "goal", "premises", "rule", "rules")

    def __init__(self, key: object, step: Step, premises: tuple[Proof, ...]) -> None:
        require(key is _KEY, "only the kernel makes proofs")
        self.goal, self.rule, self.args = step.goal, step.rule.name, step.args
        self.premises = premises
        self.rules: frozenset[str] = frozenset({self.rule}).union(*(p.rules for p in premises))

    @property
    def lemmas(self) -> frozenset[str]:
        return frozenset(lemma for name in self.rules for lemma in RULES[name].lemmas)

    def __reduce__(self) -> tuple[object, ...]:
        """Unpickling applies the rule again, to premises that were unpickled in the same way."""
        module = RULES[self.rule].premises.__module__
        return _replay, (module, self.goal, self.rule, self.args, *self.premises)


def _replay(module: str, goal: Goal, name: str, args: tuple[Any, ...], *premises: Proof) -> Proof:
    import_module(module)  # which registers the rule
    return Step(goal, name, *args).close(premises)


class Step:
    """A rule applied to a goal, waiting for proofs of its premises."""

    __slots__ = ("args", "goal", "premises", "rule")

    def __init__(self, goal: Goal, name: str, *args: Any) -> None:
        require(name in RULES, f"there is no rule {name!r:.40}")
        self.goal, self.rule, self.args = goal, RULES[name], args
        self.premises = tuple(self.rule.premises(goal, *args))

    def close(self, proofs: Sequence[Proof]) -> Proof:
        proved = tuple(proof.goal for proof in proofs if type(proof) is Proof)
        require(
            proved == self.premises and len(proofs) == len(proved), "the premises are not proved"
        )
        return Proof(_KEY, self, tuple(proofs))


def conjunction(*claims: Term) -> Term:
    """An "and" that ``split`` takes apart into exactly these claims: it is not flattened."""
    return Term("and", claims)


def conjuncts(condition: Term) -> tuple[Term, ...]:
    return condition.args if condition.op == "and" else (condition,)


def suppose(region: Context, premise: Term, claim: Term) -> Goal:
    """A goal that gives "premise implies claim", with as much of the premise as can be in facts."""
    parts = conjuncts(premise)
    for index, part in enumerate(parts):
        try:
            if not region.truth(part):
                return Goal(context(), TRUE)
        except SignNeeded as error:
            narrowed = _narrowed(region, part) if error.defined else None
            if narrowed is None:
                return Goal(region, implies(all_of(*parts[index:]), claim))
            region = narrowed
    return Goal(region, claim)


def _narrowed(region: Context, condition: Term) -> Context | None:
    """A context that keeps every point where a comparison holds, if one factor decides it."""
    if condition.op != "compare":
        return None
    constant, parts = algebra.factors(algebra.minus(*map(region.normal, condition.args)))
    scale, undecided = signs.of(constant), []
    for factor, exponent in parts:
        known = signs.power(region.factor_signs(factor), exponent)
        if signs.is_single(known):
            scale = signs.product(scale, known)
        else:
            undecided.append((factor, exponent))
    if len(undecided) != 1:
        return None
    factor, exponent = undecided[0]
    possible = region.factor_signs(factor) & (NONZERO if exponent < 0 else ANY)
    allowed = [
        s
        for s in (NEG, ZERO, POS)
        if s & possible and signs.product(scale, signs.power(s, exponent)) & condition.data
    ]
    return region.given(factor, sum(allowed)) if allowed else None
