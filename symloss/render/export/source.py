"""Writes terms, and the function that holds them, as Python source for NumPy, PyTorch or JAX."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from symloss.formulas.spellings import SPELLINGS
from symloss.kernel.errors import InputError
from symloss.kernel.terms import ANY, ONE, RELATIONS, Term, subterms
from symloss.lift.tracing import building as al
from symloss.losses.loss import Loss
from symloss.losses.notes import Caveat
from symloss.numeric import bigfloat
from symloss.results.errors import Undecided

FUNCTION = "to_probability"
GOOD = 5e-7  # an absolute error that float32 can hardly better
_USELESS = 0.01
# How far results stay from 0 and 1 where a map overshoots them. Digits cancel there, so that
# float32 resolves no smaller probability, and a smaller one would only inflate a log loss.
MARGIN = 1e-7
_OR, _AND, _SUM, _PRODUCT, _POWER, _ATOM = range(6)
_SYMBOLS = {signs: symbol for symbol, signs in RELATIONS.items()}


@dataclass(frozen=True)
class Dialect:
    """``spellings`` are templates for calls; any other is ``module.name(...)``."""

    imports: tuple[str, ...]
    module: str
    to_float: str
    like: str  # an array of these numbers, beside another
    softmax: str
    spellings: dict[str, str]


DIALECTS = {
    "numpy": Dialect(
        ("import numpy as np",),
        "np",
        "np.asarray({0}, dtype=np.result_type(np.asarray({0}), np.float32))",
        "np.asarray({}, dtype={}.dtype)",
        "q = np.exp(z - z.max(-1, keepdims=True))\nq = q / q.sum(-1, keepdims=True)",
        {key: spelling.numpy for key, spelling in SPELLINGS.items()},
    ),
    "torch": Dialect(
        ("import torch",),
        "torch",
        "{0}.to(torch.promote_types({0}.dtype, torch.float32))",
        "{1}.new_tensor({0})",
        "q = z.softmax(-1)",
        {
            **{key: spelling.torch for key, spelling in SPELLINGS.items()},
            "maximum": "torch.clamp({}, min={})",
            "minimum": "torch.clamp({}, max={})",
        },
    ),
    "jax": Dialect(
        ("import jax", "import jax.numpy as jnp"),
        "jnp",
        "jnp.asarray({0}, dtype=jnp.result_type(jnp.asarray({0}), jnp.float32))",
        "jnp.asarray({}, dtype={}.dtype)",
        "q = jax.nn.softmax(z)",
        {key: spelling.jax for key, spelling in SPELLINGS.items()},
    ),
}


def literal(number: float) -> str:
    return str(int(number)) if number.is_integer() and abs(number) < 1e9 else repr(number)


def quietly(steps: Sequence[str], to: str) -> list[str]:
    """NumPy warns of an infinity even in a branch that is not chosen."""
    if to != "numpy":
        return list(steps)
    return ['with np.errstate(all="ignore"):', *(f"    {step}" for step in steps)]


def argument(loss: Loss) -> str:
    """The name of what the function takes, which is what the user's loss takes."""
    return "log_q" if loss.problem.output == "log-probability" else loss.output


def intake(given: str, name: str, to: str) -> str:
    """The statement that makes ``name``, in float32 or wider, from the function's argument."""
    dialect = DIALECTS[to]
    array = dialect.to_float.format(given)
    if given == "log_q":
        return f"log_q = {array}\n{name} = {dialect.module}.exp(log_q)"
    return f"{name} = {array}"


def kept_inside(low: str | None, high: str | None, to: str) -> list[str]:
    """Statements that clip p. With no bound given, to the number of its type next to 0 or 1."""
    module = DIALECTS[to].module
    lines = [] if low and high else [f"info = {module}.finfo(p.dtype)"]
    return [*lines, f"p = {module}.clip(p, {low or 'info.tiny'}, {high or '1 - info.eps / 2'})"]


def accuracy(error: float) -> str:
    """A docstring's sentence on the measured error, which must be small."""
    if error > _USELESS:
        raise Undecided("no way was found to evaluate the posterior map accurately in float32")
    shown = max(error, 1e-7)
    return f"In float32 with NumPy, its largest error on test outputs was about {shown:.0e}."


def _text(
    to: str, signature: str, notes: Sequence[str], body: Sequence[str], name: str = FUNCTION
) -> str:
    """The function, after the imports and helpers that its body needs."""
    code = "\n".join(body)
    inside = textwrap.indent("\n".join([*notes, *body]), "    ")
    imports = list(DIALECTS[to].imports)
    if "math.erf" in code:
        imports[:0] = ["import math", ""]
    if to == "numpy" and "scipy.special." in code:
        imports.append("import scipy.special")
    helpers = [
        spelling.source.format(DIALECTS[to].module)
        for key, spelling in SPELLINGS.items()
        if spelling.source is not None and f"{key}(" in code
    ]
    parts = ["\n".join(imports), *helpers, f"def {name}({signature}):\n{inside}"]
    return "\n\n\n".join(parts) + "\n"


def _paragraph(text: str) -> list[str]:
    """Lines of a docstring. The problem may quote a key of the user's, which must stay text."""
    lines = textwrap.wrap(text, 84, break_on_hyphens=False)
    return [line.encode("unicode_escape").decode().replace('"', r"\"") for line in lines]


def module(
    to: str,
    loss: Loss,
    signature: str,
    paragraphs: Sequence[str],
    body: Sequence[str],
    name: str = FUNCTION,
) -> str:
    """The whole file. The docstring has the first paragraph, the problem, and then the others."""
    summary, *others = paragraphs
    docstring = [f'"""{summary}']
    for text in (loss.problem.sentence, *others):
        docstring += ["", *_paragraph(text)]
    comments = [f"# {key}: {x!a}" for key, x in {"name": loss.name, **loss.spec}.items() if x]
    caveats = (note for note in loss.notes if isinstance(note, Caveat))
    comments += [f"# {line}" for note in caveats for line in textwrap.wrap(ascii(note)[1:-1], 84)]
    return _text(to, signature, [*docstring, '"""', *comments], body, name)


def compiled(signature: str, body: Sequence[str]) -> Callable[[Any], Any]:
    """The NumPy function with this body, which is our own text: numbers and operators."""
    namespace: dict[str, Any] = {}
    try:
        exec(_text("numpy", signature, (), body), namespace)
    except ModuleNotFoundError:
        raise InputError(
            "testing this loss's exported code needs SciPy: pip install scipy"
        ) from None
    function: Callable[[Any], Any] = namespace[FUNCTION]
    return function


class Writer:
    """Statements that compute a term. Each part that recurs gets a name, as does a softplus."""

    def __init__(self, dialect: Dialect, term: Term, prefix: str = "t") -> None:
        self.dialect = dialect
        self.names: dict[Term, str] = {}
        self.statements: list[str] = []
        uses = Counter(arg for part in subterms(term) for arg in part.args)
        for part in subterms(term):
            recurs = uses[part] > 1 and (part.op != "mul" or part.depth > 2)
            if part.names and part.args and (recurs or part.op == "softplus"):
                self.statements.append(f"{prefix}{len(self.names)} = {self.text(part)}")
                self.names[part] = f"{prefix}{len(self.names)}"
        self.result = self.text(term)

    def text(self, term: Term, level: int = _OR) -> str:
        text, own = self._write(term)
        return text if own >= level else f"({text})"

    def call(self, name: str, *args: str) -> str:
        if name in self.dialect.spellings:
            return self.dialect.spellings[name].format(*args)
        return f"{self.dialect.module}.{name}({', '.join(args)})"

    def _write(self, term: Term) -> tuple[str, int]:
        args = term.args
        if term in self.names:
            return self.names[term], _ATOM
        if not term.names:
            number = bigfloat.value(term, {})
            return literal(number), _ATOM if number >= 0 else _SUM
        match term.op:
            case "var":
                return term.data, _ATOM
            case "add":
                texts = sorted((self.text(arg, _SUM) for arg in args), key=lambda t: t[0] == "-")
                return " + ".join(texts).replace(" + -", " - "), _SUM
            case "mul" if args[0].op == "num" and args[0].data < 0:
                return "-" + self.text(-term, _PRODUCT), _SUM
            case "mul":
                return " * ".join(self.text(arg, _POWER) for arg in args), _PRODUCT
            case "div":
                return f"{self.text(args[0], _PRODUCT)} / {self.text(args[1], _POWER)}", _PRODUCT
            case "ipow":
                return f"{self.text(args[0], _ATOM)} ** {term.data}", _POWER
            case "pow":
                return f"{self.text(args[0], _ATOM)} ** {self.text(args[1], _ATOM)}", _POWER
            case "compare" if term.data != ANY:
                left, right = (self.text(arg, _SUM) for arg in args)
                return f"({left} {_SYMBOLS[term.data]} {right})", _ATOM
            case "and" | "or":
                joint, level = (" & ", _AND) if term.op == "and" else (" | ", _OR)
                return joint.join(self.text(arg, _ATOM) for arg in args), level
            case "log" if al.parts(args[0]).get(ONE) == 1:
                return self.call("log1p", self.text(al.sub(args[0], 1))), _ATOM
            case "logit":
                return self._write(al.sub(al.log(args[0]), al.log(al.sub(1, args[0]))))
            case "max" | "min":
                arrays_first = sorted(args, key=lambda arg: not arg.names)
                return self.call(f"{term.op}imum", *map(self.text, arrays_first)), _ATOM
        return self.call(term.op, *map(self.text, args)), _ATOM
