"""Code of many classes is one vector formula, with its constants, or it is refused."""

from pathlib import Path

import numpy as np
import pytest
import sympy

import symloss
from symloss import LiftError, from_code

torch = pytest.importorskip("torch")
F = torch.nn.functional
LOSSES = Path(__file__).parents[2] / "faults" / "losses.py"
CROSS_ENTROPY = "logsumexp(z) - z[y]"


def lift(code, classes, **options):
    return from_code(code, classes=classes, **{"output": "logit", **options})


def entries(lifted):
    (condition,) = lifted.where
    return [float(sympy.Rational(x)) for x in condition.removeprefix("w=[")[:-1].split(",")]


def each_example(z, y):
    return F.cross_entropy(z, y, reduction="none")


def test_smoothing_at_a_thousand_classes():
    analysis = symloss.analyze(f"{LOSSES}:smoothed", output="logit", classes=1000)
    assert analysis.optimum.equals(sympy.sympify("9*p/10 + 1/10000"))
    assert (analysis.problem.classes, analysis.proper.verdict) == (1000, "refuted")


def test_renormalised_and_clamped_is_proper_except_where_the_clamp_acts():
    lifted = lift(f"{LOSSES}:renormalised_and_clamped", 10, output="probability")
    assert lifted.value == "-log(min(max(q[y]/sum(q), 1/10000000), 9999999/10000000))"
    analysis = symloss.analyze(lifted)
    assert analysis.proper.verdict == "refuted"
    p = [0.55, *[0.05] * 9]
    assert list(map(float, analysis.optimum_at(p))) == pytest.approx(p)


def test_a_vocabulary_with_a_padding_token():
    lifted = lift(torch.nn.CrossEntropyLoss(ignore_index=1234, label_smoothing=0.1), 8191)
    assert lifted.value == "w[y]*(logsumexp(z) - sum(z)/81910 - 9*z[y]/10)"
    assert entries(lifted) == [float(k != 1234) for k in range(8191)]
    assert "of the 8191 labels" in repr(lifted)


def test_priors_inside_the_softmax():
    prior = torch.linspace(1, 30, 30) / 465
    lifted = lift(lambda z, y: F.cross_entropy(z + prior.log(), y), 30)
    assert lifted.value == "logsumexp(w + z) - w[y] - z[y]"
    assert entries(lifted) == pytest.approx(prior.log().tolist())


def test_weights_that_numpy_picks_unseen_are_measured():
    weights = np.arange(1, 25) / 2

    def loss(q, y):
        return -np.mean(weights[y] * np.log(q[np.arange(len(y)), y]))

    lifted = lift(loss, 24, output="probability")
    assert (lifted.value, entries(lifted)) == ("-w[y]*log(q[y])", weights.tolist())


def test_jax_with_weights_and_one_hot_rows():
    jax = pytest.importorskip("jax")
    weights = np.linspace(1, 3, 41, dtype=np.float32)

    def loss(z, y):
        return -(weights * jax.nn.one_hot(y, 41) * jax.nn.log_softmax(z)).sum(-1)

    lifted = lift(loss, 41)
    assert lifted.value == "-w[y]*(z[y] - logsumexp(z))"
    assert entries(lifted) == pytest.approx(weights)


def test_one_class_with_its_own_weight():
    lifted = lift(lambda z, y: (torch.where(y == 17, 0.25, 1.0) * each_example(z, y)).mean(), 60)
    assert lifted.value == f"w[y]*({CROSS_ENTROPY})"
    assert entries(lifted) == [0.25 if k == 17 else 1 for k in range(60)]


def test_a_weighted_mean_learns_the_weighted_posterior():
    weights, counts = torch.arange(1.0, 31), torch.arange(30) % 4 + 1
    loss = torch.nn.CrossEntropyLoss(weight=weights, label_smoothing=0.1)
    analysis = symloss.analyze(loss, output="logit", classes=30)
    assert analysis.problem.large_batch is not None
    best = analysis.optimum_at([f"{count}/{counts.sum()}" for count in counts])
    z = torch.tensor([float(share) for share in best]).log().requires_grad_()
    labels = torch.arange(30).repeat_interleave(counts)
    loss(z.expand(len(labels), 30), labels).backward()
    assert z.grad.abs().max() < 1e-6


@pytest.mark.parametrize("most", [None, 100])
def test_weights_that_depend_on_the_batch_are_no_class_weights(most):
    def balanced(z, y):
        return (each_example(z, y) / torch.bincount(y)[y]).sum()

    def capped(z, y):
        weights = (y + 1.0) * (torch.arange(len(y)) < most)
        return (weights * each_example(z, y)).sum() / weights.sum()

    if most is None:
        assert "f[i]" in lift(balanced, 30).value
    else:
        with pytest.raises(symloss.BatchCoupled, match="no effective loss"):
            lift(capped, 30)


def test_a_margin_for_each_class_under_a_large_scale():
    margins = torch.linspace(0.1, 0.5, 50)
    lifted = lift(lambda z, y: F.cross_entropy(30 * (z - margins * F.one_hot(y, 50)), y), 50)
    assert "exp(30*z[y] - 30*w[y])" in lifted.value
    assert entries(lifted) == pytest.approx(margins.tolist())


def test_a_few_classes_have_a_gradient_for_each_output():
    gradient = lift(F.cross_entropy, 5).gradient
    assert len(gradient) == 5
    entry = symloss.Loss(gradient[2], classes=5)
    assert symloss.compare(entry, symloss.Loss("softmax(z)[2] - y[2]", classes=5)).relation == (
        "identical"
    )


def test_ranks_are_not_taken_for_classes():
    def conditional(logits, rank):
        logits, rank = logits.movedim(1, -1).flatten(0, -2), rank.flatten()
        steps = torch.arange(logits.shape[1])
        reached, passed = rank[:, None] >= steps, (rank[:, None] > steps).to(logits)
        each = F.binary_cross_entropy_with_logits(logits, passed, reduction="none")
        return (each * reached).sum() / reached.sum()

    with pytest.raises(symloss.InputError, match="uses its label as a number"):
        symloss.analyze(conditional, output="logit", classes=3)


def test_the_largest_rival():
    def crammer_singer(z, y):
        hot = F.one_hot(y, 25)
        return ((z + 1 - hot).amax(1) - (z * hot).sum(1)).mean()

    assert lift(crammer_singer, 25).value == "max(where(y == 1, z[y], z + 1)) - z[y]"


SPECIAL = {
    "one label has another loss": lambda z, y: each_example(z, y) ** (1 + (y == 23).float()),
    "one label is capped far out": lambda z, y: torch.where(
        y == 31, each_example(z, y).clamp(max=50), each_example(z, y)
    ),
    "a bias for each class inside a sum": lambda z, y: F.binary_cross_entropy_with_logits(
        z + torch.linspace(-3, 0, 40), F.one_hot(y, 40).to(z)
    ),
    "one output has a penalty": lambda z, y: each_example(z, y) + z[:, 3] ** 2,
    "one output is clamped far out": lambda z, y: each_example(
        torch.cat([z[:, :1].clamp(max=30), z[:, 1:]], 1), y
    ),
    "neighbours are tied": lambda z, y: each_example(z, y) + (z[:, 1] - z[:, 0]) ** 2,
    "the distance between classes counts": lambda z, y: (
        z.softmax(1) * (torch.arange(z.shape[1]) - y[:, None]).abs()
    ).sum(1),
    "a running sum": lambda z, y: each_example(z.cumsum(1), y),
}


@pytest.mark.parametrize("name", SPECIAL)
def test_code_that_tells_classes_apart_is_not_taken_for_symmetric(name):
    with pytest.raises(LiftError, match="not one formula for all of its 40 classes"):
        lift(SPECIAL[name], 40)


def test_a_few_classes_that_differ_are_numbered():
    assert "z[3]**2" in lift(SPECIAL["one output has a penalty"], 4).value


def test_the_exported_map_undoes_focal_loss_and_class_weights():
    """A linear model on one-hot inputs is trained on labels drawn from known posteriors."""
    classes, inputs, generator = 100, 4, torch.Generator().manual_seed(0)
    weights = torch.linspace(0.2, 5, classes)

    def focal(logits, target):
        entropy = each_example(logits, target)
        return weights[target] * (1 - torch.exp(-entropy)) ** 2 * entropy

    truth = (2.5 * torch.randn(inputs, classes, generator=generator)).softmax(1)
    drawn = torch.multinomial(truth, 200_000, replacement=True, generator=generator)
    counts = torch.stack([labels.bincount(minlength=classes) for labels in drawn]).ravel()
    features = torch.eye(inputs).repeat_interleave(classes, 0)
    labels = torch.arange(classes).repeat(inputs)
    model = torch.nn.Linear(inputs, classes, bias=False)
    torch.nn.init.zeros_(model.weight)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.1)
    for _ in range(600):
        optimiser.zero_grad()
        ((counts * focal(model(features), labels)).sum() / counts.sum()).backward()
        optimiser.step()

    exported = {}
    exec(symloss.export(lift(focal, classes), to="torch"), exported)
    logits = model(torch.eye(inputs)).detach()

    def distance(shares):
        return float((shares - truth).abs().sum(1).max() / 2)

    assert distance(logits.softmax(1)) > 0.15
    assert distance(exported["to_probability"](logits)) < 0.015
