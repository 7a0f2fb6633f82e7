"""Random losses, many of them within a hair of proper, with each theorem checked by the oracle."""

import re
from fractions import Fraction
from typing import NamedTuple

from symloss.kernel import certificate
from symloss.kernel.binary.properties import PROPERTIES
from symloss.kernel.binary.statement import LossStatement
from symloss.search.binary.study import BinaryStudy
from symloss.search.budget import Budget
from tests.fuzz import minimisers, oracle
from tests.fuzz.formulas import NUMBERS, formula, tiny
from tests.fuzz.oracle import Unclear, Undefined, Wrong, exact
from tests.fuzz.risks import HALF, MARGIN, POSTERIORS, TIE, Risk

SECONDS = 0.3  # for each question

# Error functions f(u), with their derivatives. K is a positive number or a parameter.
ERRORS = [
    ("u**2", "2*u"),
    ("u", "1"),
    ("-log(1 - u)", "1/(1 - u)"),
    ("u**(1 + K)", "(1 + K)*u**K"),
    ("sqrt(u)", "1/(2*sqrt(u))"),
    ("exp(K*u)", "K*exp(K*u)"),
    ("u/(1 - u)", "1/(1 - u)**2"),
    ("-u**2*log(1 - u)", "u**2/(1 - u) - 2*u*log(1 - u)"),
    ("K*u - log(1 - u)", "K + 1/(1 - u)"),
    ("(1 - (1 - u)**K)/K", "(1 - u)**(K - 1)"),
    ("3*u**2 - 2*u**3", "6*u*(1 - u)"),
    ("max(u - 1/3, 0)**2", "2*max(u - 1/3, 0)"),
    ("min(u, 2/3)**2", "where(u < 2/3, 2*u, 0)"),
    ("where(u < 1/2, u**2, u - 1/4)", "min(2*u, 1)"),
]
# Losses of the margin u.
MARGINS = """
    softplus(-K*u); exp(-K*u); max(0, K - u); max(0, 1 - u)**2; (K - u)**2; sigmoid(-u);
    sigmoid(-u)**2; min(1, max(0, 1 - u)); where(u > 0, 0, 1); where(u >= 0, 0, 1); abs(K - u);
    sqrt(1 + u**2) - u; max(0, -u); where(u < -1, -4*u, max(0, 1 - u)**2); 1 - erf(u); -u;
    (2*atan(u) - 1)**2; min(softplus(-u), K); where(u < 1, 2 - u, 0); exp(-u) + K*u**2
"""
_SETTINGS = [Fraction(text) for text in ("1", "2", "1/2", "1/5", "3", "7/5")]


class Case(NamedTuple):
    spec: dict
    values: str  # the same loss in y and the output, for the oracle
    output: str


def put(text, **parts):
    return re.sub(r"\b\w\b", lambda n: f"({parts[n[0]]})" if n[0] in parts else n[0], text)


def generate(rng):
    constant = "k" if rng.random() < 0.25 else rng.choice(NUMBERS[:6])
    kind = rng.choices(["error", "slope", "margin", "link", "any"], [5, 1, 4, 1, 2])[0]
    output = "z" if kind in ("margin", "link") or (kind == "any" and rng.random() < 0.4) else "q"
    error, slope = (put(text, K=constant) for text in rng.choice(ERRORS))
    if kind == "margin":
        margin = put(rng.choice(MARGINS.split(";")).strip(), K=constant)
        one, zero = put(margin, u="z"), put(margin, u="-z")
    elif kind == "any":
        safe = ["exp", "abs", "atan", "sigmoid", *["log", "sqrt"] * (output == "q")]
        one, zero = (formula(rng, [output], rng.randint(1, 2), safe) for _ in "10")
    else:
        x = "q" if output == "q" else "sigmoid(z)"
        one, zero = put(error, u=f"1 - {x}"), put(error, u=x)
    if kind != "slope":
        size, x = rng.choice([tiny(rng), constant, "1/10"]), output
        bump = rng.choice([x, f"{x}**2", f"abs({x} - 1/3)", f"where({x} > 1/2, 1, 0)", "1"])
        one = rng.choice(
            [one, one, f"(1 + {size})*({one})", f"{one} {rng.choice('+-')} {size}*{bump}"]
        )
    values = f"y*({one}) + (1 - y)*({zero})"
    spec = {"loss": slope, "form": "f-prime"} if kind == "slope" else {"loss": values}
    return Case(spec | {"where": ["k > 0"] * ("k" in spec["loss"])}, values, output)


def theorems(case):
    """What the search finds, each with a deadline of its own."""
    statement = LossStatement(case.spec)

    def study():
        return BinaryStudy(statement, Budget(SECONDS))

    if study().undefined_point() is not None:
        return statement, []
    found = []
    for name in (name for name, outputs in PROPERTIES.items() if case.output in outputs):
        found.append(study().verdict(name))
        if case.spec["where"] and getattr(found[-1], "finding", {}).get("counterexample"):
            found.append(study().region(name))
    found += [study().closed_form(), study().posterior(), study().threshold()]
    found += minimisers.theorems(statement, found)
    return statement, [*found, *([] if case.spec["where"] else [study().optimum_at("3/10")])]


def _number(text, **point):
    return None if text.endswith("oo") else exact(oracle.value(text, **point), 110)


def _refutes(risk, name, witness, reliable):
    """True or False if the oracle can tell whether the counterexample is one, and else None.

    Its minimisers are ``reliable`` if the loss is continuous, and has a value all over the grid.
    """
    p, x = witness.get("p"), witness.get(risk.output)
    if name == "convex":
        points = [witness[key] for key in ("left", "middle", "right")]
        gap = risk.above_chord(witness["y"], *points)
    elif name == "symmetric":
        gap = risk.skew(x) - 2 * TIE
    elif name == "noise_tolerant":
        gap = risk.at(HALF, x) - risk.at(HALF, witness[f"{risk.output}_other"])
    elif name in ("proper", "strictly_proper", "sigmoid_is_posterior"):
        gap = risk.at(p, risk.report(p)) - risk.at(p, x) + (name != "proper") * 2 * TIE
    elif risk.fails(name, sorted(v for key, v in witness.items() if key.startswith("p"))):
        return True
    elif name == "calibrated" and reliable:
        side = oracle.sign(p - Fraction(1, 2))
        return False if risk.best(p, side)[0] < risk.best(p, -side)[0] - MARGIN else None
    elif name == "rank_preserving" and "p_low" in witness and x is not None and reliable:
        low, high = (risk.minimisers(witness[key]) for key in ("p_low", "p_high"))
        return False if max(low) < min(high) - Fraction(1, 1000) else None
    else:
        return None
    return gap > 0 if abs(gap) > TIE else None


def _agrees(risk, finding):
    """Whether a finding is seen to hold at one setting, or None."""
    setting = risk.setting
    if minimisers.KEYS & finding.keys():
        return minimisers.agrees(risk, finding)
    match finding:
        case {"posterior": _, "when": when} if not oracle.holds(when, setting):
            return None
        case {"property": name, "holds_iff": region} if not oracle.holds(region, setting):
            return risk.fails(name) or None
        case {"property": name}:
            return not risk.fails(name)
        case {"optimum": text}:
            found = [(p, _number(text, p=p, **setting)) for p in POSTERIORS]
            return not any(risk.beaten(p, x) for p, x in found if risk.grid[0] < x < risk.grid[-1])
        case {"at": text, "between": ends}:
            p, (low, high) = Fraction(text), map(_number, ends)
            if low is None or high is None:
                return None
            return low - 1e-6 < risk.best(p)[1] < high + 1e-6 or not risk.beaten(p, low)
        case {"posterior": text, "on": ends}:
            low, high = (min(max(_number(end, **setting), 0), 1) for end in ends)
            among = [low + (high - low) * p for p in POSTERIORS[1:-1] if low < high]
            found = [(p, _number(text, **{risk.output: risk.best(p)[1]}, **setting)) for p in among]
            return all(abs(p - back) < 1e-4 for p, back in found)
    threshold = _number(finding["threshold"], **setting)
    sides = [(threshold + (end - threshold) / 20, side) for end, side in ((0, -1), (1, 1))]
    return all(risk.best(p, side)[0] <= risk.best(p, -side)[0] + MARGIN for p, side in sides)


def check(case, finding, risks):
    """Whether the oracle could check a finding. Raises Wrong if it disagrees."""
    try:
        if "counterexample" in finding:
            if "where" in case.values and "(" in finding["counterexample"].get("p", ""):
                return False  # a rounded posterior may put the truthful output across a jump
            witness = {key: _number(text) for key, text in finding["counterexample"].items()}
            setting = {"k": witness.pop("k")} if "k" in witness else {}
            risk = Risk(case.values, case.output, setting) if setting else risks[0]
            reliable = "where" not in case.values and risk.sees_everywhere()
            seen = [_refutes(risk, finding["property"], witness, reliable)]
        else:
            seen = [_agrees(risk, finding) for risk in risks]
    except (Unclear, Undefined):
        return False
    if False in seen:
        raise Wrong(f"{case.spec}: {finding}")
    return True in seen


def oracles(case, rng):
    settings = [{"k": k} for k in rng.sample(_SETTINGS, 2)] if case.spec["where"] else [{}]
    return [Risk(case.values, case.output, setting) for setting in settings]


def run(rng):
    case = generate(rng)
    statement, outcomes = theorems(case)
    found = [outcome for outcome in outcomes if isinstance(outcome, certificate.Theorem)]
    if not found:
        return ["losses without a theorem"]
    risks, verified = oracles(case, rng), certificate.verify(certificate.write(statement, found))
    checked = [check(case, theorem.finding, risks) for theorem in verified]
    labels = ["theorems agreed" if ok else "theorems beyond the oracle" for ok in checked]
    return labels + ["questions unknown"] * (len(outcomes) - len(found))
