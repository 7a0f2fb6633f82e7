"""Section 3.2, and its forms for the squared error (3.5) and for cross entropy (3.6).

X is the space of inputs, with the density rho. joint1 and joint0 are the joint densities of x with
class i and with the other classes. test_3_2_limit.py ties these integrals to the training error.
"""

import pytest

from symloss import Theory
from symloss.testing import assert_proved, assert_refuted, assert_unproved

from ..setting import ANY_F, LOG, PROPER, REASONABLE, SQUARED, by_class, each

claim = pytest.mark.claim
DENSITIES = (
    "rho(x)",
    "p(x, i)",
    "q(x, i)",
    "joint1(x, i) = p(x, i)*rho(x)",
    "joint0(x, i) = (1 - p(x, i))*rho(x)",
    "ones(i) = integral(x, X, f(1 - q(x, i))*joint1(x, i))",
    "zeros(i) = integral(x, X, f(q(x, i))*joint0(x, i))",
    "epsilon(i) = integral(x, X, risk(q(x, i), p(x, i))*rho(x))",
    "floor(i) = integral(x, X, risk(p(x, i), p(x, i))*rho(x))",
)
RANGES = "forall(x, i, rho(x) >= 0 and 0 < p(x, i) < 1 and 0 < q(x, i) < 1)"
FINITE = by_class("defined(ones(i)) and defined(zeros(i)) and defined(floor(i))")
SIXTEEN = by_class("epsilon(i) == ones(i) + zeros(i)")
ONE_POINT = {"X": 1, "N": 1, "rho(x)": 1, "p(x, i)": "1/2", "q(x, i)": "1/2"}
TWO_POINTS = {
    "X": 2,
    "N": 2,
    "rho(x)": ["3/4", "1/4"],
    "p(x, i)": [["2/3", "1/3"], ["1/4", "3/4"]],
    "q(x, i)": [["2/3", "1/3"], ["1/4", "3/4"]],
}


def over_inputs(losses):
    return losses.extend(*DENSITIES, given=[RANGES, FINITE], example=TWO_POINTS)


@claim("HP-15", corrected=True)
def test_the_evidence_weights_each_likelihood_by_its_prior():
    bayes = Theory(
        "p(i)",
        "prior(i)",
        "likelihood(i)",
        given=["sum(i, N, p(i)) == 1", by_class("p(i)*P == prior(i)*likelihood(i)")],
    )
    at = {"N": 2, "P": 1, "p(i)": "1/2", "prior(i)": "1/2", "likelihood(i)": 1}
    assert_refuted(bayes.refute("P == sum(i, N, likelihood(i))", at=at))
    step = "P*sum(i, N, p(i)) == sum(i, N, prior(i)*likelihood(i))"
    assert_proved(bayes.prove("P == sum(i, N, prior(i)*likelihood(i))", steps=step, example=at))
    assert_unproved(bayes.prove("P == sum(i, N, likelihood(i))", steps=step))


@claim("HP-18")
def test_the_limit_with_joint_probabilities_class_means_or_joint_densities():
    theory = ANY_F.extend(
        "P(x)",
        "p(x, i)",
        "q(x, i)",
        "prior(i) = sum(x, M, P(x)*p(x, i))",
        "ones(i) = sum(x, M, P(x)*p(x, i)*f(1 - q(x, i)))",
        "zeros(i) = sum(x, M, P(x)*(1 - p(x, i))*f(q(x, i)))",
        "mean1(i) = sum(x, M, P(x)*p(x, i)/prior(i)*f(1 - q(x, i)))",
        "mean0(i) = sum(x, M, P(x)*(1 - p(x, i))/(1 - prior(i))*f(q(x, i)))",
        given=by_class("0 < prior(i) < 1"),
    )
    nine = "sum(i, N, sum(x, M, P(x)*risk(q(x, i), p(x, i))))"
    joint = f"{nine} == sum(i, N, ones(i) + zeros(i))"
    means = f"{nine} == sum(i, N, prior(i)*mean1(i) + (1 - prior(i))*mean0(i))"
    assert_proved(theory.prove(f"{joint} and {means}"))
    assert_unproved(theory.prove(f"{nine} == sum(i, N, mean1(i) + mean0(i))"))

    densities = ANY_F.extend(
        "q(x)",
        "rho1(x)",
        "joint1(x)",
        given=["forall(x, joint1(x) == prior*rho1(x))", "defined(integral(x, X, f(q(x))*rho1(x)))"],
    )
    last = "integral(x, X, f(q(x))*joint1(x)) == prior*integral(x, X, f(q(x))*rho1(x))"
    assert_proved(densities.prove(last))


# F1 and F0 are the distribution functions of x in the class and outside it.
DISTRIBUTIONS = Theory(
    "F1(x)",
    "F0(x)",
    "p(x)",
    "joint(x) = prior*F1(x)",
    "other(x) = (1 - prior)*F0(x)",
    "F(x) = joint(x) + other(x)",
    "printed(x) = p(x)*F(x)",
    given=["defined(F1'(x)) and defined(F0'(x))", "F'(x) > 0", "p(x) == prior*F1'(x)/F'(x)"],
    example={"F1(x)": "x**2", "F0(x)": "2*x - x**2", "p(x)": "x", "prior": "1/2", "x": "1/2"},
)


@claim("HP-19")
def test_the_joint_density_is_the_posterior_times_the_density():
    """The paper's middle step needs a constant posterior, as in a prototype's region."""
    assert_proved(DISTRIBUTIONS.prove("joint'(x) == p(x)*F'(x)"))
    assert_proved(DISTRIBUTIONS.prove("printed'(x) == joint'(x)", "p'(x) == 0"))
    at = {"F1(x)": "x**2", "F0(x)": "2*x - x**2", "p(x)": "x", "prior": "1/2", "x": "1/2"}
    assert_refuted(DISTRIBUTIONS.refute("printed'(x) == joint'(x)", at=at))


@claim("HP-20")
def test_the_joint_density_of_the_other_classes():
    assert_proved(DISTRIBUTIONS.prove("other'(x) == (1 - p(x))*F'(x)"))
    assert_unproved(DISTRIBUTIONS.prove("other'(x) == (1 - prior)*F'(x)"))


@claim("HP-31")
def test_the_expansion_multiplies_by_the_posterior_and_the_density():
    """Our copy has plus signs where the products belong."""
    theory = over_inputs(SQUARED)
    square = "(q(x, i)**2 - 2*q(x, i) + 1)"
    scanned = (
        f"epsilon(i) == integral(x, X, {square} + p(x, i)*rho(x))"
        " + integral(x, X, q(x, i)**2*(1 - p(x, i)) + rho(x))"
    )
    assert_refuted(theory.refute(scanned, "index(i, N)", at={**ONE_POINT, "i": 1}))
    meant = scanned.replace(" + p(x, i)*rho", "*p(x, i)*rho").replace(" + rho", "*rho")
    assert_proved(theory.prove(by_class(meant), steps=SIXTEEN))
    assert_unproved(theory.prove(by_class(meant.replace("- 2*", "+ 2*")), steps=SIXTEEN))


@claim("HP-32")
def test_the_squared_error_is_a_distance_plus_a_constant():
    """By HP-21, this epsilon is the limit of the training error."""
    theory = SQUARED.extend(
        *DENSITIES,
        "prior(i) = integral(x, X, joint1(x, i))",
        "distance(i) = integral(x, X, (q(x, i) - p(x, i))**2*rho(x))",
        "moment(i) = integral(x, X, p(x, i)**2*rho(x))",
        given=by_class("defined(prior(i)) and defined(distance(i)) and defined(moment(i))"),
    )
    term = "distance(i) - moment(i) + prior(i)"
    step = by_class(f"epsilon(i) == {term}")
    assert_proved(theory.prove(f"sum(i, N, epsilon(i)) == sum(i, N, {term})", steps=step))
    assert_unproved(theory.prove(step.replace("- moment", "+ moment")))


@claim("HP-weight")
@pytest.mark.parametrize(
    ("losses", "error"),
    [
        (SQUARED, "error(q, p) = (q - p)**2"),
        (LOG, "error(q, p) = p*log(p/q) + (1 - p)*log((1 - p)/(1 - q))"),
    ],
    ids=["squared error", "cross entropy"],
)
def test_the_density_weights_the_error_at_each_input(losses, error):
    theory = over_inputs(losses).extend(error)
    weighted = by_class("integral(x, X, error(q(x, i), p(x, i))*rho(x)) == epsilon(i) - floor(i)")
    assert_proved(theory.prove(weighted, steps=SIXTEEN))
    assert_unproved(theory.prove(weighted.replace("))*rho(x))", ")))"), steps=SIXTEEN))


def losses_for(generic, squared, log, **status):
    """The three times that the paper makes one remark, each with a witness for f."""
    rows = [(REASONABLE, {"f(u)": "u**2/2"}, generic), (SQUARED, {}, squared), (LOG, {}, log)]
    cases = [pytest.param(t, f, marks=claim(row, **status), id=row) for t, f, row in rows]
    return pytest.mark.parametrize(("losses", "f"), cases)


@losses_for("HP-21-min", "HP-32-min", "HP-40-min", corrected=True)
def test_each_epsilon_is_least_with_free_outputs(losses, f):
    # Two outputs that are tied together do best at 1/2, and the first alone at 3/4.
    best_in_sum = "forall(r, 0 < r < 1, risk(a, p) + risk(a, 1 - p) <= risk(r, p) + risk(r, 1 - p))"
    at = {**f, "a": "1/2", "b": "3/4", "p": "3/4"}
    assert_refuted(losses.refute("risk(a, p) <= risk(b, p)", best_in_sum, at=at))

    # Free outputs can be the posteriors, so those that minimise the sum do no worse.
    theory = over_inputs(losses)
    least = by_class("epsilon(i) >= floor(i)")
    attained = by_class("epsilon(i) <= floor(i)")
    minimal = "sum(i, N, epsilon(i)) <= sum(i, N, floor(i))"
    share = by_class("sum(j, N, epsilon(j)) - sum(j, N, floor(j)) >= epsilon(i) - floor(i)")
    steps = [PROPER, SIXTEEN, least, share]
    assert_proved(theory.prove(f"{least} and {attained}", minimal, steps=steps))
    assert_unproved(theory.prove(attained, steps=SIXTEEN))


@losses_for("HP-21-zero", "HP-26-zero", "HP-35-zero")
def test_epsilon_is_zero_only_if_the_model_gives_the_posteriors(losses, f):
    """So capacity is necessary, as the paper says. But the labels must be deterministic too."""
    # The log loss is infinite at the ends, unless the label is certain and the output equals it.
    below = "<" if losses is LOG else "<="
    outputs = f"0 {below} u {below} 1"
    theory = losses.extend(
        "P(x)",
        "p(x, i)",
        "q(x, i)",
        "cost(x, i) = P(x)*risk(q(x, i), p(x, i))",
        "epsilon(i) = sum(x, M, cost(x, i))",
        given=[
            each(f"P(x) > 0 and 0 <= p(x, i) <= 1 and 0 {below} q(x, i) {below} 1"),
            "index(a, M)",
            "index(k, N)",
        ],
    )
    if f:  # by (2), unless the loss at the target is negative
        signs = ["forall(u, 0 <= u <= 1, f(u) >= 0)", "forall(u, 0 < u <= 1, f(u) > 0)"]
        theory = theory.extend(given=signs)
    ranges = f"{outputs} and 0 <= r <= 1"
    steps = [
        f"forall(u, {outputs}, f(u) >= 0)",
        f"forall(u, r, {ranges}, risk(u, r) >= 0)",
        "risk(q(a, k), p(a, k)) > 0",
        each("cost(x, i) >= 0"),
        by_class("epsilon(i) >= 0"),
        "epsilon(k) >= cost(a, k)",
        "sum(i, N, epsilon(i)) >= epsilon(k)",
    ]
    # These two cases leave only q = p = 0 and q = p = 1.
    for case in (["q(a, k) > 0", "p(a, k) < 1"], ["q(a, k) < 1", "p(a, k) > 0"]):
        assert_proved(theory.prove("sum(i, N, epsilon(i)) > 0", case, steps=steps))
    # Twin: that capacity is sufficient.
    at = {**f, "M": 1, "N": 2, "a": 1, "k": 1, "P(x)": 1, "p(x, i)": "1/2", "q(x, i)": "1/2"}
    assert_refuted(theory.refute("sum(i, N, epsilon(i)) == 0", each("q(x, i) == p(x, i)"), at=at))
