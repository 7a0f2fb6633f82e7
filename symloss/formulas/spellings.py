"""How each of the kernel's functions is written and computed outside the kernel.

Nothing here is trusted. The libraries are passed in, since importing them is slow.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import methodcaller
from typing import Any

from flint import arb

from symloss.kernel.functions import FUNCTIONS, POLYGAMMAS

InLibrary = Callable[[Any, Any], Any]  # takes the library's module, and then the argument


@dataclass(frozen=True)
class Spelling:
    """One function in each language. In a template, ``{}`` stands for the argument."""

    key: str  # in FUNCTIONS, of the function that results show
    text: str  # a template in the formula language
    latex: str  # what stands before the bracket
    sympy: InLibrary
    mpmath: InLibrary  # complex, infinite or NaN outside the domain
    arb: Callable[[Any], Any]  # NaN outside the domain
    floats: InLibrary | None  # on NumPy arrays; with None, Arb computes each element
    numpy: str  # this and the next two are templates for exported code
    torch: str
    jax: str
    ufuncs: tuple[str, ...] = ()  # other names that NumPy and SciPy give it
    # A Python function that exported code calls, where a library has none. {0} is the module.
    source: str | None = None


def _named(name: str) -> InLibrary:
    return lambda library, x: getattr(library, name)(x)


def _spelling(key: str, **differences: Any) -> Spelling:
    """A function that has the same name everywhere, but for the differences."""
    usual = Spelling(
        key=key,
        text=f"{key}({{}})",
        latex=rf"\operatorname{{{key}}}",
        sympy=_named(key),
        mpmath=_named(key),
        arb=methodcaller(key),
        floats=_named(key),
        numpy=f"np.{key}({{}})",
        torch=f"torch.{key}({{}})",
        jax=f"jnp.{key}({{}})",
    )
    return replace(usual, **differences)


def _arc(key: str, **differences: Any) -> Spelling:
    """NumPy writes arcsin for asin."""
    name = f"arc{key[1:]}"
    return _spelling(
        key,
        floats=_named(name),
        numpy=f"np.{name}({{}})",
        jax=f"jnp.{name}({{}})",
        ufuncs=(name,),
        **differences,
    )


def _polygamma(n: int) -> Spelling:
    key = POLYGAMMAS[n]
    enclose = FUNCTIONS[key].enclose
    assert enclose is not None
    call = f"polygamma({n}, {{}})" if n else "digamma({})"
    return _spelling(
        key,
        text=f"{key}({{}})" if n < 2 else call,
        latex=rf"\psi^{{({n})}}",
        sympy=lambda sympy, x: sympy.polygamma(n, x),
        mpmath=lambda mp, x: mp.psi(n, x) if x > 0 else mp.nan,
        arb=lambda x: enclose(x) if x > 0 else arb.nan(),
        floats=None,
        numpy=f"scipy.special.{call}",
        torch=f"torch.{call}",
        jax=f"jax.scipy.special.{call}",
        ufuncs=() if n else ("psi",),
    )


def _mpmath_softplus(mp: Any, x: Any) -> Any:
    return mp.log(1 + mp.exp(x)) if x > -20 else mp.log1p(mp.exp(x))


_LAMBERTW_SOURCE = '''\
def lambertw(x):
    """Lambert's W: a first guess, and then Newton's method on w*exp(w) = x."""
    root = {0}.sqrt(2 + 5.43656365691809 * {0}.clip(x, None, 0))
    log = {0}.log1p(x)
    near_branch = -1 + root - root**2 / 3 + 11 / 72 * root**3
    w = guess = {0}.where(x < -0.25, near_branch, log * (1 - {0}.log1p(log) / (2 + log)))
    for _ in range(5):
        w = (w * w + x * {0}.exp(-w)) / (1 + w)
    return {0}.where({0}.isinf(x), x, {0}.where(root < 1e-3, guess, w))'''

_ALL = [
    *(
        _spelling(key, latex=f"\\{key}")
        for key in ("exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh")
    ),
    *(_arc(key, latex=f"\\arc{key[1:]}") for key in ("asin", "acos", "atan")),
    _arc("asinh"),
    _arc("atanh"),
    _spelling("sqrt"),
    _spelling(
        "abs",
        sympy=_named("Abs"),
        mpmath=lambda mp, x: abs(x),
        arb=abs,
        ufuncs=("absolute", "fabs"),
    ),
    _spelling(
        "sigmoid",
        latex=r"\sigma",
        sympy=lambda sympy, x: 1 / (1 + sympy.exp(-x)),
        arb=lambda x: 1 / (1 + (-x).exp()),
        floats=lambda np, x: 1 / (1 + np.exp(-x)),
        numpy="np.exp(-np.logaddexp(0, -({})))",
        jax="jax.nn.sigmoid({})",
        ufuncs=("expit",),
    ),
    _spelling(
        "softplus",
        sympy=lambda sympy, x: sympy.log(1 + sympy.exp(x)),
        mpmath=_mpmath_softplus,
        arb=lambda x: x.exp().log1p(),
        floats=lambda np, x: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))),
        numpy="np.logaddexp(0, {})",
        torch="-torch.nn.functional.logsigmoid(-({}))",
        jax="jax.nn.softplus({})",
    ),
    _spelling(
        "logit",
        sympy=lambda sympy, x: sympy.log(x / (1 - x)),
        mpmath=lambda mp, x: mp.log(x / (1 - x)),
        arb=lambda x: (x / (1 - x)).log(),
        floats=lambda np, x: np.log(x) - np.log1p(-x),
        numpy="scipy.special.logit({})",
        jax="jax.scipy.special.logit({})",
    ),
    _spelling(
        "erf",
        floats=lambda np, x: np.vectorize(math.erf, otypes=[float])(x),
        numpy="np.vectorize(math.erf, otypes=[float])({})",
        jax="jax.scipy.special.erf({})",
    ),
    _spelling(
        "lambertw",
        latex=r"\operatorname{W}_{0}",
        sympy=_named("LambertW"),
        floats=None,
        numpy="lambertw({})",
        torch="lambertw({})",
        jax="lambertw({})",
        source=_LAMBERTW_SOURCE,
    ),
    _spelling(
        "lgamma",
        latex=r"\log\Gamma",
        sympy=_named("loggamma"),
        mpmath=lambda mp, x: mp.loggamma(x) if x > 0 else mp.nan,
        floats=None,
        numpy="scipy.special.gammaln({})",
        jax="jax.scipy.special.gammaln({})",
        ufuncs=("gammaln", "loggamma"),
    ),
    *map(_polygamma, range(len(POLYGAMMAS))),
]
SPELLINGS = {spelling.key: spelling for spelling in _ALL}
SPELLINGS["lambertw_interior"] = SPELLINGS["lambertw"]
