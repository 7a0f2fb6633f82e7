"""Shortens a long formula by naming its parts, as in f(q)/(f(q) + f(1 - q)) or p**k."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from symloss.formulas.readability import length, size
from symloss.formulas.simplify import setting
from symloss.formulas.transform import replace
from symloss.kernel.context import Context
from symloss.kernel.errors import Rejected
from symloss.kernel.terms import TRUE, Term, substitute, subterms, var
from symloss.kernel.text.parser import FUNCTION_NAMES
from symloss.kernel.text.source import Source
from symloss.losses.loss import Loss
from symloss.render.text.latex import applied
from symloss.render.text.prose import plain_math

_SHORT = 64  # characters of a formula that is read at a glance
_WORTH = 5  # by which a name has to shorten a formula
_LARGEST_MIRRORED = 120  # size of a formula in which mirror images are looked for
_MOST_NAMES = 6
_CONDITIONS = ("compare", "and", "or", "not")
_ARITHMETIC = {"num", "var", "pi", "add", "mul", "div", "ipow", "pow", *FUNCTION_NAMES}
_MIRRORS = {"q": 1 - var("q"), "p": 1 - var("p"), "z": -var("z")}


class Named(NamedTuple):
    """A formula, and each name in it with what that stands for."""

    term: Term
    definitions: list[tuple[Term, Term]]


class _Naming(NamedTuple):
    name: Term
    part: Term
    replacements: dict[Term, Term]
    saving: float


def named(term: Term, taken: Collection[str] = (), domain: Term = TRUE) -> Named:
    """The same formula with names for its repeated parts. No name is one of those ``taken``.

    >>> from symloss.kernel.text.parser import parse_formula
    >>> short = named(parse_formula("p**(1/(R-1))/(p**(1/(R-1)) + (1-p)**(1/(R-1)))"))
    >>> plain_math(short.term), [plain_math((a, "=", b)) for a, b in short.definitions]
    ('p**k/(p**k + (1 - p)**k)', ['k = 1/(R - 1)'])
    """
    used, region = {*taken, *term.names}, setting(domain)
    formulas, names = [term], list[Term]()
    while len(names) < _MOST_NAMES:
        options = list(_exponents(formulas, used))
        if max(len(plain_math(formula)) for formula in formulas) > _SHORT:
            parts = [*_mirrored(formulas, used, region), *_repeated(formulas, used)]
            options = options or [option for option in parts if option.saving >= _WORTH]
        if not options:
            break
        best = max(options, key=lambda option: option.saving)
        formulas = [*(replace(formula, best.replacements) for formula in formulas), best.part]
        names.append(best.name)
        used.add(best.name.data if best.name.op == "var" else best.name.data[0])
    return Named(formulas[0], list(zip(names, formulas[1:], strict=True)))


def names_in_use(loss: Loss) -> set[str]:
    """Those that an abbreviation must not take."""
    functions = {"f", "h"} if loss.form in ("f", "f-prime", "h-prime") else set()
    return {*Source(loss.formula).names, *loss.parameters, *loss.meaning.fixed, *functions, "N"}


def _unused(letters: str, used: Collection[str]) -> str:
    numbered = (f"{letters[0]}{number}" for number in range(1, len(used) + 2))
    return next(name for name in (*letters, *numbered) if name not in used)


def _counts(formulas: Sequence[Term]) -> Counter[Term]:
    """How often each part is written out."""
    counts = Counter(formulas)
    for part in reversed(list(subterms(*formulas))):
        for arg in part.args:
            counts[arg] += counts[part]
    return counts


def _exponents(formulas: Sequence[Term], used: Collection[str]) -> Iterator[_Naming]:
    """A fraction that is the exponent of several powers."""
    counts, name = _counts(formulas), var(_unused("kmn", used))
    for exponent in dict.fromkeys(part.args[1] for part in counts if part.op == "pow"):
        if exponent.op == "div" and counts[exponent] > 1 and exponent.names.isdisjoint("pqzy"):
            yield _Naming(name, exponent, {exponent: name}, counts[exponent] * size(exponent))


def _repeated(formulas: Sequence[Term], used: Collection[str]) -> Iterator[_Naming]:
    name = var(_unused("ABDFGM", used))
    for part, count in _counts(formulas).items():
        if count > 1 and size(part) > 3 and part.op not in _CONDITIONS:
            yield _Naming(name, part, {part: name}, (count - 1) * size(part) - count - 1)


def _mirrored(
    formulas: Sequence[Term], used: Collection[str], region: Context
) -> Iterator[_Naming]:
    """A part that also stands with 1 - q for q, or -z for z. Exact algebra finds them equal."""
    if sum(map(size, formulas)) > _LARGEST_MIRRORED:
        return
    counts, letter = _counts(formulas), _unused("fgh", used)
    parts = [part for part in counts if size(part) > _WORTH and part.op not in _CONDITIONS]
    by_form = {_form(part, region): part for part in parts}
    for part in sorted(parts, key=lambda part: -counts[part]):
        variables = part.names & _MIRRORS.keys()
        if len(variables) != 1:
            continue
        (x,) = variables
        image = _form(substitute(part, {x: _MIRRORS[x]}), region)
        other = part if image is None else by_form.get(image, part)
        if other is not part and length(part) <= 1.3 * length(other):
            here, there = applied(letter, var(x)), applied(letter, _MIRRORS[x])
            count = counts[part] + counts[other]
            saving = (count - 1) * max(size(part), size(other)) - count - 1
            yield _Naming(here, part, {part: here, other: there}, saving)


def _form(term: Term, region: Context) -> Term | None:
    """The normal form, unless the term has a kink or a part that is only for display."""
    if all(part.op in _ARITHMETIC for part in subterms(term)):
        with suppress(Rejected):
            return region.normal(term)
    return None
