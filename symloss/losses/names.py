"""Asks about names that the kernel would read as something that their author may not mean.

The kernel reads stored text as it always has, so these questions are asked before a search, of
what a user typed. They wait until then because a later condition may answer them.
"""

from __future__ import annotations

import ast
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from symloss.formulas.advice import rewritten
from symloss.kernel.classes.reading import ClassLosses
from symloss.kernel.text.parser import CONSTANTS, FUNCTION_NAMES, RESERVED_NAMES, chain
from symloss.kernel.text.source import Source, Token, called, names_in, source_of
from symloss.losses.filled import refuse_sums_of_filled
from symloss.losses.per_class import names_meant_per_class, refuse_names_meant_per_class
from symloss.losses.problem import Ambiguous

if TYPE_CHECKING:
    from symloss.losses.loss import Loss

_BINDERS = frozenset({"forall", "sum", "integral", "limit", "iid"})  # of a Theory
_ANGLES = frozenset({"sin", "cos", "tan", "asin", "acos", "atan", "arcsin", "arccos", "arctan"})
_ROOTS = frozenset({"sqrt", "rsqrt"})
_LOGS = frozenset({"log", "ln"})
_OTHER_ALPHABETS = ("DOUBLE-STRUCK", "SCRIPT", "FRAKTUR", "BLACK-LETTER")
_RESERVED_LETTERS = frozenset({"E", "pi", "y", "q", "z", "p", "N"})
_GREEK = frozenset(
    {"alpha", "beta", "gamma", "epsilon", "zeta", "eta", "theta", "kappa", "lambda", "mu", "nu"}
    | {"xi", "pi", "rho", "sigma", "tau", "phi", "chi", "psi", "omega"}
)

# What a name usually stands for, and how that is written, if it can be.
_CONSTANT_NAMES: dict[str, tuple[str, str | None]] = {
    "e": ("Euler's number", "E"),
    **dict.fromkeys(("PI", "M_PI"), ("3.14159...", "pi")),
    **dict.fromkeys(("Inf", "INF", "infty", "infinity", "Infinity"), ("infinity", None)),
}
_ROLE_NAMES = {
    **dict.fromkeys(("y_true", "target", "targets", "label", "labels"), ("the label", "y")),
    **dict.fromkeys(
        ("y_pred", "y_hat", "yhat", "pred", "preds", "prob", "probs"), ("the probability", "q")
    ),
    "logits": ("the score", "z"),
}
_CLASS_COUNTS = ("num_classes", "n_classes", "num_class", "n_class")
_TRUE_CLASS = ("p_t", "pt", "q_t")  # as in the paper on focal loss


def refuse_ambiguous_names(
    texts: Sequence[str], where: Sequence[str] = (), *, settled: Collection[str] = ()
) -> None:
    """Raise ``Ambiguous`` if a name in the formulas or their conditions has two readings.

    ``where`` holds conditions, ``name=value``, and a theory's functions. The ``settled`` names
    are known to be parameters.

    >>> refuse_ambiguous_names(["x*log(x) >= -1/e"], ["x > 0"])
    Traceback (most recent call last):
    symloss.losses.problem.Ambiguous: e could be Euler's number, or a variable with no range
      x*log(x) >= -1/e
                     ^
      If it is Euler's number, write        x*log(x) >= -1/E
      If it is a variable, give it a range  --where "e>0"
    """
    _Text(texts, where, settled).refuse()


def refuse_ambiguous_loss(loss: Loss) -> None:
    """Raise ``Ambiguous`` if a name in the loss or its conditions has two readings."""
    if loss.origin is not None:  # the formula is the catalog's, or was read from code
        _Text([], loss.where, Source(loss.formula).names).refuse()
        return
    text = _Text([loss.formula, *(loss.targets or ())], loss.where)
    text.refuse()
    _refuse_roles(text, loss)
    if loss.classes is not None:
        if text.may_name_pi() and "pi" in names_meant_per_class(loss, ["pi"]):
            raise _about_pi(text.formulas[0], text.formulas[0].find("pi"))
        refuse_ambiguous_sums(loss)
        refuse_names_meant_per_class(loss)


def refuse_ambiguous_sums(loss: Loss, *claimed: str) -> None:
    """For a loss of N classes, and any formulas that are claimed of it."""
    if isinstance(loss.meaning, ClassLosses):
        text = _Text([loss.formula, *claimed], loss.where)
        refuse_sums_of_filled(loss.meaning, text.sources, text.values)


class _Text:
    """The formulas and conditions of one question, in which a name has one meaning."""

    def __init__(
        self, texts: Sequence[str], where: Sequence[str], settled: Collection[str] = ()
    ) -> None:
        self.formulas = [source_of(text) for text in texts]
        self.conditions: list[Source] = []
        self.sources = list(self.formulas)
        self.values: dict[str, Source] = {}  # by the text that each defines
        self.settled = set(settled)
        for text in where:
            self._add_condition(source_of(text))
        self.words = {token.text for _, token in self._tokens()}

    def _add_condition(self, source: Source) -> None:
        equals = _defining_sign(source)
        if equals is None:
            if _is_declaration(source):
                self.settled.update(source.names)
            self.conditions.append(source)
            self.sources.append(source)
            return
        head, value = Source(source.text[: equals.start]), Source(source.text[equals.end :].strip())
        self.settled.update(token.text for token in head.tokens)
        self.sources += [head, value]
        self.values[head.spelled] = value

    def _tokens(self) -> Iterator[tuple[Source, Token]]:
        for source in self.sources:
            yield from ((source, token) for token in source.tokens if token.kind == "name")

    def refuse(self) -> None:
        self._refuse_other_alphabets()
        for name in sorted(self.words):
            if name in _CONSTANT_NAMES:
                self.refuse_unbounded(name, *_CONSTANT_NAMES[name])
            elif _as_product(name, self.words):
                self._refuse_product(name)
        self._refuse_pi_as_prior()

    def free_use(self, name: str) -> tuple[Source, Token] | None:
        """A place at which the name is one number that nothing defines."""
        if name in self.settled:
            return None
        for source, token in self._tokens():
            is_plain = token.text == name and not token.prefix
            if is_plain and name in source.names and not _is_bound_or_indexed(source, name):
                return source, token
        return None

    def is_bounded(self, name: str) -> bool:
        """Whether a condition compares the name with a number. x > 1/e bounds x, and not e."""
        for source in self.conditions:
            for node in source.nodes:
                if isinstance(node, ast.Compare):
                    for left, right in pairwise([node.left, *node.comparators]):
                        names = (names_in(left) | names_in(right)) & source.names
                        if names - CONSTANTS.keys() == {name}:
                            return True
        return False

    def refuse_unbounded(self, name: str, meaning: str, spelling: str | None) -> None:
        use = self.free_use(name)
        if use is None or self.is_bounded(name):
            return
        source, token = use
        if spelling is None:
            first = (f"If it is {meaning},", "leave out the comparison: every number is finite")
        else:
            first = (f"If it is {meaning}, write", _renamed(source, name, spelling))
        doubt = f"{name} could be {meaning}, or a variable with no range"
        second = ("If it is a variable, give it a range", f'--where "{name}>0"')
        raise _question(doubt, source, token, first, second)

    def _refuse_product(self, name: str) -> None:
        """A condition that mentions the name shows that it is one. A function is no factor."""
        factors = _as_product(name, {x for source in self.sources for x in source.names})
        if factors and not any(name in source.names for source in self.conditions):
            self.refuse_unbounded(name, factors, f"({factors})" if "*" in factors else factors)

    def _refuse_other_alphabets(self) -> None:
        """Names are read without their typeface, which in a paper may be all that parts two."""
        faces: dict[str, str] = {}
        for source, token in self._tokens():
            typed = source.text[token.start : token.end]
            face = _typeface(typed)
            name = token.text
            if name == "E" and not token.prefix and typed != "E":
                first = ("If it is Euler's number, write", _renamed(source, name, "E"))
                second = ("If it is a variable, rename it", _renamed(source, name, "E1"))
                doubt = f"{typed} would be read as E, Euler's number"
                if face:
                    doubt += "; an expectation cannot be written"
                raise _question(doubt, source, token, first, second)
            is_reserved = name in _RESERVED_LETTERS and face in _OTHER_ALPHABETS
            if is_reserved or faces.setdefault(name, face) != face:
                doubt = f"{typed} would be read as {name}, which has a meaning already"
                first = ("If they are the same, write", _renamed(source, name, name))
                raise _question(doubt, source, token, first, ("If not,", "rename one of them"))

    def _typed_pi(self) -> list[tuple[Source, Token]]:
        """The places at which pi has no library's name before it, as math.pi has."""
        return [(s, t) for s, t in self._tokens() if t.text == "pi" and not t.prefix]

    def may_name_pi(self) -> bool:
        """Whether pi stands in the formulas with nothing to show that it is the constant."""
        in_formula = any(source in self.formulas for source, _ in self._typed_pi())
        return in_formula and not self._shows_constant_pi()

    def _is_about_numbers(self) -> bool:
        nodes = [node for source in self.sources for node in source.nodes]
        calls = {called(node) for node in nodes if isinstance(node, ast.Call)}
        return self.words <= {*CONSTANTS, *RESERVED_NAMES, *(FUNCTION_NAMES & calls)}

    def _shows_constant_pi(self) -> bool:
        if self.words & _ANGLES or self._is_about_numbers():
            return True
        gaussian = bool(self.words & {"erf", "erfc"})
        for source in self.sources:
            for node in source.nodes:
                if isinstance(node, ast.Call) and called(node) in _ROOTS | _LOGS and node.args:
                    factors = _factors(node.args[0])
                    has_two = any(_is_number(factor, 2) for factor in factors)
                    is_scale = has_two or (gaussian and called(node) in _ROOTS)
                    if is_scale and any(map(_is_pi, factors)):
                        return True
        return False

    def _refuse_pi_as_prior(self) -> None:
        """The Greek letter is asked about unless it is plainly the constant; ``pi``, only if it
        is used as a prior would be.
        """
        places = self._typed_pi()
        if not places:
            return
        for source, token in places:
            if any(map(_treats_pi_as_probability, source.nodes)):
                raise _about_pi(source, token)
        if self._shows_constant_pi():
            return
        for source, token in places:
            is_greek = source.text[token.start : token.end] != "pi"
            if is_greek or any(map(_weighs_by_pi, source.nodes)):
                raise _about_pi(source, token)


def _refuse_roles(text: _Text, loss: Loss) -> None:
    """Names from code or from a paper, left beside y and q or z, where they would be constants."""
    for name in sorted(text.words & _ROLE_NAMES.keys()):
        meaning, spelling = _ROLE_NAMES[name]
        if (spelling, loss.output) == ("q", "z"):
            spelling = "sigmoid(z)" if loss.classes is None else "softmax(z)"
        elif (spelling, loss.output) == ("z", "q"):
            spelling = "logit(q)" if loss.classes is None else "log(q)"
        text.refuse_unbounded(name, meaning, spelling)
    probability = "q" if loss.output == "q" else "sigmoid(z)"
    hit = f"(y*{probability} + (1-y)*(1-{probability}))"
    meanings = {"alpha_t": ("the weight of the label's class", "(y*alpha + (1-y)*(1-alpha))")}
    if loss.classes is not None:
        hit = "q[y]" if loss.output == "q" else "softmax(z)[y]"
        meanings = {"alpha_t": ("the weight of the label's class", "alpha[y]")}
        for factor in _factors(text.formulas[0].tree):  # w_c, in -w_c*log(q[y])
            if isinstance(factor, ast.Name) and re.fullmatch(r"\w+_[cjkt]", factor.id):
                meanings[factor.id] = "the weight of the label's class", f"{factor.id[:-2]}[y]"
        meanings |= dict.fromkeys(_CLASS_COUNTS, ("the number of classes", "N"))
    meanings |= dict.fromkeys(_TRUE_CLASS, ("the probability of the label's class", hit))
    # A range does not settle these: one who means them would give the same range.
    for name in sorted(text.words & meanings.keys()):
        if use := text.free_use(name):
            meaning, spelling = meanings[name]
            first = (f"If it is {meaning}, write", _renamed(use[0], name, spelling))
            second = ("If it is a constant,", f"rename it, or fix it with --where {name}=VALUE")
            raise _question(f"{name} could be {meaning}, or a constant", *use, first, second)


def _about_pi(source: Source, token: Token) -> Ambiguous:
    typed = source.text[token.start : token.end]
    constant = ("If it is 3.14159..., write", _renamed(source, "pi", "math.pi"))
    prior = ("If it is a prior or another parameter, rename it", _renamed(source, "pi", "prior"))
    return _question(f"{typed} could be the constant, or a prior", source, token, prior, constant)


def _question(doubt: str, source: Source, token: Token, *readings: tuple[str, str]) -> Ambiguous:
    return Ambiguous(str(source.error(doubt, token)), readings)


def _renamed(source: Source, old: str, new: str) -> str:
    edits = [(t.start, t.end, new) for t in source.tokens if t.text == old and not t.prefix]
    return rewritten(source, *edits).removeprefix("Write: ") if edits else new


def _defining_sign(source: Source) -> Token | None:
    """The = of ``a = 2`` or ``g(u) = u**2``, unlike that of ``clamp(a, min=0) > 0``."""
    depth = 0
    for token in source.tokens:
        depth += {"(": 1, ")": -1}.get(token.text, 0)
        if token.text == "=" and depth == 0:
            return token
    return None


def _is_declaration(source: Source) -> bool:
    """Whether it is like ``f(u, v)`` or ``index(i, N)``, whose arguments are variables."""
    is_call = source.tokens[-1].text == ")" and isinstance(source.tree, ast.Call)
    return is_call and all(t.kind == "name" or t.text in "()," for t in source.tokens)


def _is_bound_or_indexed(source: Source, name: str) -> bool:
    """Whether it is the variable of a forall, a sum or a limit; or a vector, or an index."""
    for node in source.nodes:
        parts: list[ast.expr] = []
        if isinstance(node, ast.Subscript):
            parts = [node.value, node.slice]
        elif isinstance(node, ast.Call) and called(node) == "forall":
            parts = node.args[:-1]
        elif isinstance(node, ast.Call) and called(node) in _BINDERS and len(node.args) == 3:
            parts = node.args[:1]
        if any(isinstance(part, ast.Name) and part.id == name for part in parts):
            return True
    return False


def _as_product(name: str, words: Collection[str]) -> str | None:
    """What the name says if it runs two others together, or a function and its argument.

    >>> _as_product("xy", {"x", "y"}), _as_product("logq", {"q"}), _as_product("beta", {"b", "eta"})
    ('x*y', 'log(q)', None)
    """
    if name in _GREEK or name in FUNCTION_NAMES:  # zeta is not z*eta
        return None
    for cut in range(1, len(name)):
        left, right = name[:cut], name[cut:]
        if right not in words or right in RESERVED_NAMES:
            continue
        if left in ("log", "ln", "exp", "sqrt", "sin", "cos"):
            return f"{left}({right})"
        # A d or a delta before a name is a difference, as in dx.
        is_factor = left in words or (left in _GREEK and right in ("y", "q", "z"))
        if is_factor and left not in ("d", "delta", "Delta"):
            return f"{left}*{right}"
    return None


def _typeface(typed: str) -> str:
    """Italic letters are plain, since that is how a paper prints an ordinary variable."""
    if typed.isascii():
        return ""
    words = unicodedata.name(typed[0], "").split()
    return next((face for face in (*_OTHER_ALPHABETS, "BOLD") if face in words), "")


def _is_pi(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) and node.id == "pi"


def _is_number(node: ast.expr, value: int) -> bool:
    digits = node.value if isinstance(node, ast.Constant) else None
    return isinstance(digits, str) and float(digits) == value


def _factors(node: ast.expr) -> list[ast.expr]:
    """The operands of a product or quotient, without their signs."""
    if isinstance(node, ast.UnaryOp):
        return _factors(node.operand)
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div):
        return [x for part, _ in chain(node, ast.Mult, ast.Div) for x in _factors(part)]
    return [node]


def _treats_pi_as_probability(node: ast.expr) -> bool:
    """Whether it is 1 - pi or logit(pi)."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub):
        return _is_number(node.left, 1) and _is_pi(node.right)
    return isinstance(node, ast.Call) and called(node) == "logit" and any(map(_is_pi, node.args))


def _weighs_by_pi(node: ast.expr) -> bool:
    """Whether pi weighs one label's term, or log(pi) shifts the score."""
    factors = _factors(node)
    if any(map(_is_pi, factors)) and any(names_in(factor) == {"y"} for factor in factors):
        return True
    terms = [_factors(part) for part, _ in chain(node, ast.Add, ast.Sub)]
    has_score = any(len(term) == 1 and getattr(term[0], "id", "") == "z" for term in terms)
    return has_score and any(map(_has_log_of_pi, terms))


def _has_log_of_pi(factors: Iterable[ast.expr]) -> bool:
    calls = [factor for factor in factors if isinstance(factor, ast.Call)]
    return any(called(call) in _LOGS and any(map(_is_pi, call.args)) for call in calls)
