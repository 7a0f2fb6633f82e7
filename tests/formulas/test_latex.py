"""LaTeX is read as a paper means it, or else refused with the place and the reason."""

import pytest
from click.testing import CliRunner

import symloss
from symloss import InputError, Loss
from symloss.cli import main
from symloss.formulas.latex.reader import from_latex

READINGS = {
    r"\frac12 x^2": "1/2*x**2",
    r"$2py$": "2*p*y",
    r"-\alpha_t (1-q)^\gamma \log q": "-alpha_t*(1 - q)**gamma*log(q)",
    r"\left(1 - \frac{p}{q}\right)^{a-1}": "(1 - p/q)**(a - 1)",
    r"\frac{1}{2\sigma^2}(y-\mu)^2 + \log\sigma": "1/(2*sigma**2)*(y - mu)**2 + log(sigma)",
    r"\log\bigl(1 + e^{-yz}\bigr)": "log(1 + exp(-y*z))",
    r"-\log \sigma(\beta u)": "-log(sigmoid(beta*u))",
    r"\log q^2": "log(q**2)",
    r"\log^2 q": "log(q)**2",
    r"\log_2 x": "log(x)/log(2)",
    r"1/\log_2 x": "1/(log(x)/log(2))",
    r"\sin x \cos x": "sin(x)*cos(x)",
    r"p \log\frac{p}{q}": "p*log(p/q)",
    r"\sqrt{q}\sqrt[3]{1-q}": "sqrt(q)*(1 - q)**(1/3)",
    r"\bigl| |x| - |y| \bigr| \le 2|x-y|": "abs(abs(x) - abs(y)) <= 2*abs(x - y)",
    r"\max\{0, 1-u\}^2": "max(0, 1 - u)**2",
    r"[1-u]_+^2": "max(1 - u, 0)**2",
    r"-(a-b) \cdot \hat{y}": "-(a - b)*y_hat",
    r"a - \frac{b-c}{d}": "a - (b - c)/d",
    r"\frac{-a}{b}^2": "((-a)/b)**2",
    r"0 < \varepsilon \le 1 \text{ and } \gamma = 2": "0 < epsilon <= 1 and gamma == 2",
    r"x \in [0, \infty)": "0 <= x",
    r"q \in (0, 1].": "0 < q <= 1",
    r"\mathbb{1}[z > 0] + \mathbf{1}_{\{y = 1\}}": "where(z > 0, 1, 0) + where(y == 1, 1, 0)",
    r"\begin{cases} u^2 & \text{if } |u| \le 1 \\ 2|u|-1, & \text{otherwise} \end{cases}": (
        "where(abs(u) <= 1, u**2, 2*abs(u) - 1)"
    ),
    r"-\sum_{i=1}^N y_i \log q_i": "-sum(y*log(q))",
    r"-z_y + \log\sum_j e^{z_j}": "-z[y] + log(sum(exp(z)))",
    r"\sum_{j \ne y} (1 + z_j - z_y)_+": "sum((1 - y)*max(1 + z - z[y], 0))",
    r"\frac{d^2}{dx^2}(x \log x)": "diff(x*log(x), x, 2)",
    r"\operatorname{softplus}(z) - \mathrm{eps}\,z": "softplus(z) - eps*z",
}


@pytest.mark.parametrize("text", READINGS)
def test_it_is_read_as_it_is_meant(text):
    assert from_latex(text) == READINGS[text]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (r"\log 2x", "part of the argument"),
        (r"\log q (1-y)", "part of the argument"),
        (r"\log p/q", "part of the argument"),
        (r"\log(1-q)^2", "of the function or of its argument"),
        (r"$1/2x$", "above the slash or below"),
        (r"2\frac{1}{2}", "mixed number"),
        (r"$x^23$", "a number cannot simply follow"),
        (r"$x^-1$", "needs braces"),
        (r"\sin^{-1} x", "inverse or a reciprocal"),
        (r"\frac{1}{eps}", "one name or a product"),
        (r"$f(1-q)$", "a function here, or a factor"),
        (r"$w(q) \cdot y$", "a function here, or a factor"),
        (r"\frac{df}{dx}", "a derivative or a quotient"),
        (r"\frac{d}{dx} x \log x", "differentiated too"),
        (r"\sum_{n=0}^\infty x^n", "only a sum over the classes"),
        (r"\sum_i i q_i", "needs a subscript"),
        (r"\max_j z_j", "a subscript on max"),
        (r"\begin{cases} 1 & x > 0 \\ 0 & x < 0 \end{cases}", "leave some values out"),
        (r"\int x", "is not read in LaTeX"),
        (r"\frac{1}{", "ends too early"),
        (r"\log(x", r"\) is missing"),
        (r"\log x)", "cannot be read here"),
        ("$" + "(" * 500, "limit on nesting"),
        ("$" + "x+" * 20_000, "the limit is 20000"),
    ],
    ids=lambda value: value[:30],
)
def test_what_could_be_misread_is_refused(text, problem):
    with pytest.raises(InputError, match=problem):
        from_latex(text)


def test_a_string_that_is_not_raw_is_noticed():
    with pytest.raises(InputError, match="raw string"):
        symloss.prove("\frac{x}{2} > 0")


def test_a_quotient_keeps_its_domain():
    assert symloss.prove(r"\frac{x}{x} = 1").failing_values() == {"x": "0"}


def test_a_loss_may_begin_with_its_name():
    loss = Loss(r"\mathcal{L}(q, y) = -y\log q - (1-y)\log(1-q)")
    assert loss == Loss("-y*log(q) - (1 - y)*log(1 - q)")


def test_the_command_shows_what_it_read():
    run = CliRunner().invoke(main, ["prove", r"\frac{x}{1+x} \leq \ln(1+x)", "--where", "x>-1"])
    assert run.output.splitlines()[:2] == ["read as: x/(1 + x) <= ln(1 + x)", "proved"]


def test_a_theory_has_its_own_functions():
    theory = symloss.Theory("f(u)", r"g(u) = \frac{f(u)}{2}", given="forall(u, f'(u) > 0)")
    assert theory.prove(r"2 g(a) \le f(b)", r"a \le b")


def test_an_accented_letter_takes_the_index_of_its_sum():
    for hat in (r"\hat{y}_c", r"\hat y_c", r"\hat{y_c}"):
        assert from_latex(rf"\sum_c y_c \log {hat}") == "sum(y*log(y_hat))"


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (r"\|y - z\|_2^2", "a norm is not read"),
        (r"\mathbb{E}[(y - z)^2]", "Give the loss of one example"),
        (r"\frac{1}{n}\sum_{i=1}^n (y_i - z_i)^2", "If it is over the examples"),
        (r"\begin{cases} z & z > y \ y & \text{otherwise} \end{cases}", "single quotes"),
    ],
)
def test_a_refusal_says_what_to_write(text, advice):
    with pytest.raises(InputError, match=advice):
        Loss(text, regression=True)
