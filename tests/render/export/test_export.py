"""Exported maps undo the optimum, in every framework, and are safe at the ends in float32."""

import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from click.testing import CliRunner

import symloss
from symloss.cli import main

LOSSES = [
    ("focal", "gamma=2"),
    ("sigmoid-focal", "gamma=1/2"),
    ("weighted-bce", "w=50"),
    ("label-smoothing", "eps=0.2"),
    ("gce", "a=0.7"),
    ("exponential", ()),
    ("modified-huber", ()),
    ("probit", ()),
    ("tangent", ()),
]
POSTERIORS = ("0.001", "0.3", "0.95")
EXTREMES = {
    "q": [0, 1e-45, 1e-38, 1e-20, 1e-8, 0.5, 1 - 2**-23, 1 - 2**-24, 1],
    "z": [-np.inf, -3e38, -1e4, -100, -20, 0, 20, 100, 1e4, 3e38, np.inf],
}


@cache
def optima(loss, where):
    analysis = symloss.analyze(loss, where, at=POSTERIORS)
    return [float(analysis.optimum_at(p)) for p in POSTERIORS]


def exported(loss, where=(), to="numpy"):
    namespace = {}
    exec(symloss.export(loss, where, to=to, labels=(1, 0)), namespace)
    return namespace["to_probability"]


@pytest.mark.parametrize("to", ["numpy", "torch", "jax"])
@pytest.mark.parametrize(("loss", "where"), LOSSES)
def test_the_map_undoes_the_optimum_and_is_safe_at_the_ends(loss, where, to):
    convert = pytest.importorskip({"jax": "jax.numpy"}.get(to, to)).asarray
    function = exported(loss, where, to)

    def mapped(outputs):
        return np.asarray(function(convert(np.array(outputs, dtype=np.float32))))

    assert mapped(optima(loss, where)) == pytest.approx(list(map(float, POSTERIORS)), abs=1e-5)
    ends = mapped(EXTREMES[symloss.Loss(loss).output])
    assert ends[[0, -1]] == pytest.approx([0, 1], abs=1e-6)
    assert np.all(np.diff(ends) >= -1e-6)
    assert np.all((ends > 0) & (ends < 1))


@pytest.mark.parametrize("to", ["numpy", "torch", "jax"])
@pytest.mark.parametrize(
    ("formula", "where", "classes"),
    [
        ("focal", "gamma=2", 3),
        ("weighted-cross-entropy", "w=[1, 2, 7]", 3),
        ("-sum((y*(1-eps) + eps/N)*log_softmax(z))", "eps=0.1", "any"),
    ],
)
def test_maps_of_several_classes(formula, where, classes, to):
    convert = pytest.importorskip({"jax": "jax.numpy"}.get(to, to)).asarray
    loss, posterior = symloss.Loss(formula, where, classes=classes), [0.6, 0.3, 0.1]
    best = np.array(symloss.analyze(loss).optimum_at(posterior), dtype=float)
    rows = [best, [1, 0, 0]] if loss.output == "q" else [np.log(best) + 5, [1e4, 0, -np.inf]]
    found = np.asarray(exported(loss, to=to)(convert(np.array(rows, dtype=np.float32))))
    assert found == pytest.approx(np.array([posterior, [1, 0, 0]]), abs=1e-5)


def test_the_range_that_cannot_be_recovered_is_stated():
    function = exported("(q - 2*y + 1/2)**2")
    assert function(np.array([0, 0.5, 1])).tolist() == [0.25, 0.5, 0.75]
    text = " ".join(function.__doc__.split())
    assert "below 1/4 cannot be recovered" in text
    assert "above 3/4 cannot be recovered" in text


@pytest.mark.parametrize("to", ["numpy", "torch", "jax"])
def test_an_optimum_beyond_the_proved_range_gives_no_wrong_probability(to):
    convert = pytest.importorskip({"jax": "jax.numpy"}.get(to, to)).asarray
    loss = "softplus(z) - y*z + abs(z)/4"  # its optimum rests at 0 for 1/4 < p < 3/4
    found = np.asarray(exported(loss, to=to)(convert(np.log([7 / 13, 13 / 7]))))
    assert np.isfinite(found).any()
    assert np.all(np.isnan(found) | np.isclose(found, [0.1, 0.9]))


@pytest.mark.parametrize("loss", ["(q - (1 - y))**2", "(z - (1 - y))**2"])
def test_a_falling_map_falls_at_its_ends_too(loss):
    to_probability = exported(symloss.Loss(loss, labels=(1, 0)))
    assert to_probability([0, 0.25, 1]).tolist() == pytest.approx([1, 0.75, 0], abs=2e-7)


def test_posteriors_that_float32_outputs_cannot_hold_are_stated():
    text = " ".join(exported("abs(q - y)**1.125").__doc__.split())
    assert "q rounds to 1 for a posterior past 0.889" in text  # 1/(1 + 2**-3)


def test_a_map_that_only_tends_to_its_ends_claims_no_finite_range():
    assert "z between" not in " ".join(exported("probit").__doc__.split())


def test_an_optimum_that_jumps_is_undone_on_both_sides():
    loss = "(z/10 - y)**2 + 1/(2 + (z - 6)**2/2)"  # in the gap, the map's formula passes 1
    posteriors = [0.05, 0.3, 0.8, 0.95]
    best = symloss.analyze(loss).optimum_function()(posteriors)
    assert best[1] < 4 < 8 < best[2]
    assert exported(loss)(best) == pytest.approx(posteriors, abs=1e-6)


def test_a_name_stays_in_its_comment():
    loss = symloss.Loss("mse", name='"""\nraise SystemExit\r\N{LINE SEPARATOR}raise SystemExit')
    assert exported(loss)(0.25) == 0.25


def test_a_clamp_that_blocks_the_map_is_named_and_stated_once_left_out():
    def clamped(q, y):  # its optimum is below the clamp at all but the very largest posteriors
        return -np.where(y == 1, 1e-12 * np.log(np.maximum(q, 1e-5)), np.log(1 - q))

    with pytest.raises(symloss.SymlossError, match="--ignore-clamps"):
        symloss.export(clamped, output="probability")
    source = symloss.export(symloss.from_code(clamped, output="probability", ignore_clamps=True))
    assert "Clamps were left out" in source
    assert "The lift is tested" in " ".join(source.replace("#", "").split())


def run(*arguments):
    return CliRunner().invoke(main, ["export", *map(str, arguments)], catch_exceptions=False)


def test_the_written_file_needs_no_symloss(tmp_path):
    assert run("weighted-bce", "--where", "w=4", "-o", tmp_path / "back.py").exit_code == 0
    script = "import sys; sys.modules['symloss'] = 0; import back; print(back.to_probability(.5))"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert done.stdout == "0.2\n"


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["focal"], 2, "--where gamma=VALUE"),
        (["weighted-cross-entropy", "--classes", "3"], 2, '--where "w=[...]"'),
        (["hinge"], 1, "there is no map"),
        (["mse", "--timeout", "1e-9"], 3, "time ran out"),
    ],
)
def test_a_failure_leaves_the_file_alone(tmp_path, arguments, status, words):
    target = tmp_path / "back.py"
    target.write_text("kept")
    result = run(*arguments, "-o", target)
    assert (result.exit_code, target.read_text()) == (status, "kept")
    assert words in result.stderr
