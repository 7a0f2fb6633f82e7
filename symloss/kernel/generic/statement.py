"""A claim about unknown functions, under hypotheses."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache

from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.generic import lemmas as lemmas  # registers its rules
from symloss.kernel.generic.language import (
    CONTINUOUS,
    at,
    continuity,
    index,
    is_plain,
    order_of,
    slope,
    total,
)
from symloss.kernel.generic.logic import Sequent
from symloss.kernel.generic.reading import GenericParser, Scope, Slope, read_functions, read_head
from symloss.kernel.meter import tick
from symloss.kernel.parser import CONSTANTS
from symloss.kernel.proofs import require
from symloss.kernel.reading import Spec, _text, _texts
from symloss.kernel.rules import defined
from symloss.kernel.source import Source
from symloss.kernel.statements import Finding, Statement, _listed, formula
from symloss.kernel.terms import (
    NIL,
    ONE,
    Term,
    all_of,
    bind,
    call,
    implies,
    negate,
    rebuild,
    substitute,
    subterms,
    var,
)


class GenericStatement(Statement):
    """``theorem`` follows from ``where``, whatever the unknown ``functions`` and the names are."""

    KEYS = frozenset({"theorem", "functions", "where"})

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.functions = read_functions(_texts(spec, "functions"))
        self.slopes: list[Slope] = []
        self._chained: set[str] = set()
        self.given = tuple(self.read(text, assumed=True) for text in _texts(spec, "where"))
        self.conclusion = self.read(_text(spec, "theorem"))
        self.chained = sorted(self._chained)

    def read(self, text: str, *, assumed: bool = False) -> Term:
        return self._read(text, GenericParser.read_sentence, assumed=assumed)

    def read_formula(self, text: str) -> Term:
        return self._read(text, GenericParser.read_formula, assumed=False)

    def _read(self, text: str, how: Callable[[GenericParser], Term], *, assumed: bool) -> Term:
        scope = Scope(self.slopes, self._chained, assumed, [], set())
        try:
            return how(GenericParser(Source(text), self.functions, scope, {}, draws=assumed))
        except Rejected as error:
            raise InputError(f"{text:.60} cannot be read: {error}") from None

    @property
    def hypotheses(self) -> list[str]:
        return _texts(self.spec, "where")

    def claim(self, finding: Finding) -> Term:
        match dict(finding):
            case {"verdict": "proved", **rest} if not rest:
                return Sequent((), self.conclusion).need(self.conclusion, *self.given).claim
            case {"verdict": "refuted", "counterexample": dict(values), **rest} if not rest:
                return all_of(*self.counterexample(values))
        raise Rejected("this is no finding about a theorem")

    def defines(self, head: str) -> bool:
        """Whether ``c`` or ``g(u)`` has a formula, so that a counterexample cannot choose it."""
        name, parameters = read_head(head)
        known = self.functions.get(name if parameters else f"{name}=")
        return known is not None and known.body is not None

    def counterexample(self, values: Mapping[str, object]) -> list[Term]:
        """Each hypothesis at the values, then the claim's negation, as claims about reals."""
        require(is_plain(self.conclusion), "to refute a forall, leave its variables free")
        used = all_of(*self.given, self.conclusion).names
        for head in values:
            name, parameters = read_head(head)
            require(not self.defines(head), f"{name} already has a definition")
            is_bare = name in self.functions and not parameters and name not in used
            require(not is_bare, f"{name} is a function: give its parameters, as in {name}(u)")
        witness = Witness(values)
        parts = [*self.given, negate(self.conclusion)]
        for name in sorted(all_of(*parts).names - witness.point.keys()):
            raise Rejected(f"the counterexample gives {name} no value")
        parts = [witness(substitute(part, witness.point)) for part in parts]
        parts[-1] = all_of(*map(defined, witness.point.values()), parts[-1])
        return parts

    def describe(self, finding: Finding) -> str:
        functions = ", ".join(_texts(self.spec, "functions"))
        point = _listed(finding.get("counterexample", {}))
        chained = ", ".join(self.chained)
        random = any(part.op == "iid" for part in subterms(*self.given))
        verdict = f"{finding['verdict']} almost surely" if random else finding["verdict"]
        return (
            f"{verdict}: {self.spec['theorem']}{self._range()}"
            + (functions and f", for {functions}")
            + (
                chained
                and f", if each part of {chained} has a derivative where the whole is given one"
            )
            + (point and f", at {point}")
        )


class Witness:
    """Puts formulas in place of the unknown functions, and frees the quantified variables.

    Where a formula is undefined its function may be anything, so what is then defined and true
    is true of any functions that agree with the formulas.
    """

    def __init__(self, values: Mapping[str, object]) -> None:
        self.point: dict[str, Term] = {}
        self._bodies: dict[str, tuple[tuple[str, ...], Term]] = {}
        for head, text in values.items():
            name, parameters = read_head(head)
            require(name not in (self._bodies if parameters else self.point), "a name is repeated")
            stray = Source(str(text)).names - {*parameters, *CONSTANTS}
            require(not stray, f"the value of {head} cannot depend on {', '.join(sorted(stray))}")
            if parameters:
                self._bodies[name] = parameters, formula(text, parameters)
            else:
                self.point[name] = formula(text)
        self._visit = cache(self._concrete)

    def __call__(self, term: Term) -> Term:
        return self._visit(term)

    def _concrete(self, term: Term) -> Term:
        tick(100)
        if term.op == "forall":
            return implies(*map(self, term.args[0].args[0].args))
        require(term.op not in ("limit", "iid"), f"a counterexample cannot speak of {term.op}")
        if term.op in ("sum", "integral"):
            size, binder = term.args
            written = total("sum", self(size), binder)
            require(binder not in written.args, "a range is not a small whole number")
            return self(written)
        args = tuple(map(self, term.args))
        if term.op == "apply":
            return self._value(term, args[1:])
        return rebuild(term, args) if args else term

    def _value(self, atom: Term, args: tuple[Term, ...]) -> Term:
        if atom.data == "index":
            among = index(*args)
            require(all(t.op != "apply" for t in subterms(among)), "a range is not small")
            return call("where", among, ONE, NIL)
        require(atom.data in self._bodies, f"the counterexample gives {atom.data} no formula")
        parameters, body = self._bodies[atom.data]
        require(len(parameters) == len(args), f"{atom.data} has another number of parameters")
        # The other arguments go in first, so that a table of formulas can be differentiated.
        first = "\N{MIDDLE DOT}"
        body = substitute(body, dict(zip(parameters, (var(first), *args[1:]), strict=True)))
        for _ in range(order_of(atom)):
            body = slope(body, first)
        if order_of(atom) == CONTINUOUS:
            body = call("where", continuity(body, first), body, body)
        return at(bind(first, body), args[0]) + sum(0 * arg for arg in args if arg.op != "num")
