"""Exported maps stay inside (0, 1), find the classes' axis, and take what the loss takes."""

import ast
from functools import cache

import numpy as np
import pytest

import symloss
from symloss import Loss
from symloss.losses.problem import Problem

DIALECTS = pytest.mark.parametrize("to", ["numpy", "torch", "jax"])
SMOOTHED = "-sum((y*(1-eps) + eps/N)*log_softmax(z))"
LOSSES = {
    "smoothed": Loss(SMOOTHED, "eps=0.2", classes=3),
    "smoothed, any N": Loss(SMOOTHED, "eps=0.2", classes="any"),
    "weighted": Loss("weighted-cross-entropy", "w=[1, 2, 7]", classes=3),
    "independent": Loss("weighted-bce", "w=4", classes=3, independent=True),
    "binary smoothed": Loss("label-smoothing", "eps=0.2"),
    "binary score": Loss("exponential"),
    "binary focal": Loss("focal", "gamma=2"),
}


@cache
def exported(name, to="numpy"):
    return compiled(symloss.export(LOSSES[name], to=to))


def compiled(source):
    namespace = {}
    exec(source, namespace)
    return namespace["to_probability"]


def library(to):
    return pytest.importorskip({"jax": "jax.numpy"}.get(to, to))


def mapped(name, to, outputs, **options):
    array = library(to).asarray(np.asarray(outputs, dtype=np.float32))
    return np.asarray(exported(name, to)(array, **options))


def softmax(z, axis=-1):
    return np.exp(z - np.logaddexp.reduce(z, axis, keepdims=True))


def scores(*shape):
    return np.random.default_rng(0).normal(size=shape) / 4


@pytest.mark.parametrize(
    ("to", "dtype"),
    [
        *(("numpy", dtype) for dtype in ("float16", "float32", "float64", "int64")),
        *(("torch", dtype) for dtype in ("float16", "bfloat16", "float32", "float64")),
        *(("jax", dtype) for dtype in ("float16", "bfloat16", "float32")),
    ],
)
@pytest.mark.parametrize("name", LOSSES)
def test_results_are_strictly_inside(name, to, dtype):
    xp, loss = library(to), LOSSES[name]
    rows = [[1, 0, 0], [0, 0, 1]] if loss.output == "q" else [[9e3, 0, -9e3], [0, 0, 40]]
    found = exported(name, to)(xp.asarray(rows, dtype=getattr(xp, dtype)))
    assert bool(xp.isfinite(xp.log(found) + xp.log(1 - found)).all())
    if loss.classes and not loss.independent:
        assert np.asarray(found).sum(-1) == pytest.approx(1, abs=3e-7)


def test_a_large_vocabulary_still_adds_up_to_one():
    row = np.zeros(50_000, dtype=np.float32)
    row[0] = 30
    found = exported("smoothed, any N")(row).astype(float)
    assert found.min() > 0 and found.sum() == pytest.approx(1, abs=3e-7)


def test_a_small_posterior_keeps_its_digits():
    assert exported("binary score")(np.float32(-20)) == pytest.approx(np.exp(-40), rel=1e-4, abs=0)


@DIALECTS
@pytest.mark.parametrize("shape", [(3,), (5, 3), (3, 3), (2, 5, 3), (3, 4, 5, 3)])
def test_the_last_axis_is_the_default(shape, to):
    z = scores(*shape)
    expected = (softmax(z) - 0.2 / 3) / 0.8
    assert mapped("smoothed", to, z) == pytest.approx(expected, abs=1e-6)


@DIALECTS
@pytest.mark.parametrize("name", ["smoothed", "smoothed, any N"])
@pytest.mark.parametrize("shape", [(2, 3, 5), (2, 3, 3), (2, 3, 4, 5), (2, 3, 3, 3)])
def test_images_need_their_axis(name, shape, to):
    z = scores(*shape)
    with pytest.raises(ValueError, match="pass axis="):
        mapped(name, to, z)
    expected = (softmax(z, 1) - 0.2 / 3) / 0.8
    assert mapped(name, to, z, axis=1) == pytest.approx(expected, abs=1e-6)


@DIALECTS
def test_class_weights_follow_the_axis(to):
    p = softmax(scores(2, 3, 4, 3), 1)
    q = p * np.array([1, 2, 7])[:, None, None]
    found = mapped("weighted", to, q / q.sum(1, keepdims=True), axis=1)
    assert found == pytest.approx(p, abs=1e-6)


@pytest.mark.parametrize(("shape", "axis"), [((3, 5), None), ((2, 4, 5), None), ((2, 5, 3), 1)])
def test_an_axis_of_another_length_is_refused(shape, axis):
    with pytest.raises(ValueError, match="does not hold 3 classes"):
        mapped("smoothed", "numpy", scores(*shape), axis=axis)


def test_independent_outputs_need_no_axis():
    assert mapped("independent", "numpy", np.full((2, 3, 4, 5), 0.5)) == pytest.approx(0.2)


def test_jax_can_compile_it():
    jax = pytest.importorskip("jax")
    function = jax.jit(exported("smoothed", "jax"), static_argnames="axis")
    z = scores(2, 3, 5)
    assert np.asarray(function(z, axis=1)) == pytest.approx(mapped("smoothed", "numpy", z, axis=1))


@DIALECTS
@pytest.mark.parametrize(
    ("formula", "classes", "outputs", "expected"),
    [
        ("-4*y*log(q) - (1-y)*log(1-q)", None, [0, 0.5, 1], [0, 0.2, 1]),
        ("-sum((y*0.7 + 0.1)*log(q))", 3, [0.52, 0.31, 0.17], [0.6, 0.3, 0.1]),
    ],
)
def test_a_loss_of_log_probabilities_is_given_them(formula, classes, outputs, expected, to):
    loss = Loss(formula, classes=classes, origin=Problem("binary", "log-probability"))
    function = compiled(symloss.export(loss, to=to))
    with np.errstate(divide="ignore"):
        logs = library(to).asarray(np.log(np.array(outputs, dtype=np.float32)))
    assert np.asarray(function(log_q=logs)) == pytest.approx(expected, abs=1e-6)
    assert "log(q)" in function.__doc__.splitlines()[0]


def test_code_that_takes_log_probabilities():
    def weighted(log_q, y):
        return -(4 * y * log_q + (1 - y) * np.log1p(-np.exp(log_q)))

    function = compiled(symloss.export(weighted, output="log-probability"))
    assert function(np.log(0.5)) == pytest.approx(0.2)


def test_torchs_negative_log_likelihood():
    torch = pytest.importorskip("torch")
    source = symloss.export(torch.nn.NLLLoss(), output="log-probability", classes=3, to="torch")
    p = torch.tensor([[0.6, 0.3, 0.1]])
    assert torch.allclose(compiled(source)(p.log()), p)


@pytest.mark.parametrize("name", ["smoothed", "binary focal"])
def test_the_docstring_states_the_problem(name):
    assert LOSSES[name].problem.sentence in " ".join(exported(name).__doc__.split())


def test_the_docstring_names_the_positive_label():
    source = symloss.export(Loss("softplus(-y*z)", labels=(2, -2)))
    assert "P(y = 2 | x)" in source
    assert compiled(source)(np.log(3) / 2) == pytest.approx(0.75)


def test_a_key_of_the_users_stays_in_the_docstring():
    key = '"""\nraise SystemExit \\N{ \N{GREEK SMALL LETTER ALPHA}' + "\\" * 90
    problem = Problem("binary", "probability", entry=key)
    source = symloss.export(Loss("(q - y)**2", origin=problem))
    assert not any(isinstance(node, ast.Raise) for node in ast.walk(ast.parse(source)))
    assert "".join(repr(key).split()) in "".join(compiled(source).__doc__.split())


def test_a_segmenter_trained_with_label_smoothing():
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    torch.set_num_threads(1)

    def sample(count):
        x = torch.randn(count, 2, 8, 8)
        truth = torch.stack([3 * x[:, 0], 3 * x[:, 1], 0 * x[:, 0]], 1)
        labels = torch.distributions.Categorical(logits=truth.movedim(1, -1)).sample()
        return x, labels, truth.softmax(1)

    model = torch.nn.Sequential(
        torch.nn.Conv2d(2, 16, 1), torch.nn.Tanh(), torch.nn.Conv2d(16, 3, 1)
    )
    optimiser, (x, labels, _) = torch.optim.Adam(model.parameters(), lr=0.05), sample(200)
    for _ in range(200):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(model(x), labels, label_smoothing=0.2).backward()
        optimiser.step()

    x, labels, truth = sample(200)
    z = model(x).detach()
    raw, found = z.softmax(1), exported("smoothed", "torch")(z, axis=1)
    assert (raw < 0.2 / 3).any()  # so the formula alone would give a negative probability
    assert (found - truth).abs().mean() < (raw - truth).abs().mean() / 3
    before, after = (torch.nn.functional.nll_loss(p.log(), labels) for p in (raw, found))
    assert after < before
