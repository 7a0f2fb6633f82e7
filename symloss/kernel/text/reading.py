"""What a statement means. A spec is the top level of a certificate: the user's text, as typed."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from types import MappingProxyType

from symloss.kernel.errors import InputError
from symloss.kernel.terms import (
    ANY,
    FALSE,
    NEG,
    NIL,
    NONZERO,
    ONE,
    POS,
    TRUE,
    Term,
    all_of,
    call,
    compare,
    holds,
    negate,
    var,
)
from symloss.kernel.text.claims import ClaimParser
from symloss.kernel.text.parser import CONSTANTS, NOT_REAL, Parser, settle
from symloss.kernel.text.source import Source, names_in, source_of

Spec = Mapping[str, object]

FORMS = ("f", "f-prime", "h-prime", "gradient", "margin")
SOFT_TARGETS = ("substitute", "mixture")
ROLES = {
    "y": "the label",
    "p": "the true posterior",
    "q": "the model's output",
    "z": "the model's output",
}
_WITNESS_KEYS = frozenset(
    {"left", "middle", "right", "p_low", "p_high", "q_other", "z_other", "q_skipped", "z_skipped"}
)


@dataclass(frozen=True)
class Claim:
    """``claim`` is defined and true at every point of ``domain``.

    If it is ``kinked``, it has a derivative that may exist where its term is undefined.
    """

    claim: Term
    domain: Term
    fixed: Mapping[str, Term]
    kinked: bool = False

    @property
    def denial(self) -> Term:
        """What makes a point of the domain a counterexample."""
        return holds(negate(self.claim)) if self.kinked else negate(holds(self.claim))


@dataclass(frozen=True)
class PartialLosses:
    """A loss at y = 1 and at y = 0, or with ``slopes`` their derivatives in the output.

    ``domain`` bounds the free parameters. ``soft_targets`` is the reading of the targets, if any.
    ``posteriors`` bounds p.
    """

    output: str
    one: Term
    zero: Term
    slopes: bool
    domain: Term
    fixed: Mapping[str, Term]
    soft_targets: str | None = None
    posteriors: Term = TRUE

    @property
    def parameters(self) -> tuple[str, ...]:
        """The free parameters, in alphabetical order."""
        return tuple(sorted((self.one.names | self.zero.names | self.domain.names) - {self.output}))


def read_claim(spec: Spec) -> Claim:
    """The meaning of ``{"claim": text, "where": [text, ...]}``.

    >>> read_claim({"claim": "x**n > 0", "where": ["n=2"]}).claim
    compare(4, ipow(2, x), 0)
    """
    source = source_of(text_in(spec, "claim"))
    where = texts_in(spec, "where")
    fixed, domain = read_where(where, _linked_names(source.names, where))
    refuse_plain_e(source, {*fixed, *domain.names})
    exist = (compare(value, ANY) for value in fixed.values() if value.op not in ("num", "var"))
    parser = ClaimParser(source, fixed)
    claim = parser.read_condition()
    return Claim(claim, all_of(domain, *exist), fixed, parser.kinked)


def _linked_names(names: set[str], where: list[str]) -> set[str]:
    """The names, and those that the conditions tie to them, directly or through others."""
    groups = []
    for source in map(source_of, where):
        name, value = _pin(source)
        mentioned = source.names if value is None else {name, *value.names}
        groups.append(mentioned - CONSTANTS.keys())
    linked = set(names)
    while new := {name for group in groups if group & linked for name in group} - linked:
        linked |= new
    return linked


def read_loss(spec: Spec) -> PartialLosses:
    """The meaning of ``{"loss", "where"}``, and of its options.

    Those are ``"form"``, ``"targets"``, ``"soft_targets"`` and ``"noise"``. With noise, each
    partial loss is the expected loss for a clean label.

    >>> read_loss({"loss": "exp(-u)", "form": "margin"}).zero
    exp(z)
    """
    if "classes" in spec:
        raise several_classes()
    source = source_of(text_in(spec, "loss"))
    form = option_in(spec, "form", FORMS)
    Parser(source).read_formula()  # a misspelt function is reported before a missing name
    if form in (None, "gradient"):
        output, reserved = output_of(source), ROLES
    else:
        _check_argument(source, form)
        output = "z" if form == "margin" else "q"
        reserved = ROLES | {"u": "the function's argument"}
    targets = [Source(text) for text in texts_in(spec, "targets")]
    if len(targets) not in (0, 2):
        raise InputError("give two targets: D for the label 1, then D0 for the label 0")
    for target in targets:
        _refuse_reserved(target, target.names, reserved, "a target cannot depend on it")
    noise = [Source(text) for text in texts_in(spec, "noise")]
    if len(noise) not in (0, 2):
        raise InputError("give two noise rates: the chance that a 1 is flipped, then that a 0 is")
    for rate in noise:
        _refuse_reserved(rate, rate.names, reserved, "a noise rate cannot depend on it")
    names = source.names.union(*(other.names for other in targets + noise)) - reserved.keys()
    where = texts_in(spec, "where")
    on_p = [text for text in where if _bounds_the_posterior(Source(text))]
    fixed, domain = read_where([text for text in where if text not in on_p], names, reserved)
    posteriors, leaves_room = _read_posteriors(on_p, fixed, names)
    if leaves_room is FALSE:
        raise empty_range([*on_p, "0 < p < 1"])
    domain = all_of(domain, leaves_room)
    refuse_plain_e(source, {*fixed, *domain.names})

    def at(label: Term) -> Term:
        return _at_label(source, form, fixed, label)

    reading = option_in(spec, "soft_targets", SOFT_TARGETS)
    if not targets:
        if reading:
            raise InputError("--soft-targets says how to read --targets, and none were given")
        one, zero = at(ONE), at(NIL)
    else:
        labels = [Parser(target, fixed).read_formula() for target in targets]
        if reading is None:
            reading = "mixture" if form == "h-prime" or tests_label(source) else "substitute"
        if reading == "mixture":
            one, zero = (label * at(ONE) + (1 - label) * at(NIL) for label in labels)
        else:
            one, zero = map(at, labels)
    if noise:
        (flips_one, flips_zero), are_chances = read_rates(noise, fixed)
        one, zero = _flipped(one, zero, flips_one), _flipped(zero, one, flips_zero)
        domain = all_of(domain, are_chances)
    slopes = form not in (None, "f", "margin")
    losses = PartialLosses(output, one, zero, slopes, domain, fixed, reading, posteriors)
    refuse_witness_keys([*losses.parameters, *fixed])
    return losses


def _bounds_the_posterior(source: Source) -> bool:
    return _pin(source)[1] is None and "p" in source.names


def _read_posteriors(
    texts: list[str], fixed: Mapping[str, Term], names: set[str]
) -> tuple[Term, Term]:
    """Bounds on p, and the condition on the parameters that they leave an open interval."""
    p, bounds = var("p"), []
    lows, highs = [NIL], [ONE]
    for source in map(source_of, texts):
        condition = Parser(source, fixed).read_condition()
        if stray := condition.names - names - {"p"}:
            problem = f"a bound on p may use the loss's parameters, but not {min(stray)}"
            raise source.error(problem, source.find(min(stray)))
        for part in condition.args if condition.op == "and" else (condition,):
            others = [side for side in part.args if "p" not in side.names]
            is_bound = part.op == "compare" and p in part.args and len(others) == 1
            if not is_bound or part.data & NONZERO not in (POS, NEG):
                fix = "Write bounds such as 0.1 < p < 0.9. For one posterior, use --at."
                raise source.error("this is not a bound on p", source.tree, fix)
            is_above = bool(part.data & POS) == (part.args[0] is p)
            (lows if is_above else highs).append(others[0])
            bounds.append(part)
    room = (compare(low, "<", high) for low in lows for high in highs)
    return all_of(*bounds), settle(all_of(*room))


def read_rates(sources: list[Source], fixed: Mapping[str, Term]) -> tuple[list[Term], Term]:
    """Noise rates, and the condition that each is in [0, 1], which bounds a rate's parameters."""
    rates = [Parser(source, fixed).read_formula() for source in sources]
    conditions = []
    for source, rate in zip(sources, rates, strict=True):
        is_chance = settle(all_of(compare(rate, ">=", 0), compare(rate, "<=", 1)))
        if is_chance is FALSE:
            raise InputError(f"a noise rate is a chance, from 0 to 1, and {source.text} is not")
        conditions.append(is_chance)
    return rates, all_of(*dict.fromkeys(conditions))


def _flipped(own: Term, other: Term, rate: Term) -> Term:
    """The expected loss for a label that is replaced by the other at this rate."""
    return own if rate is NIL else (1 - rate) * own + rate * other


def refuse_plain_e(source: Source, bounded: set[str]) -> None:
    """An unbounded e that is only ever raised to a variable power was surely meant as Euler's."""
    nodes = source.nodes
    raised = {
        node.left
        for node in nodes
        if isinstance(node, ast.BinOp)
        and isinstance(node.op, ast.Pow)
        and any(isinstance(part, ast.Name) for part in ast.walk(node.right))
    }
    uses = {node for node in nodes if isinstance(node, ast.Name) and node.id == "e"}
    if uses and uses <= raised and "e" not in bounded:
        problem = "e is a parameter with no range; Euler's number is E"
        raise source.mistake("plain e", problem, source.find("e"))


def several_classes() -> InputError:
    return InputError("this is for a binary loss; a loss of several classes goes to analyze")


def refuse_witness_keys(names: Iterable[str]) -> None:
    if taken := _WITNESS_KEYS.intersection(names):
        raise InputError(f"{min(taken)} names an output in counterexamples: rename the parameter")


def read_where(
    texts: list[str],
    names: set[str],
    reserved: Mapping[str, str] = MappingProxyType({}),
    parser: Callable[[Source, Mapping[str, Term]], Parser] = Parser,
) -> tuple[Mapping[str, Term], Term]:
    """The names that the conditions fix, and the range of the others among ``names``."""
    pins: dict[str, Source] = {}
    ranges: list[Source] = []
    mentions: list[tuple[Source, set[str]]] = []
    for source in map(source_of, texts):
        name, value = _pin(source)
        if value is None:
            _refuse_reserved(source, source.names, reserved, "--where is for parameters")
            if source.names and source.names <= names & CONSTANTS.keys():
                problem = f"{min(source.names)} is a constant, and has no range"
                raise source.mistake("range of a constant", problem, source.find(min(source.names)))
            ranges.append(source)
            mentions.append((source, source.names))
        else:
            _refuse_reserved(source, {name, *value.names}, reserved, "--where is for parameters")
            if name in pins or name in CONSTANTS:
                raise source.error(f"{name} already has a value", source.tokens[0])
            pins[name] = value
            mentions.append((source, {name}))
    known = names.union(*(value.names for value in pins.values())) - CONSTANTS.keys()
    for source, mentioned in mentions:
        if stray := mentioned - known - CONSTANTS.keys() - NOT_REAL:
            name = min(stray)
            problem = f"--where names {name}, which is not in the formula"
            raise source.mistake("stray name", problem, source.find(name), name, sorted(known))
    fixed: dict[str, Term] = {}
    for name in _in_order_of_need(pins):
        fixed[name] = parser(pins[name], fixed).read_formula()
    conditions = [settle(parser(source, fixed).read_condition()) for source in ranges]
    if FALSE in conditions:
        raise empty_range(texts)
    return MappingProxyType({name: fixed[name] for name in pins}), all_of(*conditions)


def _in_order_of_need(pins: Mapping[str, Source]) -> list[str]:
    """The fixed names, each after those that its value uses."""
    needs = {name: value.names & pins.keys() for name, value in pins.items()}
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        _, cycle = error.args
        raise InputError(f"--where defines {cycle[0]} in terms of itself") from None


def empty_range(where: list[str]) -> InputError:
    return InputError(
        f"the range is empty: no value satisfies {' and '.join(where)}\n"
        "Loosen or remove one of these conditions."
    )


def _pin(source: Source) -> tuple[str, Source | None]:
    """``name=value``, or ``name == constant`` either way round, split in two. Else no value."""
    tokens = source.tokens
    if len(tokens) > 2 and tokens[0].kind == "name":
        if tokens[1].text == "=" and tokens[2].text in ("<", ">"):
            equals, sign = tokens[1:3]
            raise source.mistake("reversed comparison", "the = comes second", equals, equals, sign)
        if tokens[1].text == "=":
            if all(token.text != "=" for token in tokens[2:]):
                return tokens[0].text, Source(source.text[tokens[1].end :].strip())
            raise source.mistake("two values", "one --where fixes one name", tokens[1])
        match source.tree:
            case ast.Compare(left=ast.Name(), ops=[ast.Eq()]):
                value = Source(source.text[tokens[1].end :].strip())
                if value.names <= CONSTANTS.keys() and tokens[0].text not in CONSTANTS:
                    return tokens[0].text, value
    if len(tokens) > 2 and tokens[-2].text == "==" and tokens[-1].text not in CONSTANTS:
        match source.tree:
            case ast.Compare(ops=[ast.Eq()], comparators=[ast.Name(id=name)]):
                value = Source(source.text[: tokens[-2].start].strip())
                if value.names <= CONSTANTS.keys():
                    return name, value
    return "", None


def _at_label(source: Source, form: str | None, fixed: Mapping[str, Term], label: Term) -> Term:
    """The loss, or its slope, with a value in place of the label."""
    if form in (None, "gradient"):
        return Parser(source, {**fixed, "y": label}, "y").read_formula()

    def function(u: Term) -> Term:
        return Parser(source, {**fixed, "u": u}).read_formula()

    if form == "margin":
        return function((2 * label - 1) * var("z"))
    q = var("q")
    if form == "h-prime":
        return function(q) if label is NIL else function(q) * (q - label) / q
    if form == "f":  # f(|q - label|)
        if label is NIL:
            return function(q)
        return function(1 - q if label is ONE else call("abs", q - label))
    above, below = function(q - label), -function(label - q)  # the slope of that, on each side
    if label is NIL:
        return above
    if label is ONE:
        return below
    return call("where", compare(q, ">=", label), above, below)


def tests_label(source: Source) -> bool:
    """Whether the formula picks a branch by comparing y with a constant, as partial losses do."""
    return any(isinstance(node, ast.Compare) and names_in(node) == {"y"} for node in source.nodes)


def output_of(source: Source) -> str:
    """The name of the model's output in a loss, which has one output and the label."""
    names = source.names
    outputs = sorted(names & {"q", "z"})
    if "p" in names:
        problem = "p is the true posterior, which a loss cannot see; the model's output is q"
        raise source.mistake("posterior in a loss", problem, source.find("p"))
    if len(outputs) == 2:
        problem = "the loss has two outputs: use q (a probability) or z (a score), not both"
        raise source.mistake("two outputs", problem, source.find("z"))
    if "u" in names and not outputs and "y" not in names:
        problem = "the loss has no output q or z, and no label y"
        raise source.mistake("no form", problem, source.find("u"))
    if not outputs:
        raise source.mistake("missing role", "the loss has no output q or z", source.tree)
    if "y" not in names:
        raise source.mistake("missing role", "the loss has no label y", source.tree)
    if per_label := [name for name in names if name.endswith("_y")]:
        name = min(per_label)
        problem = f"{name} would be one number for every label"
        raise source.mistake("label subscript", problem, source.find(name), name)
    return outputs[0]


def _check_argument(source: Source, form: str | None) -> None:
    """The papers' forms are functions of u alone."""
    if roles := source.names & ROLES.keys():
        name = min(roles)
        problem = f"--form {form} takes a function of u alone"
        raise source.mistake("role in a form", problem, source.find(name), name)
    if form in ("f", "margin") and "u" not in source.names:
        raise source.mistake("no argument", f"--form {form} takes a function of u", source.tree)


def _refuse_reserved(
    source: Source, names: set[str], reserved: Mapping[str, str], why: str
) -> None:
    if taken := names & reserved.keys():
        name = min(taken)
        raise source.error(f"{name} is {reserved[name]}: {why}", source.find(name))


def text_in(spec: Spec, key: str) -> str:
    text = spec.get(key)
    if not isinstance(text, str):
        raise InputError(f"{key!r} must be a string")
    return text


def texts_in(spec: Spec, key: str) -> list[str]:
    texts = spec.get(key)
    if texts is None:
        return []
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        raise InputError(f"{key!r} must be a list of strings")
    return list(texts)


def option_in(spec: Spec, key: str, choices: tuple[str, ...]) -> str | None:
    value = spec.get(key)
    if value is None or (isinstance(value, str) and value in choices):
        return value
    raise InputError(f"{key!r} must be one of {', '.join(choices)}")
