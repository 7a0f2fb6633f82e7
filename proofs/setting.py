"""The notation and the hypotheses that several proofs share.

q is an output, p a posterior and y a label. There are N classes i and M prototypes x, the papers'
name for the values that the input can take.
"""

from symloss import Theory

RISK = "risk(q, p) = p*f(1 - q) + (1 - p)*f(q)"
ANY_F = Theory("f(u)", RISK)
SQUARED = Theory("f(u) = u**2", RISK)
LOG = Theory("f(u) = -log(1 - u)", RISK)

INSIDE = ["0 < p < 1", "0 < q < 1"]
DIFFERENTIABLE = "forall(u, 0 < u < 1, defined(f'(u)))"
CONTINUOUS = "forall(u, 0 <= u <= 1, continuous(f(u)))"
RISING = "forall(u, 0 < u < 1, f'(u) > 0)"
INCREASING = "forall(u, v, 0 <= u < v <= 1, f(u) < f(v))"
CONDITION_13 = "forall(u, 0 < u < 1, (1 - u)*f'(u) == u*f'(1 - u))"
REASONABLE = ANY_F.extend(given=[RISING, CONDITION_13])

_SQUARE = "0 < q < 1 and 0 < p < 1"
PROPER = f"forall(q, p, {_SQUARE}, risk(q, p) >= risk(p, p))"
STRICTLY_PROPER = f"forall(q, p, {_SQUARE} and q != p, risk(q, p) > risk(p, p))"

MIX = "D*p + D0*(1 - p)"
CROSS_ENTROPY = "-y*log(q) - (1 - y)*log(1 - q)"


def each(claim):
    """The claim at every prototype x and class i."""
    return f"forall(x, i, index(x, M) and index(i, N), {claim})"


def by_class(claim):
    return f"forall(i, index(i, N), {claim})"


def from_strict_increase(f, ends="<"):
    """Steps to risk(q, p) > risk(p, p), when f increases strictly but f' may vanish.

    From the midpoint of p and q to q, the risk changes by at least a fixed share of f's change.
    """
    square = f"0 {ends} q {ends} 1 and 0 {ends} p {ends} 1"
    gain = f"risk(q, p) - risk(m, p) >= (m - p)/m*({f}(q) - {f}(m))"
    return [
        f"forall(u, 0 < u < 1, {f}'(u) >= 0)",
        f"forall(q, p, {square}, risk(q, p) >= risk(p, p))",
        f"forall(q, m, p, 0 {ends} p < m < q {ends} 1, {gain})",
        f"forall(q, m, p, 0 {ends} q < m < p {ends} 1, {gain})",
        f"forall(q, p, {square} and q > p, risk(q, p) > risk((p + q)/2, p))",
        f"forall(q, p, {square} and q < p, risk(q, p) > risk((p + q)/2, p))",
        f"forall(q, p, {square} and q > p, risk(q, p) > risk(p, p))",
        f"forall(q, p, {square} and q < p, risk(q, p) > risk(p, p))",
    ]
