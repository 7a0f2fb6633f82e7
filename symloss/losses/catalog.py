"""Well-known losses, with their conventional parameter names and ranges."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple


class Entry(NamedTuple):
    """A named loss. It holds no verdicts: those are proved from the formula each time."""

    name: str
    title: str
    formula: str
    where: tuple[str, ...] = ()
    form: str | None = None
    aliases: tuple[str, ...] = ()
    classes: str | None = None  # "any" for a loss of several classes
    regression: bool = False
    outputs: tuple[str, ...] = ()  # of a regression model that has several


_CE = "-y*log(q) - (1-y)*log(1-q)"
_HIT = "(y*q + (1-y)*(1-q))"  # the probability given to the true class
_MARGIN = "(2*y-1)*z"

_ENTRIES = (
    # Scoring rules
    Entry("mse", "Squared error (Brier score)", "(q-y)**2", aliases=("brier", "squared-error")),
    Entry("cross-entropy", "Cross entropy (log loss)", _CE, aliases=("ce", "bce", "log-loss")),
    Entry("spherical", "Spherical score", f"1 - {_HIT}/sqrt(q**2 + (1-q)**2)"),
    Entry(
        "pseudospherical",
        "Pseudospherical score",
        "1 - (y*q**(alpha-1) + (1-y)*(1-q)**(alpha-1))"
        "/(q**alpha + (1-q)**alpha)**((alpha-1)/alpha)",
        ("alpha>1",),
    ),
    Entry(
        "tsallis",
        "Tsallis (power) score",
        "1 + (alpha-1)*(q**alpha + (1-q)**alpha) - alpha*(y*q**(alpha-1) + (1-y)*(1-q)**(alpha-1))",
        ("alpha>1",),
    ),
    Entry("boosting", "Boosting loss", "y*sqrt((1-q)/q) + (1-y)*sqrt(q/(1-q))"),
    Entry("poisson", "Poisson deviance", "q - y*log(q)"),
    Entry("itakura-saito", "Itakura-Saito loss", "log(q) + y/q"),
    Entry("r-family", "Hampshire and Pearlmutter's family", "u**r*(1-u)**(r-1)", form="f-prime"),
    # Distances
    Entry("mae", "Absolute error", "abs(q-y)", aliases=("l1",)),
    Entry("minkowski", "Minkowski-R error", "abs(q-y)**R", ("R>1",), aliases=("minkowski-r",)),
    Entry(
        "huber",
        "Huber loss",
        "where(abs(q-y) <= delta, (q-y)**2/2, delta*(abs(q-y) - delta/2))",
        ("delta>0",),
    ),
    Entry("log-cosh", "Log-cosh loss", "log(cosh(q-y))"),
    Entry("dice", "Smoothed Dice loss of one example", "1 - (2*y*q + s)/(y + q + s)", ("s>0",)),
    # Variations on cross entropy
    Entry(
        "weighted-cross-entropy",
        "Cross entropy with a positive-class weight",
        "-w*y*log(q) - (1-y)*log(1-q)",
        ("w>0",),
        aliases=("weighted-bce",),
    ),
    Entry(
        "label-smoothing",
        "Cross entropy with label smoothing",
        "-(y*(1-eps) + eps/2)*log(q) - (1 - y*(1-eps) - eps/2)*log(1-q)",
        ("0<=eps<1",),
    ),
    Entry("focal", "Focal loss", "-y*(1-q)**gamma*log(q) - (1-y)*q**gamma*log(1-q)", ("gamma>=0",)),
    Entry(
        "alpha-focal",
        "Class-balanced focal loss",
        "-alpha*y*(1-q)**gamma*log(q) - (1-alpha)*(1-y)*q**gamma*log(1-q)",
        ("gamma>=0", "0<alpha<1"),
    ),
    Entry(
        "asymmetric",
        "Asymmetric focal loss, without a margin",
        "-y*(1-q)**gamma_pos*log(q) - (1-y)*q**gamma_neg*log(1-q)",
        ("gamma_pos>=0", "gamma_neg>=0"),
        aliases=("asl",),
    ),
    Entry("poly1", "Poly-1 loss", f"{_CE} + eps*(1 - {_HIT})", ("eps>=-1",)),
    Entry(
        "generalized-cross-entropy",
        "Generalized cross entropy (its paper's q is a here)",
        f"(1 - {_HIT}**a)/a",
        ("0<a<=1",),
        aliases=("gce",),
    ),
    Entry(
        "confidence-penalty",
        "Cross entropy with a confidence penalty",
        f"{_CE} + beta*(q*log(q) + (1-q)*log(1-q))",
        ("beta>=0",),
    ),
    # Losses of a score
    Entry("logistic", "Logistic loss", f"softplus(-{_MARGIN})", aliases=("bce-with-logits",)),
    Entry(
        "sigmoid-focal",
        "Focal loss of a logit",
        "y*sigmoid(-z)**gamma*softplus(-z) + (1-y)*sigmoid(z)**gamma*softplus(z)",
        ("gamma>=0",),
    ),
    Entry(
        "logit-adjusted",
        "Logit-adjusted logistic loss",
        "softplus(-(2*y-1)*(z + tau*logit(prior)))",
        ("tau>=0", "0<prior<1"),
    ),
    Entry("exponential", "Exponential loss", f"exp(-{_MARGIN})", aliases=("adaboost",)),
    Entry("hinge", "Hinge loss", f"max(0, 1 - {_MARGIN})"),
    Entry("squared-hinge", "Squared hinge loss", f"max(0, 1 - {_MARGIN})**2"),
    Entry(
        "modified-huber",
        "Modified Huber loss",
        f"where({_MARGIN} >= -1, max(0, 1 - {_MARGIN})**2, -4*{_MARGIN})",
    ),
    Entry("least-squares", "Least squares on the margin", f"(1 - {_MARGIN})**2"),
    Entry("perceptron", "Perceptron loss", f"max(0, -{_MARGIN})"),
    Entry("ramp", "Ramp loss", f"min(1, max(0, 1 - {_MARGIN}))"),
    Entry("sigmoid-loss", "Sigmoid loss", f"sigmoid(-{_MARGIN})"),
    Entry("savage", "Savage loss", f"1/(1 + exp(2*{_MARGIN}))**2"),
    Entry("tangent", "Tangent loss", f"(2*atan({_MARGIN}) - 1)**2"),
    Entry("probit", "Probit loss", f"-log((1 + erf({_MARGIN}/sqrt(2)))/2)"),
    Entry("unhinged", "Unhinged loss", f"1 - {_MARGIN}"),
    # Preferences: u is the preferred item's score less the other's
    Entry("dpo", "Direct preference optimisation", "softplus(-beta*u)", ("beta>0",), "margin"),
    Entry("ipo", "Identity preference optimisation", "(u - 1/(2*tau))**2", ("tau>0",), "margin"),
    Entry(
        "slic",
        "Hinge loss of sequence likelihood calibration",
        "max(0, delta - u)",
        ("delta>0",),
        "margin",
    ),
    Entry(
        "conservative-dpo",
        "DPO with label smoothing",
        "(1-eps)*softplus(-beta*u) + eps*softplus(beta*u)",
        ("beta>0", "0<=eps<1/2"),
        "margin",
        ("cdpo",),
    ),
    Entry(
        "robust-dpo",
        "DPO, corrected for labels that are flipped with chance eps",
        "((1-eps)*softplus(-beta*u) - eps*softplus(beta*u))/(1 - 2*eps)",
        ("beta>0", "0<=eps<1/2"),
        "margin",
        ("rdpo",),
    ),
    Entry(
        "ranknet", "RankNet's pairwise logistic loss", "softplus(-sigma*u)", ("sigma>0",), "margin"
    ),
)


def _several(name: str, title: str, formula: str, *where: str, aliases: str = "") -> Entry:
    return Entry(name, title, formula, where, aliases=tuple(aliases.split()), classes="any")


_SMOOTHED = "(y*(1-eps) + eps/N)"

# With a number of classes, these stand in for the binary entries of the same names.
_SEVERAL = (
    _several(
        "cross-entropy",
        "Categorical cross entropy (maximum mutual information)",
        "-sum(y*log(q))",
        aliases="categorical-cross-entropy mmi ce log-loss",
    ),
    _several("mse", "Brier score", "sum((q-y)**2)", aliases="brier squared-error"),
    _several("spherical", "Spherical score", "1 - sum(y*q)/sqrt(sum(q**2))"),
    _several(
        "pseudospherical",
        "Pseudospherical score",
        "1 - q[y]**(alpha-1)/sum(q**alpha)**((alpha-1)/alpha)",
        "alpha>1",
    ),
    _several(
        "tsallis",
        "Tsallis (power) score",
        "1 + (alpha-1)*sum(q**alpha) - alpha*q[y]**(alpha-1)",
        "alpha>1",
    ),
    _several(
        "ranked-probability",
        "Ranked probability score, for a given number of ordered classes",
        "sum(cumsum(q-y)**2)",
        aliases="rps",
    ),
    _several("mae", "Absolute error", "sum(abs(q-y))", aliases="l1"),
    _several("dice", "Soft Dice loss of one example", "1 - 2*q[y]/(1 + sum(q**2))"),
    _several(
        "weighted-cross-entropy", "Cross entropy with class weights", "-w[y]*log(q[y])", "w>0"
    ),
    _several(
        "label-smoothing",
        "Cross entropy with label smoothing",
        f"-sum({_SMOOTHED}*log(q))",
        "0<=eps<1",
    ),
    _several("focal", "Focal loss", "-(1-q[y])**gamma*log(q[y])", "gamma>=0"),
    _several(
        "alpha-focal",
        "Focal loss with class weights",
        "-alpha[y]*(1-q[y])**gamma*log(q[y])",
        "gamma>=0",
        "alpha>0",
    ),
    _several("poly1", "Poly-1 loss", "-log(q[y]) + eps*(1 - q[y])", "eps>=-1"),
    _several(
        "generalized-cross-entropy",
        "Generalized cross entropy (its paper's q is a here)",
        "(1 - q[y]**a)/a",
        "0<a<=1",
        aliases="gce",
    ),
    _several(
        "confidence-penalty",
        "Cross entropy with a confidence penalty",
        "-log(q[y]) + beta*sum(q*log(q))",
        "beta>=0",
    ),
    _several("softmax-cross-entropy", "Cross entropy of logits", "-sum(y*log_softmax(z))"),
    _several(
        "softmax-label-smoothing",
        "Cross entropy of logits, with label smoothing",
        f"-sum({_SMOOTHED}*log_softmax(z))",
        "0<=eps<1",
    ),
    _several(
        "softmax-focal",
        "Focal loss of logits",
        "-(1 - softmax(z)[y])**gamma*log_softmax(z)[y]",
        "gamma>=0",
    ),
    _several(
        "logit-adjusted",
        "Logit-adjusted cross entropy",
        "-log_softmax(z + tau*log(prior[i]))[y]",
        "tau>=0",
        "prior>0",
    ),
    _several("one-vs-all", "Logistic loss for each class", "sum(softplus(z) - y*z)"),
    _several("crammer-singer", "Crammer and Singer's hinge loss", "max(1 - y + z) - z[y]"),
    _several(
        "weston-watkins",
        "Weston and Watkins's hinge loss",
        "sum((1-y)*max(0, 1 + z - z[y]))",
        aliases="multi-margin",
    ),
)


def _real(
    name: str, title: str, formula: str, *where: str, aliases: str = "", outputs: str = ""
) -> Entry:
    names = tuple(aliases.split())
    return Entry(
        name, title, formula, where, aliases=names, regression=True, outputs=tuple(outputs.split())
    )


# With --regression, these stand in for the binary entries of the same names.
_REGRESSION = (
    _real("mse", "Squared error", "(z-y)**2", aliases="squared-error l2"),
    _real("mae", "Absolute error", "abs(z-y)", aliases="absolute-error l1"),
    _real("minkowski", "Minkowski-R error", "abs(z-y)**R", "R>=1", aliases="minkowski-r"),
    _real(
        "pinball", "Pinball loss", "max(tau*(y-z), (tau-1)*(y-z))", "0<tau<1", aliases="quantile"
    ),
    _real("expectile", "Asymmetric squared error", "where(y > z, tau, 1-tau)*(z-y)**2", "0<tau<1"),
    _real("linex", "Linear-exponential loss", "exp(a*(y-z)) - a*(y-z) - 1", "a>0"),
    # Robust losses
    _real(
        "huber",
        "Huber loss",
        "where(abs(z-y) <= delta, (z-y)**2/2, delta*(abs(z-y) - delta/2))",
        "delta>0",
    ),
    _real(
        "smooth-l1",
        "Smooth L1 loss",
        "where(abs(z-y) < beta, (z-y)**2/(2*beta), abs(z-y) - beta/2)",
        "beta>0",
    ),
    _real(
        "pseudo-huber", "Pseudo-Huber loss", "delta**2*(sqrt(1 + ((z-y)/delta)**2) - 1)", "delta>0"
    ),
    _real("log-cosh", "Log-cosh loss", "log(cosh(z-y))"),
    _real("fair", "Fair loss", "c*abs(z-y) - c**2*log(1 + abs(z-y)/c)", "c>0"),
    _real("cauchy", "Cauchy loss", "log(1 + ((z-y)/c)**2)", "c>0", aliases="lorentzian"),
    _real("tukey", "Tukey's biweight", "1 - max(0, 1 - ((z-y)/c)**2)**3", "c>0"),
    _real(
        "epsilon-insensitive",
        "Loss of support vector regression",
        "max(0, abs(z-y) - eps)",
        "eps>=0",
    ),
    # Relative errors
    _real("mape", "Absolute percentage error", "abs(z-y)/y", "y>0"),
    _real("smape", "Symmetric absolute percentage error", "2*abs(z-y)/(z+y)", "y>0", "z>0"),
    _real("mspe", "Squared percentage error", "((z-y)/y)**2", "y>0"),
    _real("msle", "Squared logarithmic error", "(log(1+z) - log(1+y))**2", "y>=0", "z>-1"),
    # Likelihoods
    _real("poisson", "Poisson loss of a rate", "z - y*log(z)", "y>=0", "z>0"),
    _real("poisson-log", "Poisson loss of a log rate", "exp(z) - y*z", "y>=0"),
    _real("gamma", "Gamma loss (QLIKE)", "y/z + log(z)", "y>0", "z>0", aliases="qlike"),
    _real(
        "tweedie",
        "Tweedie loss of a log mean",
        "exp((2-rho)*z)/(2-rho) - y*exp((1-rho)*z)/(1-rho)",
        "y>=0",
        "1<rho<2",
    ),
    # Several outputs
    _real(
        "gaussian",
        "Gaussian likelihood, with a learned variance",
        "log(variance)/2 + (y-mean)**2/(2*variance)",
        "variance>0",
        aliases="gaussian-nll",
        outputs="mean variance",
    ),
    _real(
        "laplace",
        "Laplace likelihood, with a learned scale",
        "log(scale) + abs(y-location)/scale",
        "scale>0",
        aliases="laplace-nll",
        outputs="location scale",
    ),
    _real(
        "interval-score",
        "Interval score",
        "upper - lower + 2/alpha*(max(0, lower-y) + max(0, y-upper))",
        "0<alpha<1",
        aliases="winkler",
        outputs="lower upper",
    ),
)

CATALOG: Mapping[str, Entry] = MappingProxyType({entry.name: entry for entry in _ENTRIES})
CLASS_CATALOG: Mapping[str, Entry] = MappingProxyType({entry.name: entry for entry in _SEVERAL})
REGRESSION_CATALOG: Mapping[str, Entry] = MappingProxyType({x.name: x for x in _REGRESSION})


def _by_name(entries: tuple[Entry, ...]) -> dict[str, Entry]:
    return {name: entry for entry in entries for name in (entry.name, *entry.aliases)}


NAMES = _by_name(_REGRESSION) | _by_name(_SEVERAL) | _by_name(_ENTRIES)
_NAMES_FOR_CLASSES = NAMES | _by_name(_SEVERAL)
_NAMES_FOR_REGRESSION = NAMES | _by_name(_REGRESSION)


def look_up(name: str, *, several: bool = False, regression: bool = False) -> Entry | None:
    """The entry with this name or alias, in any case, with ``_`` or a space for ``-``.

    A name that several tasks share is the binary loss, unless another task is asked for.

    >>> look_up("Focal Loss").name
    'focal'
    """
    names = NAMES
    if several:
        names = _NAMES_FOR_CLASSES
    elif regression:
        names = _NAMES_FOR_REGRESSION
    key = "-".join(name.lower().replace("_", " ").split())
    return names.get(key) or names.get(key.removesuffix("-loss"))
