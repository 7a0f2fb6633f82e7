"""Sixteen mistakes, and false alarms, of the kinds that people report. The numbers to match were
computed independently, by numerical minimisation."""

import numpy as np
import pytest
import sympy

import symloss

torch = pytest.importorskip("torch")
F = torch.nn.functional


def near(*numbers):
    return pytest.approx(numbers, abs=6e-4)


def shares(*scores):
    return tuple(float(1 / (1 + sympy.exp(-z))) for z in scores)


def bce(z, y, **options):
    return F.binary_cross_entropy_with_logits(z, y, reduction="none", **options)


def exported(*arguments, **options):
    namespace = {}
    exec(symloss.export(*arguments, **options), namespace)
    return namespace["to_probability"]


def test_01_a_class_weight_leaks_into_pt():
    def focal(z, y, w=4.0, gamma=2.0):
        ce = bce(z, y) * (1 + (w - 1) * y)
        return ((1 - torch.exp(-ce)) ** gamma * ce).mean()

    meant = "-w*y*(1-q)**gamma*log(q) - (1-y)*q**gamma*log(1-q)"
    result = symloss.compare(focal, meant, ["w=4", "gamma=2"], output="logit", at="0.2")
    assert (*shares(result.optima[0]), float(result.optima[1])) == near(0.602, 0.5)
    assert [float(sympy.sympify(p)) for p in result.to_dict()["thresholds"]] == near(0.110, 0.2)
    family = symloss.compare(focal, meant, ["w>0", "gamma>=0"], output="logit").to_dict()
    assert family["relation"] == "different"
    same = [case["with"] for case in family["coincide"] if case["relation"] == "identical"]
    assert same == [{"gamma": "0"}, {"w": "1"}]


def test_02_the_focal_factor_is_applied_after_the_mean():
    def focal(z, y):
        ce = F.binary_cross_entropy_with_logits(z, y)
        return (1 - torch.exp(-ce)) ** 2 * ce

    result = symloss.analyze(focal, output="logit")
    assert result.sigmoid_is_posterior.verdict == "proved"  # so it is cross entropy, and not focal
    assert "In small batches the optimum moves" in repr(result)


def test_03_one_alpha_for_both_classes():
    def focal(z, y, alpha=0.25):
        return alpha * (1 - torch.exp(-bce(z, y))) ** 2 * bce(z, y)

    plain = symloss.compare(focal, "focal", ["0 < alpha < 1", "gamma=2"], output="logit")
    assert (plain.relation, str(plain.factor)) == ("rescaled", "alpha")
    where = ["alpha=1/4", "gamma=2"]
    balanced = symloss.compare(focal, "alpha-focal", where, output="logit", at="1/2")
    assert (*shares(balanced.optima[0]), float(balanced.optima[1])) == near(0.5, 0.399)


def test_04_log_softmax_twice_is_harmless():
    def twice(z, y):
        return F.cross_entropy(F.log_softmax(z, dim=1), y)

    assert (
        symloss.compare(twice, F.cross_entropy, output="logit", classes=4).relation == "identical"
    )


@pytest.mark.parametrize(
    ("smoothed", "relation", "factor", "eps"),
    [
        ("-(1 - a - a/N)*log(q[y]) - a/N*sum(log(q))", "rescaled", "1 - a/4", "a/(1 - a/4)"),
        ("-(1 - a)*log(q[y]) - a/(N-1)*sum((1-y)*log(q))", "identical", "1", "4*a/3"),
    ],
)
def test_05_smoothing_conventions_differ_by_their_parameter(smoothed, relation, factor, eps):
    result = symloss.compare(smoothed, "label-smoothing", "0 < a < 1/2", classes=4)
    assert result.relation == relation
    assert sympy.sympify(factor).equals(result.factor or 1)
    assert sympy.sympify(eps).equals(result.matched["eps"])


def test_05_standard_smoothing_mixes_in_the_uniform_distribution():
    p, eps, count = sympy.symbols("p eps N")
    optimum = symloss.analyze("label-smoothing", classes="any").optimum
    assert optimum.equals((1 - eps) * p + eps / count)


def test_06_detector_scores_are_low():
    to_probability = exported("alpha-focal", ["alpha=0.25", "gamma=2"])
    assert tuple(to_probability([0.2, 0.3, 0.5, 0.7])) == near(0.068, 0.236, 0.750, 0.967)


def test_07_a_positive_weight_inflates_probabilities():
    analysis = symloss.analyze("weighted-cross-entropy")
    for found, expected in [
        (analysis.optimum, "w*p/(w*p + 1 - p)"),
        (analysis.posterior, "q/(q + w*(1 - q))"),
    ]:
        assert sympy.sympify(str(found)).equals(sympy.sympify(expected))
    shifted = symloss.compare("weighted-cross-entropy", "softplus((1-2*y)*(z - log(w)))", "w>0")
    assert shifted.relation == "same_optimum"


def test_08_softmax_twice_has_a_floor_and_learns_a_corner():
    lifted = symloss.from_code(
        lambda z, y: F.cross_entropy(z.softmax(1), y), output="logit", classes=4
    )
    assert symloss.compare(lifted, "logsumexp(q) - q[y]", classes=4).relation == "identical"
    floor = "log(exp(a) + exp(b) + exp(c) + exp(d)) - a >= log(1 + 3/E)"  # 0.7437
    assert symloss.prove(floor, ["a <= 1", "b >= 0", "c >= 0", "d >= 0"])
    result = symloss.compare(lifted, "cross-entropy", classes=4, at=[0.6, 0.25, 0.1, 0.05])
    assert result.relation == "different"
    assert tuple(map(float, sympy.sympify(result.to_dict()["optima"][0]))) == near(1, 0, 0, 0)


def test_09_class_weights_vanish_at_batch_size_1():
    loss = torch.nn.CrossEntropyLoss(weight=torch.tensor([1.0, 9.0]))
    result = symloss.analyze(loss, output="logit", classes=2)
    assert tuple(map(float, result.optimum_at([0.9, 0.1]))) == near(0.5, 0.5)
    assert "In small batches the optimum moves" in repr(result)


def test_10_gradients_are_nan_for_a_small_gamma():
    def plain(z, y):
        return (1 - torch.sigmoid((2 * y - 1) * z)) ** 0.5 * bce(z, y)

    def stable(z, y):
        return torch.exp(0.5 * F.logsigmoid((1 - 2 * y) * z)) * bce(z, y)

    first, second = (symloss.from_code(code, output="logit") for code in (plain, stable))
    (hazard,) = (h for h in first.hazards if h.label == 1)
    assert (hazard.kind, hazard.quantity) == ("nan", "gradient")
    assert 16.6 < hazard.output <= 16.7
    assert not second.hazards
    assert symloss.compare(first, second).relation == "identical"


def test_11_the_gradient_is_wrong_at_a_logit_of_zero():
    def by_hand(z, y):
        return z.clamp(min=0) - y * z + torch.log(1 + torch.exp(-z.abs()))

    lifted = symloss.from_code(by_hand, output="logit")
    found = {(h.label, h.output, h.actual, h.expected) for h in lifted.hazards}
    assert found == {(1, 0, 0, -0.5), (0, 0, 1, 0.5)}
    assert symloss.compare(lifted, "logistic").relation == "identical"
    assert not symloss.from_code(bce, output="logit").hazards


def test_12_clamps_kill_the_gradient_of_confident_mistakes():
    lifted = symloss.from_code(lambda z, y: F.binary_cross_entropy(z.sigmoid(), y), output="logit")
    assert lifted.mismatch.agrees_between == ("-27.63", "27.63")
    sigmoid = sympy.Lambda(sympy.Symbol("x"), 1 / (1 + sympy.exp(-sympy.Symbol("x"))))
    names = {"y": 1, "sigmoid": sigmoid, "max": sympy.Max, "where": lambda c, a, b: a if c else b}
    gradient = sympy.sympify(lifted.gradient[0], names)
    slopes = [float(gradient.subs("z", z)) for z in (-28, -50)]
    assert slopes == pytest.approx([-0.69, -1.9e-10], rel=0.02)


def test_13_a_detached_focal_weight_is_temperature_scaling():
    def focal(z, y, gamma=2.0, detach=True):
        weight = (1 - torch.exp(-bce(z, y))) ** gamma
        return (weight.detach() if detach else weight) * bce(z, y)

    analysis = symloss.analyze(focal, "gamma > 0", output="logit")
    assert "The gradient is NOT the derivative" in repr(analysis)
    scaled = symloss.compare(analysis.loss, "softplus((1-2*y)*(1 + gamma)*z)")
    assert scaled.relation == "same_optimum"
    attached = symloss.from_code(focal, output="logit", arguments={"detach": False})
    result = symloss.compare(focal, attached, output="logit", at="0.9")
    assert shares(*result.optima) == near(0.675, 0.694)


def test_14_the_gradient_has_the_wrong_sign():
    check = symloss.check_objective(lambda y_true, f: (2 * (y_true - f), 2 + 0 * f))
    assert (check.hessian, check.derivative, check.status) == ("wrong", "-2", "refuted")
    assert check.verdicts["descends"].verdict == "refuted"


def test_15_focal_derivatives_are_taken_in_the_wrong_variable():
    def slope(q):
        return 2 * (1 - q) * np.log(q) - (1 - q) ** 2 / q

    def on_the_raw_score(y_true, z):
        return np.where(y_true == 1, slope(z), -slope(1 - z)), np.ones_like(z)

    def repaired(y_true, z):
        sign = 2 * y_true - 1
        q = 1 / (1 + np.exp(-sign * z))
        hessian = q * (1 - q) ** 2 * (2 * (1 - 3 * q) * np.log(q) + 5 * (1 - q))
        return sign * q * (1 - q) * slope(q), hessian

    wrong = symloss.check_objective(on_the_raw_score, "gamma=2", loss="focal")
    assert wrong.status == "refuted"
    assert "evaluated on the raw score" in wrong.mistake
    right = symloss.check_objective(repaired, "gamma=2", loss="focal")
    assert right.verdicts["matches_loss"]
    assert (right.hessian, right.verdicts["positive"].verdict) == ("derivative", "refuted")
    label, low, high, least = right.not_positive[0]
    assert (label, low) == (1, -np.inf)
    assert (high, least) == near(-2.790, -0.047)


def test_16_the_factor_2_in_the_softmax_hessian_is_a_bound():
    def softmax(z, data, factor):
        q = np.exp(z) / np.exp(z).sum(axis=1, keepdims=True)
        return q - np.eye(z.shape[1])[data.get_label().astype(int)], factor * q * (1 - q)

    doubled = symloss.check_objective(softmax, classes=3, arguments={"factor": 2})
    assert (doubled.hessian, doubled.factor, doubled.status) == ("upper_bound", "2", "proved")
    assert doubled.verdicts["dominates"]
    assert doubled.verdicts["softmax_is_stationary"]
    plain = symloss.check_objective(softmax, classes=2, arguments={"factor": 1})
    assert plain.verdicts["dominates"].verdict == "refuted"
    assert plain.eigenvalue == pytest.approx(-0.25)
