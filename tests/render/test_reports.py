"""The plain sentences at the top of a report, and its formulas as people write them."""

import shlex
from itertools import product

import pytest

import symloss
from symloss.kernel.text.parser import parse_formula
from symloss.numeric.evaluation import evaluate, tied
from symloss.render.reports.formulas import beside_a_decimal
from symloss.render.reports.headline import percent
from symloss.render.text.branches import rows
from symloss.render.text.minimisers import map_back, minimiser_cases
from symloss.render.text.theory import theory_equations
from symloss.results.binary import terms_of

CLAMPED = "-y*log(max(q, 1e-7)) - (1-y)*log(max(1-q, 1e-7))"


def headline(result):
    return repr(result).split("\n\n")[1].splitlines()


def words(result):
    return " ".join(repr(result).split())


@pytest.mark.parametrize(
    ("loss", "options", "sentence"),
    [
        (
            ("focal", "gamma=2"),
            {},
            "The output is under-confident: a true 90% shows as 69%, and a true 10% as 31%.",
        ),
        (
            ("abs(q-y)**1.5",),
            {},
            "The output is over-confident: a true 90% shows as 99%, and a true 10% as 1%.",
        ),
        (
            ("weighted-cross-entropy", "w=3"),
            {},
            "The output is too high: a true 90% shows as 96%, and a true 10% as 25%.",
        ),
        (("weighted-cross-entropy", "w=3"), {}, "Its 50% decision flips at a true 25%."),
        (("mse",), {}, "The output learns the true probability."),
        (("minkowski",), {}, "The output is a probability only if R = 2."),
        (
            ("-sum(w*y*log(q) + (1-y)*log(1-q))", "w = [1, 2, 3]"),
            {"classes": 3, "multilabel": True},
            "For a label with w = 2, a true 90% shows as 95%",
        ),
        (
            ("-sum(w*y*log(q) + (1-y)*log(1-q))", "w = [3, 1]"),
            {"classes": 2, "multilabel": True},
            "For a label with w = 3, a true 90% shows as 96%",
        ),
        (("hinge",), {"noise": "0.2"}, 'has a map to them: symloss.analyze("logistic", noise='),
        (
            ("logsumexp(softmax(z)) - softmax(z)[y]",),
            {"classes": 3},
            "The map below fails where an output is 0",
        ),
        (("hinge",), {}, "no map makes it one: it shows at most whether p > 1/2."),
        ((CLAMPED,), {}, "learns the true probability for 1e-6 < p < 0.999999, though not for"),
        (
            ("softplus(-u/10)",),
            {"form": "margin"},
            "The optimal margin is 21.97 for an item that is preferred 90% of the time",
        ),
        (
            ("-sum(2*y*log(q) + (1-y)*log(1-q))",),
            {"classes": 3, "multilabel": True},
            "Each label's output is too high: a true 90% shows as 95%",
        ),
        (
            ("-w[y]*log(q[y])", "w = [1, 2, 3]"),
            {"classes": 3},
            "a true (60%, 30%, 10%) shows as (40%, 40%, 20%).",
        ),
        (
            ("exp(-z[y]/2)",),
            {"classes": 3, "sum_zero": True},
            "softmax(z) is over-confident in the likeliest class: a true (60%, 30%, 10%) shows as "
            "(78%, 20%, 2%).",
        ),
        (("crammer-singer",), {"classes": 3}, "It is right if the largest posterior exceeds 1/2."),
    ],
)
def test_the_headline(analysed, loss, options, sentence):
    assert sentence in " ".join(headline(analysed(*loss, **options)))


def test_a_headline_claims_nothing_that_was_not_decided():
    lines = headline(symloss.analyze("focal", "gamma=2", timeout=1e-6))
    assert lines[0] == "Whether the output is a probability was not decided."
    assert lines[1].count("was not decided") == 2


def test_a_headline_gives_no_number_for_a_posterior_that_was_ruled_out(analysed):
    text = " ".join(headline(analysed("weighted-cross-entropy", "w=3", "p>1/2")))
    assert "a true 90% shows as 96%" in text and "10%" not in text
    assert "only for p > 1/2" in text


def test_a_clamp_changes_no_verdict_and_no_exit_status(run):
    result = run("analyze", CLAMPED, "--require", "proper")
    assert result.exit_code == 1 and "but it is proved for 1e-6 < p < 0.999999" in result.stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ["mse"],
        ["(z-y)**2"],
        ["abs(q-y)**R", "--where", "R>1"],
        ["weighted-cross-entropy", "--where", "w=3"],
        ["weighted-cross-entropy", "--classes", "any"],
        ["softplus(-u/10)", "--form", "margin"],
        ["hinge"],
    ],
    ids=" ".join,
)
def test_the_next_command_runs(run, arguments):
    advice = run("analyze", *arguments).stdout.split("\n\n")[1].splitlines()[-1]
    result = run(*shlex.split(advice.partition(": symloss ")[2]))
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        (("hinge",), "z* = 1 if p > 1/2, -1 if p < 1/2, and anything in [-1, 1] at p = 1/2"),
        (("generalized-cross-entropy",), "if p = 1/2 and a = 1 with k = 1/(1 - a)"),
        (("minkowski",), "q* = p**k/(p**k + (1 - p)**k), with k = 1/(R - 1)"),
        (("focal", "gamma=2"), "p = f(q)/(f(q) + f(1 - q)), with f(q) = q**2*("),
        (
            ("w*y*(1-q**a)/a + (1-y)*(1-(1-q)**a)/a", "0<a<1", "w>0"),
            "q* = (w*p)**k/((w*p)**k + (1 - p)**k), with k = 1/(1 - a)",
        ),
        (("weighted-cross-entropy", "w=E"), "flips at p = 1/(E + 1) (about 0.268941)"),
        (("focal", "gamma=2"), "at p = 1/5, q = 1/3 does better than q = p"),
        (
            ("generalized-cross-entropy",),
            "p = q**(1 - a)/(q**(1 - a) + (1 - q)**(1 - a)), if a < 1",
        ),
    ],
)
def test_formulas_and_counterexamples(analysed, loss, expected):
    assert expected in words(analysed(*loss))


def test_a_number_near_0_or_1_is_not_shown_as_either():
    near_one = parse_formula("1 - 10*(1 - (exp(100) - 1)/exp(100))")
    assert beside_a_decimal(near_one) == "about 1 - 3.72008e-43"
    assert (percent(1e-44), percent(1 - 1e-12)) == ("just over 0%", "just under 100%")


def test_the_theory_is_shown_only_if_it_is_asked_for(analysed):
    assert "minimal risk" not in words(analysed("hinge"))
    text = words(analysed("hinge").with_theory())
    assert "H(p) = 2*min(p, 1 - p)" in text and "psi(t) = t " in text
    assert "tolerate label noise? no, refuted" in text


def test_a_long_formula_is_left_to_the_json():
    formula = "(q - y)**2" + " + 0*y*q" * 40
    result = symloss.analyze(formula, timeout=1e-6)
    assert repr(result).startswith(f"a formula of {len(formula)} characters: see --json")
    assert result.to_dict()["loss"] == formula


def test_a_notebook_has_sums_with_their_indices_and_the_command_as_code(analysed):
    shown = analysed("-w[y]*log(q[y])", "w = [1, 2, 3]", classes=3)._repr_markdown_()
    assert r"\frac{w_{i} p_{i}}{\sum\nolimits_{j} w_{j} p_{j}}" in shown
    assert "`symloss.export(result.loss)`" in shown


@pytest.mark.parametrize("name", ["huber", "generalized-cross-entropy", "modified-huber"])
def test_what_is_shown_has_the_value_of_what_was_proved(analysed, name):
    analysis = analysed(name).with_theory()
    terms, loss = terms_of(analysis), analysis.loss
    shown = {key: right for key, (_, right) in theory_equations(loss, terms).items()}
    key = "posterior" if "posterior" in terms else "partial_posterior"
    shown[key], _ = map_back(analysis)
    cases = minimiser_cases(analysis)
    for x, value in product(["0.05", "0.3", "0.45", "0.6", "0.95"], ["0.2", "0.5", "0.75"]):
        point = dict.fromkeys(("p", "q", "z", "t", "regret"), evaluate(x))
        point |= dict.fromkeys(loss.parameters, evaluate(value))
        (case,) = (case for case in cases if evaluate(case.condition, point))
        assert tied(evaluate(case.values[0], point), evaluate(terms["least"], point))
        for key, term in shown.items():
            if term.op == "cases":
                (term,) = (value for value, test in rows(term) if evaluate(test, point))
            assert tied(evaluate(term, point), evaluate(terms[key], point)), (key, point)


@pytest.mark.parametrize(
    ("formula", "is_a_score"),
    [("-(z-y)**2", True), ("y*z - exp(z)", True), ("-abs(z-y)", True), ("1 - cos(z-y)", False)],
)
def test_a_score_to_maximise_is_pointed_out(formula, is_a_score):
    assert ("change its sign" in words(symloss.analyze(formula, regression=True))) == is_a_score


def test_a_weight_in_steps_is_written_in_steps():
    low, middle = "y < 2 and y < 10", "y >= 2 and y < 10"
    formula = f"where({middle}, 2*(z-y)**2, where({low}, (z-y)**2, 10*(z-y)**2))"
    text = words(symloss.analyze(formula, regression=True))
    assert "weighted by where(y < 2, 1, where(y < 10, 2, 10))" in text
