"""A claim about unknown functions, under hypotheses."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from symloss.kernel.calculus import derivative
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.findings import Fails, Finding, Holds, no_finding, texts_of
from symloss.kernel.proofs import Goal, require, rules_in
from symloss.kernel.rules import defined
from symloss.kernel.statements import Statement, place_of
from symloss.kernel.terms import Term, all_of, negate, substitute, subterms, var
from symloss.kernel.text.reading import Spec, option_in, text_in, texts_in
from symloss.kernel.text.source import Source
from symloss.kernel.theory import lemmas, logic, results
from symloss.kernel.theory.language import OPERATIONS, at, is_plain
from symloss.kernel.theory.logic import Sequent
from symloss.kernel.theory.reading import (
    Chained,
    GenericParser,
    Scope,
    Slope,
    read_functions,
    read_head,
)
from symloss.kernel.theory.witness import Witness


class TheoryStatement(Statement):
    """``theorem`` follows from ``where``, whatever the unknown ``functions`` and the names are.

    The derivative of a defined function is read as the chain rule's result, which is undefined at
    some points where the function is differentiable. Where such a derivative is assumed, that
    assumes more than was written. With ``"derivatives": "exact"`` a proof also has to show that it
    does not. Without that option, the description says what was assumed.
    """

    KEYS = frozenset({"theorem", "functions", "where", "derivatives"})
    rules = Statement.rules | rules_in(logic, lemmas, results)
    operations = OPERATIONS

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.functions = read_functions(texts_in(spec, "functions"))
        self.slopes: list[Slope] = []
        hypotheses = [self._sentence(text, assumed=True) for text in texts_in(spec, "where")]
        self.conclusion, in_guards = self._sentence(text_in(spec, "theorem"), assumed=False)
        self.given = tuple(sentence for sentence, _ in hypotheses)
        self._chained = [*(found for _, found in hypotheses), in_guards]  # by hypothesis
        self._is_exact = option_in(spec, "derivatives", ("exact",)) is not None

    def read(self, text: str, *, assumed: bool = False) -> Term:
        return self._sentence(text, assumed=assumed)[0]

    def read_formula(self, text: str) -> Term:
        return self._read(text, GenericParser.read_formula, assumed=False)[0]

    def _sentence(self, text: str, *, assumed: bool) -> tuple[Term, list[Chained]]:
        return self._read(text, GenericParser.read_sentence, assumed=assumed)

    def _read(
        self, text: str, how: Callable[[GenericParser], Term], *, assumed: bool
    ) -> tuple[Term, list[Chained]]:
        scope = Scope(self.slopes, [], assumed, [], set(), ())
        try:
            term = how(GenericParser(Source(text), self.functions, scope, {}, draws=assumed))
        except Rejected as error:
            raise InputError(f"{text:.60} cannot be read: {error}") from None
        return term, scope.chained

    @property
    def chained(self) -> list[str]:
        """The defined functions whose parts are taken, without proof, to have derivatives."""
        if self._is_exact:
            return []
        return sorted({use.name for uses in self._chained for use in uses})

    def chain_rule_goals(self) -> dict[Goal, str]:
        """For each assumed derivative: the chain rule gives it wherever its function has a value.

        The two readings of the derivative then agree. Each goal may use the hypotheses that have
        no such derivative, and the earlier ones, which by then mean what they say.
        """
        goals = {}
        for number, uses in enumerate(self._chained):
            known = [x for k, x in enumerate(self.given) if k < number or not self._chained[k]]
            for use in uses:
                if _is_analytic(use.curve):
                    continue
                has_value = defined(at(use.curve, use.point))
                claim, *facts = _freed([defined(use.slope), *use.context, has_value])
                goals[Sequent((), claim).need(claim, *known, *facts)] = use.text
        return goals

    def implication(self) -> Goal:
        """The conclusion follows from the hypotheses, as they are read."""
        return Sequent((), self.conclusion).need(self.conclusion, *self.given)

    @property
    def conditions(self) -> Term:
        return all_of(*self.given)

    @property
    def hypotheses(self) -> list[str]:
        return texts_in(self.spec, "where")

    def claim(self, finding: Finding) -> Term:
        match finding:
            case Holds(None):
                sides = self.chain_rule_goals() if self._is_exact else {}
                return all_of(*(goal.claim for goal in (self.implication(), *sides)))
            case Fails(values, None):
                return all_of(*self.counterexample(texts_of(values)))
        raise no_finding()

    def defines(self, head: str) -> bool:
        """Whether ``c`` or ``g(u)`` has a formula, so that a counterexample cannot choose it."""
        name, parameters = read_head(head)
        known = self.functions.get(name if parameters else f"{name}=")
        return known is not None and known.body is not None

    def counterexample(self, values: Mapping[str, object]) -> list[Term]:
        """Each hypothesis at the values, then the claim's negation, as claims about reals."""
        require(is_plain(self.conclusion), "to refute a forall, leave its variables free")
        *parts, exist = self._at(values, [*self.given, negate(self.conclusion)], "counterexample")
        return [*parts[:-1], all_of(exist, parts[-1])]

    def conditions_at(self, values: Mapping[str, object]) -> Term:
        return all_of(*self._at(values, self.given, "example"))

    def check_heads(self, values: Mapping[str, object]) -> None:
        """Values may be given only to what is unknown."""
        used = all_of(*self.given, self.conclusion).names
        for head in values:
            name, parameters = read_head(head)
            require(not self.defines(head), f"{name} already has a definition")
            is_bare = name in self.functions and not parameters and name not in used
            require(not is_bare, f"{name} is a function: give its parameters, as in {name}(u)")

    def _at(self, values: Mapping[str, object], parts: Sequence[Term], kind: str) -> list[Term]:
        """Each part at the values, and then that the values exist, as claims about reals."""
        self.check_heads(values)
        witness = Witness(values, kind)
        for name in sorted(all_of(*parts).names - witness.point.keys()):
            raise Rejected(f"the {kind} gives {name} no value")
        concrete = [witness(substitute(part, witness.point)) for part in parts]
        return [*concrete, all_of(*map(defined, witness.point.values()))]

    def describe(self, finding: Finding) -> str:
        verdict = "refuted" if isinstance(finding, Fails) else "proved"
        if any(part.op == "iid" for part in subterms(*self.given)):
            verdict += " almost surely"
        text = f"{verdict}: {self.spec['theorem']}{self._range()}"
        if functions := ", ".join(texts_in(self.spec, "functions")):
            text += f", for {functions}"
        if chained := ", ".join(self.chained):
            text += f", if each part of {chained} has a derivative where the whole is given one"
        if isinstance(finding, Fails):
            text += place_of(finding)
        return text


def _is_analytic(curve: Term) -> bool:
    """Whether each operation on the variable has all its derivatives wherever it is defined."""
    try:
        derivative(curve.args[0], curve.data)
    except Rejected:
        return False
    return True


def _freed(terms: Sequence[Term]) -> list[Term]:
    """Parts of a binder's body, with its variable under a name that no binder has."""
    names = {name for term in terms for name in term.names if "\N{MIDDLE DOT}" in name}
    renamed = {name: var(f"{name}\N{MIDDLE DOT}") for name in names}
    return [substitute(term, renamed) for term in terms]
