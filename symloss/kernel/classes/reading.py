"""What a spec with ``"classes"`` means."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from symloss.kernel.classes.language import (
    EACH_ALONE,
    IsVector,
    RangeParser,
    VectorParser,
    is_indexed,
    refuse_two_indices,
)
from symloss.kernel.classes.model import MAX_CLASSES, OTHER, OWN, Classes, entries_in, entry, over
from symloss.kernel.classes.shifts import is_shift_invariant
from symloss.kernel.classes.variants import centred, with_noise
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.proofs import conjuncts
from symloss.kernel.terms import TRUE, Term, all_of, compare, num, substitute, subterms, var
from symloss.kernel.text.parser import CONSTANTS
from symloss.kernel.text.reading import (
    ROLES,
    Spec,
    _pin,
    output_of,
    read_loss,
    read_rates,
    read_where,
    refuse_plain_e,
    refuse_witness_keys,
    text_in,
    texts_in,
)
from symloss.kernel.text.source import Source

MAX_INDEXED = 40  # classes of a formula that numbers them
_COMBINES = re.compile(r"\b(sum|Sigma|mean|dot) \(|\[ (y|(N )?(- )?\d+) \]")


class ShiftMatters(InputError):
    """A loss in z cannot be read through softmax."""


@dataclass(frozen=True)
class ClassLosses:
    """``summed`` says that the formula was a vector, and that its sum was taken.

    Where label noise had to be written out, ``clean`` has the loss without it, and the rate.
    """

    loss: Classes
    domain: Term
    fixed: Mapping[str, Term]
    summed: bool
    soft_targets: str | None = None
    clean: tuple[Classes, Term] | None = None

    @property
    def output(self) -> str:
        return self.loss.output

    @property
    def parameters(self) -> tuple[str, ...]:
        """The free numbers, with N if it is not given."""
        return tuple(sorted(self.loss.term.names | self.domain.names))


def read_classes(spec: Spec) -> ClassLosses:
    """The meaning of a loss's spec with ``"classes"``.

    It may have ``"independent"`` or ``"sum_zero"``, and ``"noise"``. Scores that add up to 0 are
    read as z - mean(z), which a shift leaves unchanged. With noise, the loss is the expected loss
    for a clean label.
    """
    count, independent = spec.get("classes"), spec.get("independent", False)
    sum_zero = spec.get("sum_zero", False)
    if count != "any" and not (type(count) is int and 2 <= count <= MAX_CLASSES):
        raise InputError(f"--classes takes 'any' or a number from 2 to {MAX_CLASSES}, not {count}")
    if type(independent) is not bool or type(sum_zero) is not bool:
        raise InputError("'independent' and 'sum_zero' must be true or false")
    if independent and sum_zero:
        raise InputError("scores that add up to 0 are not independent: keep one of the two options")
    size = num(count) if type(count) is int else var("N")
    by_output = any(spec.get(key) for key in ("form", "targets", "soft_targets"))
    reading = (_from_binary if by_output else _from_vectors)(spec, size, independent)
    if sum_zero:
        clean = reading.clean and (_with_sum_zero(reading.clean[0]), reading.clean[1])
        reading = replace(reading, loss=_with_sum_zero(reading.loss), clean=clean)
    loss = reading.loss
    refuse_witness_keys([*reading.parameters, *reading.fixed, *loss.free])
    for name in (*reading.parameters, *loss.free):
        if name.startswith("_"):
            raise InputError(f"{name}: a name in a loss of several classes starts with a letter")
    bodies = [*loss.bodies, *(reading.clean[0].bodies if reading.clean else ())]
    if loss.softmax and not all(is_shift_invariant(body, size) for body in bodies):
        raise ShiftMatters("the loss is not seen to depend on softmax(z) alone: add --independent")
    return reading


def _with_sum_zero(loss: Classes) -> Classes:
    if loss.output != "z":
        raise InputError("--sum-zero is for scores z; probabilities q add up to 1")
    bodies = (centred(body, loss.size, numbered=len(loss.bodies) > 1) for body in loss.bodies)
    return Classes(Term("classes", (loss.size, loss.each, *bodies), loss.term.data))


def _noise_in(spec: Spec) -> list[Source]:
    """The rate of label noise, in a list that is empty if there is none."""
    sources = [Source(text) for text in texts_in(spec, "noise")]
    if len(sources) > 1:
        raise InputError("with classes, --noise takes one rate")
    for source in sources:
        if taken := source.names & ROLES.keys():
            problem = f"{min(taken)} is {ROLES[min(taken)]}: a noise rate cannot depend on it"
            raise source.error(problem, source.find(min(taken)))
    return sources


def _rate(noise: Source, fixed: Mapping[str, Term], size: Term) -> tuple[Term, Term]:
    """The rate, and the condition that it is a chance."""
    (rate,), is_chance = read_rates([noise], {**fixed, "N": size})
    if any(part.op == "list" for part in subterms(rate)):
        raise InputError("the noise rate is one number for all classes")
    return rate, is_chance


def _sized(domain: Term, fixed: Mapping[str, Term], size: Term) -> Term:
    if fixed.get("N", size) is not size:
        raise InputError("N is the number of classes: set it with --classes, not with --where")
    return domain if size.op == "num" else all_of(compare(size, ">=", 2), domain)


def _from_binary(spec: Spec, size: Term, independent: bool) -> ClassLosses:
    """The sum over the classes of a binary loss, as in the papers."""
    if _COMBINES.search(Source(text_in(spec, "loss")).spelled):
        raise InputError("--form and --targets go with one class's term, such as (q-y)**2")
    noise = _noise_in(spec)
    plain = {key: value for key, value in spec.items() if key not in ("classes", "noise")}
    binary = read_loss(plain)
    if binary.posteriors is not TRUE:
        raise InputError("--where can bound p only for a binary loss")
    if binary.slopes and not independent:
        raise InputError("a loss that is given by its derivative needs --independent")
    one, zero = (
        substitute(part, {binary.output: entry(binary.output, side), "N": size})
        for part, side in ((binary.one, OWN), (binary.zero, OTHER))
    )
    bodies, domain = [one + over("sum", zero, whole=False)], binary.domain
    if noise:
        fixed = {name: substitute(value, {"N": size}) for name, value in binary.fixed.items()}
        rate, is_chance = _rate(noise[0], fixed, size)
        bodies, domain = with_noise(bodies, size, rate), all_of(domain, is_chance)
    loss = Term("classes", (size, TRUE, *bodies), (binary.output, independent, binary.slopes))
    domain = _sized(substitute(domain, {"N": size}), binary.fixed, size)
    return ClassLosses(Classes(loss), domain, binary.fixed, True, binary.soft_targets)


def _from_vectors(spec: Spec, size: Term, independent: bool) -> ClassLosses:
    source, where = Source(text_in(spec, "loss")), texts_in(spec, "where")
    letters, indexed = _indices(source)
    output = output_of(source)
    pinned = {_pin(Source(text))[0] for text in where}
    free = indexed - pinned - ROLES.keys() - {"N"}
    noise = _noise_in(spec)
    names = (source.names - letters - ROLES.keys()).union({"N"}, *(rate.names for rate in noise))
    fixed, domain = read_where(where, names, ROLES, partial(RangeParser, size=size, vectors=free))
    refuse_plain_e(source, {*fixed, *domain.names})
    counts = {"N", "K"} if fixed.get("K") is size else {"N"}
    for name in sorted(indexed & {*counts, *CONSTANTS}):
        meaning = "the number of classes" if name in counts else "a constant"
        fix = "Give the vector another name."
        raise source.error(f"{name} is {meaning}, and has no entries", source.find(name), fix)
    lists = {name for name, value in fixed.items() if value.op == "list"}
    refuse_two_indices(source, {output, "y", *free, *lists})

    def read(labels: Iterable[int]) -> tuple[list[Term], bool]:
        found = [_body(VectorParser(source, fixed, size, {output, *free}, k)) for k in labels]
        return [body for body, _ in found], found[0][1]

    def every_label(subject: str) -> range:
        if size.op != "num" or size.data > MAX_INDEXED:
            raise InputError(f"{subject} needs --classes N <= {MAX_INDEXED}")
        for name in sorted(free):
            raise InputError(f'{name} needs its entries, as in --where "{name}=[1, 2, 3]"')
        return range(int(size.data.p))

    numbered = is_indexed(source)
    bodies, summed = read(every_label("a formula that numbers classes") if numbered else [OWN])
    clean = None
    if noise:
        rate, is_chance = _rate(noise[0], fixed, size)
        if not rate.names.isdisjoint({*free, *letters}):
            raise InputError("the noise rate is one number for all classes")
        domain = all_of(domain, is_chance)
        try:
            bodies = with_noise(bodies, size, rate)
        except Rejected:  # the sum over the labels has to be written out
            labels = every_label("with --noise, a loss that compares the label with each class")
            clean = (
                Classes(Term("classes", (size, TRUE, *bodies), (output, independent, False))),
                rate,
            )
            bodies = with_noise(read(labels)[0], size, rate)
    each = all_of(*(part for part in conjuncts(domain) if entries_in(part)))
    if any(part.op == "over" or (part.op == "entry" and part.args) for part in subterms(each)):
        raise InputError(EACH_ALONE)
    domain = all_of(*(part for part in conjuncts(domain) if not entries_in(part)))
    loss = Term("classes", (size, each, *bodies), (output, independent, False))
    return ClassLosses(Classes(loss), _sized(domain, fixed, size), fixed, summed, clean=clean)


def _indices(source: Source) -> tuple[set[str], set[str]]:
    """The letter that stands for each class in turn, if any, and the names that are indexed."""
    nodes = [node for node in ast.walk(source.tree) if isinstance(node, ast.Subscript)]
    indices = [node.slice for node in nodes if isinstance(node.slice, ast.Name)]
    letters = {index.id for index in indices} - {"y"}
    lowered = re.compile(rf"[qzy]_([a-z]|\d+)|\w+_({'|'.join({'i', 'y', *letters})})")
    if low := [t for t in source.tokens if lowered.fullmatch(t.text)]:
        raise source.mistake("lowered index", "an index goes in square brackets", low[0], low)
    for node in ast.walk(source.tree):
        if isinstance(node, ast.Name) and node.id in letters:
            is_plain = node in indices and node.id == min(letters)
            if not is_plain or node.id in (*ROLES, "N"):
                fix = "Use one letter, such as i, for the class that a sum runs over."
                raise source.error(f"{node.id} cannot be an index here", node, fix)
    return letters, {node.value.id for node in nodes if isinstance(node.value, ast.Name)}


def _body(parser: VectorParser) -> tuple[Term, bool]:
    """The formula, or if it is a vector in which nothing is summed or picked, its sum."""
    try:
        return parser.read_formula(), False
    except IsVector:
        if _COMBINES.search(parser.source.spelled):
            raise
    parser.refuse_repeated_total(parser.source.tree)
    whole = ast.UnaryOp(ast.UAdd(), parser.source.tree)
    return parser.reduce("sum", parser.read_formula, whole), True
