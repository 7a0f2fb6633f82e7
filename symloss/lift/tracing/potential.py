"""Finds the loss that has a given gradient in several outputs, as after a detached focal weight."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from symloss.algebra.worker import Job, WorkerFailed
from symloss.kernel.terms import NIL, ONE, Term, add, all_of, between, call, mul, substitute, var
from symloss.lift.calling.subject import Path, Subject
from symloss.lift.tracing import building as al
from symloss.numeric import bigfloat
from symloss.search.compare.prover import simplified

_SECONDS = 10  # for one integral
_SHARE = var("q")


def antiderivative(slope: Term) -> Term:
    """In the share q. It runs in SymPy's process."""
    import sympy

    from symloss.algebra.bridge import from_sympy, to_sympy

    integral = sympy.integrate(sympy.expand(to_sympy(slope)), sympy.Symbol("q"))
    return from_sympy(integral.subs(sympy.log(sympy.Symbol("q") - 1), to_sympy(al.log(1 - _SHARE))))


def _slope_in_share(subject: Subject, label: int, gradient: Term, domain: Term) -> Term | None:
    """The slope in the true class's probability, while the other classes share the rest equally."""
    others = (1 - _SHARE) / (sum(subject.counts) - 1)
    shares = {name: _SHARE if k == label else others for k, name in enumerate(subject.names)}
    if subject.output == "z":
        shares = {name: call("log", share) for name, share in shares.items()}
        gradient = gradient / (_SHARE * (1 - _SHARE))
    else:
        shares = dict(zip(shares, map(mul, subject.counts, shares.values()), strict=True))
    return simplified(substitute(gradient, shares), all_of(domain, between(NIL, _SHARE, ONE)))


def potentials(
    subject: Subject, paths: Mapping[int, Path], domain: Term, points: Sequence[bigfloat.Point]
) -> dict[int, Term] | None:
    """For each label, a function of the true class's probability that has the code's gradient.

    It is tested at the points, as the lift is. None if no such function is found.
    """
    outputs = [var(name) for name in subject.names]
    if subject.output == "z":
        weights = [call("exp", z) for z in outputs]
        outputs = [weight / add(*map(mul, subject.counts, weights)) for weight in weights]
    integrals: dict[Term, Term] = {}
    found = {}
    for label, path in paths.items():
        gradient = path.gradient or ()
        slope = _slope_in_share(subject, label, gradient[label], domain)
        if slope is None:
            return None
        if slope not in integrals:
            try:
                with Job(f"{__name__}:antiderivative", slope) as job:
                    integrals[slope] = job.result(_SECONDS)
            except WorkerFailed:
                return None
        found[label] = loss = substitute(integrals[slope], {"q": outputs[label]})
        for point in points:
            for name, entry in zip(subject.names, gradient, strict=True):
                pair = bigfloat.slope(loss, point, name), bigfloat.value(entry, point)
                if not abs(pair[0] - pair[1]) <= 1e-9 * abs(pair[1]) + 1e-100:
                    return None
    return found
