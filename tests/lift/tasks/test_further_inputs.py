"""Masks, sample weights, teachers, other labels, and code for one shape."""

import numpy as np
import pytest

import symloss
from symloss import from_code
from symloss.kernel.errors import InputError
from symloss.lift.errors import LiftError
from symloss.losses.problem import Ambiguous

torch = pytest.importorskip("torch")
F = torch.nn.functional
LOGISTIC = "where(y == 1, softplus(-z), softplus(z))"


def bce(z, y):
    return F.binary_cross_entropy_with_logits(z, y, reduction="none")


def says(lifted, words):
    return any(words in sentence for sentence in lifted.sentences())


def test_a_masked_mean_is_proper_for_any_mask_that_ignores_the_label():
    def masked(logits, y, mask):
        return (F.cross_entropy(logits, y, reduction="none") * mask).sum() / mask.sum()

    lifted = from_code(masked, output="logit", classes=5)
    assert says(lifted, "does not depend on the label")
    assert says(lifted, "the label -100 is ignored")
    assert symloss.analyze(lifted).proper


@pytest.mark.parametrize(
    "code",
    [
        lambda z, padding_mask, y: bce(z, y)[~padding_mask].mean(),
        lambda z, y, weights: (bce(z, y) * weights).sum() / weights.sum(),
        lambda z, y, mask, w: (bce(z, y) * w * mask.float()).mean(),
    ],
)
def test_masks_and_weights_are_switched_off(code):
    assert from_code(code, output="logit").value == LOGISTIC


def test_sample_weights_in_numpy_regression():
    def weighted(y_true, y_pred, sample_weight):
        return np.average((y_true - y_pred) ** 2, weights=sample_weight)

    assert from_code(weighted, regression=True).value == "(y - z)**2"


def test_a_mask_is_the_label_if_nothing_else_is():
    assert from_code(lambda logits, mask: bce(logits, mask), output="logit").value == LOGISTIC


@pytest.mark.parametrize(
    "code",
    [
        lambda z, y, weight: (bce(z, y) * (1 + (weight - 1) * y)).mean(),
        lambda z, y, mask: (bce(z, y) * mask + z**2).mean(),
    ],
)
def test_a_name_alone_does_not_make_a_weight(code):
    with pytest.raises(Ambiguous, match="--per-example"):
        from_code(code, output="logit")


@pytest.mark.parametrize("classes", [3, 10])
def test_a_weight_that_may_be_one_for_each_class_is_asked_about(classes):
    def by_class(logits, target, weight):
        return F.cross_entropy(logits, target, weight=weight)

    def either(logits, hot, weight):
        return -(weight * hot * logits.log_softmax(1)).sum(1).mean()

    for code in (by_class, either):
        with pytest.raises(Ambiguous, match="--arg weight="):
            from_code(code, output="logit", classes=classes)


def test_a_weight_that_fits_only_the_examples_is_not_asked_about():
    def by_example(logits, target, weight):
        return (F.cross_entropy(logits, target, reduction="none") * weight).mean()

    assert from_code(by_example, output="logit", classes=3).value == "logsumexp(z) - z[y]"


def test_any_other_input_is_a_parameter_unless_it_couples_the_batch():
    def poisson(z, y, offset):
        return np.mean(np.exp(z + offset) - y * z)

    lifted = from_code(poisson, regression=True, per_example="offset")
    assert lifted.loss.parameters == ("offset",)
    with pytest.raises(LiftError, match="couples the examples of a batch through offset"):
        from_code(
            lambda z, y, offset: poisson(z, y, offset - offset.mean()),
            regression=True,
            per_example="offset",
        )


def soft_loss(student, teacher, temperature=4):
    shares = F.softmax(teacher / temperature, 1)
    return F.kl_div(F.log_softmax(student / temperature, 1), shares, reduction="batchmean")


def test_a_teacher_alone_stands_in_for_the_labels():
    lifted = from_code(soft_loss, output="logit", classes=10)
    assert lifted.value == "logsumexp(z/4) - z[y]/4"
    assert says(lifted, "p stands for softmax(teacher/4)")


def test_a_teacher_is_read_as_scores_or_as_probabilities_by_what_the_code_does():
    options = {"output": "logit", "classes": 3, "multilabel": True}
    scores = from_code(lambda student, teacher: bce(student, teacher.sigmoid()), **options)
    shares = from_code(lambda student, teacher: bce(student, teacher), **options)
    assert scores.value == shares.value == LOGISTIC
    assert says(scores, "sigmoid(teacher)")
    assert not says(shares, "sigmoid(teacher)")


def test_a_teacher_that_is_matched_score_by_score_is_no_label():
    def matched(student, teacher):
        return (student.softmax(1) - teacher.softmax(1)).abs().mean()

    with pytest.raises(LiftError, match="no cross entropy or divergence"):
        from_code(matched, output="logit", classes=3)


@pytest.mark.parametrize("classes", [2, 10])
def test_a_teacher_beside_labels_is_a_parameter_for_each_class(classes):
    def distil(logits, labels, teacher):
        return F.cross_entropy(logits, labels) + soft_loss(logits, teacher)

    lifted = from_code(distil, output="logit", classes=classes)
    assert lifted.problem.shapes == (f"(B, {classes})", "(B,)")
    assert says(lifted, "tells nothing more about the label")
    assert not symloss.analyze(lifted).proper


def test_code_that_differs_on_images_is_read_in_the_shape_that_is_named():
    def mixed(logits, labels):
        return F.cross_entropy(logits, labels) + logits.square().sum() / len(logits)

    with pytest.raises(LiftError, match="--shape B,3"):
        from_code(mixed, output="logit", classes=3)
    assert from_code(mixed, output="logit", classes=3, shapes="B,C").problem.shapes[0] == "(B, 3)"


def test_a_binary_teacher_pulls_the_optimum_as_autograd_says():
    def distil(logits, labels, teacher_probs):
        return (bce(logits, labels) + 3 * bce(logits, teacher_probs)).mean()

    formula = symloss.analyze(distil, output="logit").optimum
    point = {"p": 0.25, "teacher_probs": 0.75}
    best = float(formula.subs({x: point[x.name] for x in formula.free_symbols}))
    score = torch.tensor(best, requires_grad=True)
    distil(score.expand(4), torch.eye(4)[0], torch.full((4,), 0.75)).backward()
    assert abs(score.grad) < 1e-6


def test_soft_labels_are_covered_only_if_every_one_mixes_the_losses():
    assert says(from_code(bce, output="logit"), "p may be its mean")
    rounded = from_code(lambda z, y: bce(z, torch.where(y > 0.9, 1, y)), output="logit")
    assert says(rounded, "Not covered by the verdicts: a soft label")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"per_example": "nothing"}, "arguments: z, y"),
        ({"per_example": "y", "target_arg": "y"}, "further inputs"),
        ({"shapes": "B;C"}, "B,C,H,W"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        from_code(bce, output="logit", **options)
