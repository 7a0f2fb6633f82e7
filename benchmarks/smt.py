"""Puts a claim to z3 or cvc5: is there a point in range where it is undefined or false?

Each solver gets the functions that it has. The others become variables with defining equations.
"""

from symloss.kernel.functions import DEFINITIONS
from symloss.kernel.terms import RELATIONS

NATIVE = {
    "z3": {"pi": "pi", "exp": "exp", "sin": "sin", "cos": "cos", "atan": "atan"},
    "cvc5": {"pi": "real.pi", "exp": "exp", "sin": "sin", "cos": "cos", "atan": "arctan"},
}
_PLAIN = {"add": "+", "mul": "*", "div": "/", "and": "and", "or": "or", "not": "not"}
_SPELLINGS = {"==": "=", "!=": "distinct"}
_RELATIONS = {signs: _SPELLINGS.get(text, text) for text, signs in RELATIONS.items()}


class Unsupported(Exception):
    """The solver has no way to state a function."""


def _apply(op, *args):
    return f"({op} {' '.join(args)})" if args else op


def _power(base, exponent):
    return _apply("*", "1.0", *[base] * exponent) if exponent else "1.0"


class Query:
    """``needs`` lists what makes the claim defined, for a claim that is one comparison."""

    def __init__(self, reading, solver):
        self.native, self.names = NATIVE[solver], sorted(reading.claim.names | reading.domain.names)
        self.facts, self.needs, self._written = [], [], {}
        # A range has only the points at which it is defined. To a solver, x/0 has some value.
        domain = self.write(reading.domain)
        self.facts += [domain, *self.needs]
        self.needs = []
        claim = self.write(reading.claim)
        self.facts.append(f"(not (and true {' '.join(self.needs)} {claim}))")

    def __str__(self):
        declarations = (f"(declare-const v_{name} Real)" for name in self.names)
        return "".join([*declarations, *(f"(assert {fact})" for fact in self.facts)])

    def write(self, term):
        if term not in self._written:
            self._written[term] = self._write(term)
        return self._written[term]

    def _solution(self, need, equation):
        """A new variable, which meets the equation wherever the need is met."""
        self.names.append(f"{len(self.names)}")
        unknown = f"v_{self.names[-1]}"
        self.needs.append(need)
        self.facts.append(f"(=> {need} {equation(unknown)})")
        return unknown

    def _log(self, x):
        return self._solution(f"(> {x} 0.0)", lambda v: f"(= (exp {v}) {x})")

    def _integer_power(self, x, exponent):
        if exponent >= 0:
            return _power(x, exponent)
        self.needs.append(f"(distinct {x} 0.0)")
        return f"(/ 1.0 {_power(x, -exponent)})"

    def _write(self, term):
        if term.op in DEFINITIONS:
            return self.write(DEFINITIONS[term.op](*term.args))
        args = list(map(self.write, term.args))
        match term.op, *args:
            case ("num",):
                size = f"(/ {abs(term.data.p)}.0 {term.data.q}.0)"
                return f"(- {size})" if term.data < 0 else size
            case ("var",):
                return f"v_{term.data}"
            case ("and",):
                return "true"
            case "compare", a, b:
                return _apply(_RELATIONS[term.data], a, b)
            case "ipow", x:
                return self._integer_power(x, term.data)
            case "pow", x, _ if term.args[1].op == "num":
                exponent = term.args[1].data
                root = self._solution(
                    f"(>= {x} 0.0)",
                    lambda v: f"(and (>= {v} 0.0) (= {_power(v, int(exponent.q))} {x}))",
                )
                return self._integer_power(root, int(exponent.p))
            case "pow", x, a:
                return f"(exp (* {a} {self._log(x)}))"
            case "log", x:
                return self._log(x)
            case "abs", x:
                return f"(ite (< {x} 0.0) (- {x}) {x})"
            case "max" | "min" as op, a, b:
                return f"(ite ({'>' if op == 'max' else '<'} {a} {b}) {a} {b})"
            case "div", _, below:
                self.needs.append(f"(distinct {below} 0.0)")
        if (op := (_PLAIN | self.native).get(term.op)) is None:
            raise Unsupported(term.op)
        return _apply(op, *args)


def _ask_z3(query):
    import z3

    solver = z3.Solver()
    solver.from_string(query)
    return str(solver.check())


def _ask_cvc5(query):
    import cvc5

    solver = cvc5.Solver(cvc5.TermManager())
    parser = cvc5.InputParser(solver)
    script = f"(set-logic QF_NRAT){query}"
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "query")
    while not (command := parser.nextCommand()).isNull():
        command.invoke(solver, parser.getSymbolManager())
    return str(solver.checkSat())


def prepare(reading, solver):
    """A function that asks the solver, and returns True, False or None."""
    try:
        query = str(Query(reading, solver))
    except Unsupported:
        return lambda: None
    ask = _ask_z3 if solver == "z3" else _ask_cvc5
    return lambda: {"unsat": True, "sat": False}.get(ask(query))
