"""The variables of a batch's loss: how many examples have each label, and sums over those."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from symloss.kernel.terms import NIL, Term, var
from symloss.lift.tracing import building as al

SIZE = var("#n")  # the number of examples
LOGSUMEXP = var("logsumexp(z)")
_INDEX = re.compile(r"\[(\d+)\]")


class NotOfMeans(Exception):
    """The code is not a smooth function of means over its batch. The text completes "it ..."."""


def count(label: int) -> Term:
    """The number of examples with the label."""
    return var(f"#{label}")


def is_of_batch(term: Term) -> bool:
    """Whether it mentions a count or a sum."""
    return any(name[0] in "#$" for name in term.names)


def follows_outputs(term: Term) -> bool:
    """Whether it mentions a sum, and so moves with the model's outputs."""
    return any(name[0] == "$" for name in term.names)


def has_outputs(term: Term) -> bool:
    """Whether it mentions the outputs of one example."""
    return any(name.partition("[")[0] in ("q", "z", LOGSUMEXP.data) for name in term.names)


def classes_in(term: Term) -> set[int]:
    """The classes whose entries it mentions, as q[2] does."""
    return {int(index) for name in term.names for index in _INDEX.findall(name)}


def factors(term: Term, exponent: int = 1) -> dict[Term, int]:
    """The whole power of each factor of a product or quotient. A number is a factor too."""
    if term.op == "ipow":
        return factors(term.args[0], exponent * term.data)
    if term.op not in ("mul", "div"):
        return {term: exponent}
    found: dict[Term, int] = {}
    for place, arg in enumerate(term.args):
        is_below = term.op == "div" and place == 1
        for factor, power in factors(arg, -exponent if is_below else exponent).items():
            found[factor] = found.get(factor, 0) + power
    return {factor: power for factor, power in found.items() if power}


def is_linear(term: Term) -> bool:
    """Whether it is a linear function of the counts and the sums."""
    for part in al.parts(term):
        varying = [(x.op, power) for x, power in factors(part).items() if is_of_batch(x)]
        if varying not in ([], [("var", 1)]):
            return False
    return True


def product(powers: Iterable[tuple[Term, int]]) -> Term:
    return al.mul(*(al.power(factor, power) for factor, power in powers))


def rebuilt(term: Term, args: Sequence[Term]) -> Term:
    """The same operation on other arguments, tidied."""
    places = tuple(var(f"?{k}") for k in range(len(args)))
    return al.replace(Term(term.op, places, term.data), dict(zip(places, args, strict=True)))


@dataclass
class Sums:
    """Names each sum of one summand over the examples with one label.

    A summand is in one example's outputs. There q is the probability, also for code that takes
    logits: it then stands for sigmoid(z) or softmax(z).
    """

    labels: int
    terms: dict[str, tuple[int, Term]] = field(default_factory=dict)
    _names: dict[tuple[int, Term], str] = field(default_factory=dict)

    def of(self, label: int, summand: Term) -> Term:
        name = self._names.setdefault((label, summand), f"${len(self._names)}")
        self.terms[name] = label, summand
        return var(name)

    def for_label(self, linear: Term, label: int) -> Term:
        """What one example with the label adds to a linear form in the counts and the sums."""
        shares = {count(k): al.number(int(k == label)) for k in range(self.labels)}
        for name in linear.names & self.terms.keys():
            own, summand = self.terms[name]
            shares[var(name)] = summand if own == label else NIL
        return al.replace(linear, shares)
