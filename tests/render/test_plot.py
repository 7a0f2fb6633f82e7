import inspect
import io
import os
from pathlib import Path

import numpy as np
import pytest

import symloss
from symloss.search.binary.study import BinaryStudy

pytest.importorskip("matplotlib")


def curves(axes):
    return [line.get_data() for line in axes.lines if not line.get_label().startswith("_child")]


def legend(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


def test_the_optimum_for_several_values(analysed):
    (axes,) = symloss.plot(analysed("minkowski"), vary={"R": [1.125, 2, 9]}).axes
    assert legend(axes) == ["$R$ = 1.125", "$R$ = 2", "$R$ = 9"]
    for (p, q), k in zip(curves(axes), (8, 1, 1 / 8), strict=True):
        assert np.allclose(q, p**k / (p**k + (1 - p) ** k))


def test_the_posterior_map_of_a_score_beside_a_probability(analysed):
    losses = [analysed("weighted-cross-entropy", "w=3"), analysed("exponential")]
    (q, first), (s, second) = curves(symloss.plot(losses, kind="posterior").axes[0])
    assert np.allclose(first, q / (3 - 2 * q)) and np.allclose(second, s**2 / (s**2 + (1 - s) ** 2))


def test_risks_are_drawn_with_their_minima(analysed):
    (axes,) = symloss.plot(analysed("mse"), kind="risk", at=[0.2, "1/2"]).axes
    q, risk = curves(axes)[0]
    assert np.allclose(risk, (q - 0.2) ** 2 + 0.16)
    dots = [line.get_xydata()[0] for line in axes.lines if line.get_marker() == "o"]
    assert np.allclose(dots, [[0.2, 0.16], [0.5, 0.25]])


def test_a_jump_is_a_gap_and_an_unproved_curve_says_so(analysed):
    (axes,) = symloss.plot(analysed("mae")).axes
    ((_, q),) = curves(axes)
    assert np.isnan(q).sum() == 1 and set(q[~np.isnan(q)]) == {0, 1}
    assert legend(axes) == ["mae"]
    unproved = symloss.analyze("mae", timeout=1e-6)
    assert legend(symloss.plot(unproved).axes[0]) == ["mae (numerical)"]


def test_labels_stay_text(analysed):
    figure = symloss.plot({r"_a $\bad$": analysed("mse")})
    assert legend(figure.axes[0]) == [r"_a \$\bad\$"] and figure._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("name", "start"), [("a.pdf", b"%PDF"), ("a.svg", b"<?xml"), ("a.PNG", b"\x89PNG")]
)
def test_files_are_the_same_each_time(run, name, start):
    contents = set()
    for _ in range(2):
        assert run("plot", "mse", "-o", name).exit_code == 0
        contents.add(Path(name).read_bytes())
    assert len(contents) == 1 and contents.pop().startswith(start)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["focal"], 2, "needs a value for gamma"),
        (["focal", "--vary", "gamma=1,-1"], 2, "gamma = -1 is outside"),
        (["focal", "--vary", "gamma=x"], 2, "must be a number"),
        (["focal", "--vary", "gamma=" + "1," * 25], 2, "at most 24"),
        (["mse", "--vary", "R=2"], 2, "no loss has a free parameter"),
        (["mse", "--at", "0.3"], 2, "--kind risk"),
        (["mse", "-o", "a.jpg"], 2, "must end in"),
        (["mae", "--kind", "posterior"], 3, "no posterior map"),
    ],
)
def test_bad_commands(run, arguments, status, message):
    result = run("plot", "-o", "a.png", *arguments)
    assert result.exit_code == status and message in result.stderr and not os.listdir()


def test_sliders_change_the_picture_and_the_verdicts_without_a_search(analysed, monkeypatch):
    pytest.importorskip("ipywidgets")
    panel = symloss.explore(analysed("minkowski"))
    monkeypatch.setattr(BinaryStudy, "__init__", None)
    assert panel.sliders["R"].min > 1
    seen = set()
    for name, value, refuted in (("R", 3, 2), ("R", 2, 0), ("p", 0.8, 0)):
        panel.sliders[name].value = value
        assert panel.verdicts.value.count(">no<") == refuted
        seen.add(bytes(panel.picture.value))
    assert len(seen) == 3


def test_sliders_outside_the_range_claim_nothing(analysed):
    pytest.importorskip("ipywidgets")
    panel = symloss.explore(analysed("a*y*(1-q)**2 + b*(1-y)*q**2", "a > 0", "b > 0", "a < b"))
    panel.sliders["a"].value = panel.sliders["a"].max
    panel.sliders["b"].value = panel.sliders["b"].min
    assert "outside" in panel.verdicts.value and "yes" not in panel.verdicts.value


def test_a_long_label_covers_nothing(analysed):
    long = "(q - y)**2 + (q - y)**4/3 + y*(1 - q)/10 + y*(1 - q)**2/7 + (1 - y)*q**3/5 + q**5/9"
    figure = symloss.plot([symloss.analyze(long, timeout=1e-6), analysed("abs(q - y)**3")])
    figure.savefig(io.BytesIO())
    (ax,) = figure.axes
    box = ax.get_legend().get_window_extent()
    assert not box.overlaps(ax.bbox) and 0 <= box.x0 < box.x1 <= figure.bbox.x1 and box.y0 >= 0
    assert ax.get_legend().get_texts()[1].get_text() == "$|q - y|^{3}$"


def test_an_axis_of_infinite_optima_shows_no_numbers(analysed):
    (ax,) = symloss.plot(analysed("sigmoid-loss")).axes
    assert [x.get_text() for x in ax.get_yticklabels()] == [r"$-\infty$", r"$\infty$"]


def power(q, y, k=2.0):
    return abs(q - y) ** k


def test_conditions_and_varied_values_reach_the_arguments_of_code(run):
    figure = symloss.plot(power, vary={"k": [3, 1.5]}, output="probability")
    p, q = figure.axes[0].get_lines()[1].get_data()
    np.testing.assert_allclose(q, p**0.5 / (p**0.5 + (1 - p) ** 0.5))
    Path("mine.py").write_text(inspect.getsource(power))
    code = ["mine.py:power", "--output", "probability"]
    assert run("plot", *code, "--vary", "k=2,3", "-o", "k.png").exit_code == 0
    shared = ["abs(q-y)**k", "--where", "k=3", "--columns", "proper", "--format", "csv"]
    assert run("table", *code, *shared).stdout.count("refuted") == 2
    table = symloss.table([power, "mse"], "k = 3", columns="proper", output="probability")
    assert table.to_csv().splitlines()[1].endswith("refuted")


def divided(q, y, a=0.5):
    return -y * np.log(q) / a - (1 - y) * np.log(1 - q) / (1 - a)


@pytest.mark.parametrize(
    ("loss", "output"), [("-y*log(q)/a - (1-y)*log(1-q)/(1-a)", None), (divided, "probability")]
)
def test_a_loss_need_only_be_defined_at_the_values_that_are_drawn(loss, output):
    (axes,) = symloss.plot(loss, vary={"a": [0.25, 0.75]}, output=output).axes
    for (p, q), w in zip(curves(axes), (3, 1 / 3), strict=True):
        assert np.allclose(q, w * p / (w * p + 1 - p))
    with pytest.raises(symloss.InputError, match=r"undefined|division"):
        symloss.plot(loss, vary={"a": [0.25, 1]}, output=output)
