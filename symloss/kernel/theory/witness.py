"""Turns claims about unknown functions into claims about reals, at an example or a counterexample.

A function's value is a formula in its parameters, or ``draw(a, b, ...)``. The second is random:
one fair die, with a face for each option, is thrown independently for each first argument, and the
function takes the option that comes up. All functions share that die, as the columns of a table of
equally likely samples do.
"""

from __future__ import annotations

import ast
from collections.abc import Mapping
from contextlib import suppress
from functools import cache

from symloss.kernel.context import context
from symloss.kernel.errors import Rejected
from symloss.kernel.germs import limit
from symloss.kernel.meter import tick
from symloss.kernel.proofs import require
from symloss.kernel.statements import formula, is_whole
from symloss.kernel.terms import (
    INFINITY,
    NIL,
    ONE,
    Term,
    add,
    all_of,
    bind,
    call,
    compare,
    implies,
    num,
    rebuild,
    substitute,
    subterms,
    var,
)
from symloss.kernel.text.parser import CONSTANTS, Parser
from symloss.kernel.text.source import Source
from symloss.kernel.theory.language import (
    CONTINUOUS,
    at,
    continuity,
    index,
    order_of,
    slope,
    total,
)
from symloss.kernel.theory.reading import read_head

_FIRST = "\N{MIDDLE DOT}"  # a name for the first argument that nothing else has


class Witness:
    """Puts formulas in place of the unknown functions, and frees the quantified variables.

    Where a formula is undefined its function may be anything, so what is then defined and true
    is true of any functions that agree with the formulas. ``kind`` names the values in messages.
    """

    def __init__(self, values: Mapping[str, object], kind: str = "counterexample") -> None:
        self.kind = kind
        self.point: dict[str, Term] = {}
        self._bodies: dict[str, tuple[tuple[str, ...], Term]] = {}
        self._faces: dict[str, int] = {}  # of the die, for each random function
        self._free: dict[Term, Term] = {}  # see _left_open
        for head, text in values.items():
            name, parameters = read_head(head)
            require(name not in (self._bodies if parameters else self.point), "a name is repeated")
            source = Source(str(text))
            stray = source.names - {*parameters, *CONSTANTS}
            require(not stray, f"the value of {head} cannot depend on {', '.join(sorted(stray))}")
            if not parameters:
                self.point[name] = formula(text)
            elif options := options_of(source):
                self._bodies[name] = parameters, _by_face(options, parameters[0])
                self._faces[name] = len(options)
            else:
                self._bodies[name] = parameters, formula(text, parameters)
        require(len(set(self._faces.values())) <= 1, "each draw needs the same number of options")
        self._visit = cache(self._concrete)

    def __call__(self, term: Term) -> Term:
        return self._visit(term)

    def _concrete(self, term: Term) -> Term:
        tick(100)
        if term.op == "forall":
            return implies(*map(self, term.args[0].args[0].args))
        if term.op == "limit":
            return self._limit(*term.args)
        if term.op == "iid":
            return self._independent(*term.args)
        if term.op in ("sum", "integral"):
            return self._sum(self(term.args[0]), term.args[1])
        args = tuple(map(self, term.args))
        if term.op == "apply":
            return self._value(term, args[1:])
        return rebuild(term, args) if args else term

    def _sum(self, size: Term, binder: Term) -> Term:
        written = total("sum", size, binder)
        if binder not in written.args:
            return self(written)
        problem = "a range is not a small whole number"
        require(is_whole(size) and size.data > 0, problem)
        body = self(binder.args[0])
        with suppress(Rejected):
            body = context().normal(body)  # which is defined everywhere, and may lose the index
        require(binder.data not in body.names and not self._is_open(body), problem)
        return size * body

    def _limit(self, end: Term, binder: Term) -> Term:
        """The limit's value, as a term that is defined only if the limit exists."""
        end, name, body = self(end), binder.data, self(binder.args[0])
        require(not self._is_open(body), "the limit of a draw is not worked out")
        try:
            found = limit(context(), body, name, end, -1 if end is INFINITY else 1)
        except Rejected:
            if end is not INFINITY:
                there = call("where", continuity(body, name), body, body)
                return substitute(there, {name: end}) + 0 * end
            require(name not in body.names, "a limit could not be worked out")
            return body
        require(found.op != "oo", "a limit is infinite")
        return found

    def _independent(self, mean: Term, binder: Term) -> Term:
        """The condition that the draws depend on time through its throw alone, and have the mean.

        A draw that depends on no throw is a constant, and constants are independent too.
        """
        time, draw, mean = var(binder.data), self(binder.args[0]), self(mean)
        others = [variable.data for key, variable in self._free.items() if key is not time]
        require(draw.names.isdisjoint(others), "a draw depends on the throw at another time")
        require(not self._is_open(mean), "a mean is random")
        outcomes = [draw]
        if time in self._free:
            faces = range(1, 1 + max(self._faces.values()))
            outcomes = [substitute(draw, {self._free[time].data: num(k)}) for k in faces]
        first = [substitute(outcome, {time.data: ONE}) for outcome in outcomes]
        steady = (compare(a, "==", b) for a, b in zip(outcomes, first, strict=True))
        average = add(*first) / len(first)
        return all_of(
            implies(compare(time, ">=", 1), all_of(*steady)), compare(average, "==", mean)
        )

    def _left_open(self, key: Term) -> Term:
        """A free variable for the throw at an argument, or for a membership that is not decided.

        The claim then has to hold for every value of it, and so holds for the true one. That
        fails where the key varies and the variable does not, as in a limit or a long sum.
        """
        return self._free.setdefault(key, var(f"free{_FIRST}{_FIRST}{len(self._free)}"))

    def _is_open(self, term: Term) -> bool:
        return any(variable.data in term.names for variable in self._free.values())

    def _membership(self, member: Term, size: Term) -> Term:
        """Positive if the member is one of 1, ..., size, and 0 if it is not."""
        among = index(member, size)
        if all(part.op != "apply" for part in subterms(among)):
            return call("where", among, ONE, NIL)
        require(is_whole(size), "a range is not small")
        if member.op == "num":
            return ONE if is_whole(member) and 1 <= member.data <= size.data else NIL
        return self._left_open(among) + 0 * member

    def _value(self, atom: Term, args: tuple[Term, ...]) -> Term:
        if atom.data == "index":
            return self._membership(*args)
        require(atom.data in self._bodies, f"the {self.kind} gives {atom.data} no formula")
        parameters, body = self._bodies[atom.data]
        require(len(parameters) == len(args), f"{atom.data} has another number of parameters")
        # The other arguments go in first, so that a table of formulas can be differentiated.
        body = substitute(body, dict(zip(parameters, (var(_FIRST), *args[1:]), strict=True)))
        for _ in range(order_of(atom)):
            body = slope(body, _FIRST)
        if order_of(atom) == CONTINUOUS:
            body = call("where", continuity(body, _FIRST), body, body)
        argument = args[0]
        if atom.data in self._faces:
            require(order_of(atom) == 0, "a draw has no derivative, and is not continuous")
            require(not self._is_open(argument), "a draw is taken at a random time")
            argument = self._left_open(argument)
        return at(bind(_FIRST, body), argument) + sum(0 * arg for arg in args if arg.op != "num")


def options_of(source: Source) -> list[Term]:
    """The options of ``draw(a, b, ...)``. Any other text has none."""
    match source.tree:
        case ast.Call(ast.Name("draw"), nodes, []):
            return [Parser(source).formula(node) for node in nodes]
    return []


def _by_face(options: list[Term], face: str) -> Term:
    """The option that a variable numbers. Any other value of it gives the last."""
    require(all(face not in x.names for x in options), f"a draw's options cannot depend on {face}")
    table = options[-1]
    for number in range(len(options) - 1, 0, -1):
        table = call("where", compare(var(face), "==", number), options[number - 1], table)
    return table
