"""The formula language with vectors, against NumPy, and its errors."""

import numpy as np
import pytest

from symloss import InputError, Loss, analyze
from symloss.kernel.classes.reading import read_classes
from symloss.kernel.text.parser import parse_formula
from symloss.numeric.evaluation import evaluate

X, W = np.array([0.5, 0.125, 0.125, 0.25]), np.array([1, 2, 3, 1])


def softmax(z):
    return np.exp(z) / np.exp(z).sum()


@pytest.mark.parametrize(
    ("formula", "function"),
    [
        ("-sum(w*y*log(q))", lambda q, y: -(W * y) @ np.log(q)),
        ("-∑(w[i]*y[i]*log(q[i]))", lambda q, y: -(W * y) @ np.log(q)),
        ("-w[y]*log(q[y])", lambda q, y: -(W * y) @ np.log(q)),
        ("-w*y*log(q)", lambda q, y: -(W * y) @ np.log(q)),
        ("-np.dot(w*y, np.log(q))", lambda q, y: -(W * y) @ np.log(q)),
        ("(w*(q - y)**2).sum(dim=-1).mean()", lambda q, y: W @ (q - y) ** 2),
        ("(w*q).sum(dim=-1) - (y*q).sum(dim=1)", lambda q, y: (W - y) @ q),
        ("mean(w*abs(q - y))/len(q)*N", lambda q, y: np.mean(W * abs(q - y))),
        ("sum(w*y*log(y/q))/K", lambda q, y: -(W * y) @ np.log(q) / 4),
        (
            "prod(q**y)*norm(w*q) + norm(q, 3)",
            lambda q, y: y @ q * (W**2 @ q**2) ** 0.5 + sum(q**3) ** (1 / 3),
        ),
        ("max(w*(1 - y) + z) - min(z + y)", lambda z, y: max(W * (1 - y) + z) - min(z + y)),
        (
            "sum(w*(1-y)*max(0, 1 + z - z[y]))",
            lambda z, y: (W * (1 - y)) @ np.maximum(0, 1 + z - y @ z),
        ),
        ("softmax(w*softmax(z - y))[y]", lambda z, y: softmax(W * softmax(z - y)) @ y),
        (
            "logsumexp(w*z) - log_softmax(z)[y]",
            lambda z, y: np.log(np.exp(W * z).sum() / (softmax(z) @ y)),
        ),
        ("sum(w*cumsum(q - y)**2)", lambda q, y: W @ np.cumsum(q - y) ** 2),
        ("sum(y[0]*q + q[1]**2) + w[0]", lambda q, y: y[0] + 4 * q[1] ** 2 + 1),
        ("-sum(w[i]*y*log(softmax(z)[i]))", lambda z, y: -(W * y) @ np.log(softmax(z))),
        ("sum(w[i]*y[i]*(logsumexp(z) - z[i]))", lambda z, y: -(W * y) @ np.log(softmax(z))),
        ("(w*z).max(-1) - np.min(z + y, 0)", lambda z, y: max(W * z) - min(z + y)),
        ("sum(w*max(z - y, 0) + (z - y).clamp_max(0))", lambda z, y: W @ (z * (1 - y)) + y @ z - 1),
        ("keras.ops.max(w*z, -1) - sum(y*z, -1)", lambda z, y: max(W * z) - y @ z),
        ("torch.max(w*z, dim=1)[0] - (y*z).sum(1).mean(0)", lambda z, y: max(W * z) - y @ z),
        ("w*y*(logsumexp(z, axis=None) - z) + 1", lambda z, y: 4 - (W * y) @ np.log(softmax(z))),
        ("(y == 1)*(max(z) - w·z)/2", lambda z, y: (max(z) - y @ (W * z)) / 2),
        ("norm(w*(q - y), 1)", lambda q, y: W @ abs(q - y)),
        ("q[-4]*q[y] + sum(w*q)", lambda q, y: q[0] * (y @ q) + W @ q),
        (" + ".join(["sum(w*y*q)"] * 60), lambda q, y: 60 * (W * y) @ q),
        ("y[1]*q[-1] + w[2]*q[y] + sum(y*q)", lambda q, y: y[1] * q[-1] + 4 * y @ q),
    ],
)
def test_values(formula, function):
    loss = Loss(formula, "w=[1, 2, 3, 1]", classes=4).meaning.loss
    partials = loss.partials([parse_formula(str(x)) for x in X])
    expected = [function(X, y) for y in np.eye(4)]
    assert [float(evaluate(term)) for term in partials] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("formula", "invariant"),
    [
        ("logsumexp(z) - z[y]", True),
        ("logsumexp(z/T) - (0.9*z[y] + 0.1*mean(z))/T", True),
        ("sum(exp(z))/exp(z[y])", True),
        ("max(z + 1 - y) - z[y]", True),
        ("where(z[y] >= max(z), 0, 1)", True),
        ("logsumexp(z) - 0.9*z[y]", False),
        ("logsumexp(z) - z[y] + logsumexp(z)**2", False),
        ("sum(z) - z[y]", False),
        ("log(1 + sum(exp(z))) - z[y]", False),
        ("max(0, z[y]) - mean(z)", False),
        ("max(z[y], 2*mean(z)) - z[y]", False),
        ("max(z[y], exp(mean(z))) - z[y]", False),
        ("log(z[y]) - mean(z)", False),
        ("exp(z[y]) + exp(-z[y])", False),
        ("sum([1, 2, 3]*z) - 3*max([1, 2, 3]*z) + 0*z[y]", False),
        ("z[y]*z[y] - z[y]", False),
        ("z[y]/max(z) - mean(z)/max(z)", False),
        ("exp(z[y])**max(z)/exp(mean(z))**max(z)", False),
        ("prod(z) - z[y]", False),
        ("where(z[y] >= 0, 0, 1)", False),
        ("y[0]*z[0]", False),
        ("exp(z[y])**2/sum(exp(2*z))", True),
        ("sqrt(sum(exp(2*z)))/exp(z[y])", True),
        ("sum(exp(z))**a/exp(a*z[y])", True),
        ("z[y]/T - mean(z)*(2/T)/2 + (z[y]*a + z[y]*b - mean(z)*(b + a))", True),
        ("z[y]*(a + b) - mean(z)*a*b", False),
        ("logsumexp([1, 2, 3]*z) - ([1, 2, 3]*z)[y]", False),
    ],
)
def test_softmax_is_for_losses_that_a_shift_leaves_alone(formula, invariant):
    loss = Loss(formula, classes=3)
    assert (loss.independent or loss.shift_matters) != invariant


@pytest.mark.parametrize(
    ("formula", "where", "options", "message"),
    [
        ("-sum(y*log(q))", (), {}, "add --classes N"),
        ("-sum(y*log(q))", (), {"classes": 1}, "from 2 to 10000"),
        ("-sum(y*log(q))", (), {"classes": 10**12}, "from 2 to 10000"),
        ("-sum(y*log(q))", (), {"classes": True}, "from 2 to 10000"),
        ("(q-y)**2", (), {"independent": True}, "add --classes"),
        ("-sum(y*log(p))", (), {"classes": 3}, r"Write: -sum\(y\*log\(q\)\)"),
        ("-sum(y_i*log(q_i))", (), {"classes": 3}, r"Write: -sum\(y\[i\]\*log\(q\[i\]\)\)"),
        ("-sum(y[i]*log(q[j]))", (), {"classes": 3}, "one letter"),
        ("-log(q[argmax(y)])", (), {"classes": 3}, r"Write q\[y\]"),
        ("-y[0]*log(q[3])", (), {"classes": 3}, "from 0 to 2"),
        ("-y[0]*log(q[0])", (), {"classes": "any"}, "needs --classes N"),
        ("-w*log(q[y])", "w=[1,2,3]", {"classes": 3}, "a vector, not a number"),
        ("-w[y]*log(q[y])", "w=[1,2]", {"classes": 3}, "2 entries"),
        ("-w[y]*log(q[y])", "w=[1,2]", {"classes": "any"}, "--classes 2"),
        ("-w[y]*log(q[y])", "w=[1 2 3]", {"classes": 3}, "commas"),
        ("-w[y]*log(q[y])", "sum(w)==1", {"classes": 3}, "each entry alone"),
        ("-w[y]*log(q[y])", "w[0]==w[1]", {"classes": 2}, "each entry alone"),
        ("-w[y]*log(q[y])", "w[0]>0", {"classes": "any"}, "each entry alone"),
        ("-w[y]*log(q[y])", "cumsum(w)<1", {"classes": 2}, "each entry alone"),
        ("sum(y[i]*logsumexp(z - z[i]))", (), {"classes": 3}, "either sum"),
        ("sum(y[i]*log((z - z[i]).exp().sum()))", (), {"classes": 3}, "either sum"),
        ("-a*y[k]*log(q[k])", ["k=0", "a=k+1"], {"classes": 3}, "k cannot be an index"),
        ("-sum(v*y*log(q))", ["w=[1,2,3]", "v=w[N]"], {"classes": 3}, "N cannot be an index"),
        ("a - w[y]*log(q[y])", "w[a]>0", {"classes": 3}, "a cannot be an index"),
        ("-sum(y*log(softmax(z), base=2))", (), {"classes": 3}, "no named arguments"),
        ("sum(y[i]*max(z - z[i]))", (), {"classes": 3}, "either sum"),
        ("sum(y[i]*log(sum(w*q[i])))", "w=[1,2,3]", {"classes": 3}, "either sum"),
        ("left*q[y]", (), {"classes": 3}, "rename the parameter"),
        ("_sum0*q[y]", (), {"classes": 3}, "starts with a letter"),
        ("e**q[y]", (), {"classes": 3}, "Euler's number"),
        ("sum(y, q)", (), {"classes": 3}, "not the arguments of sum"),
        ("sum(y*q, start=1)", (), {"classes": 3}, "not the arguments of sum"),
        ("sum([q[y], 1, 2]*q)", (), {"classes": 3}, "numbers and parameters only"),
        ("q[1/2]*q[y]", (), {"classes": 3}, "from 0 to 2"),
        ("q[-4]*q[y]", (), {"classes": 3}, "from 0 to 2"),
        ("v[y]*w[y]*q[y]", "v=2*w", {"classes": 3}, "cannot use a free vector"),
        ("-w[y]*log(q[y])", ["w>1", "w<0"], {"classes": 3}, "empty"),
        ("weighted-cross-entropy", "w=[1,-2,3]", {"classes": 3}, "empty"),
        ("weighted-cross-entropy", "w=[1,2,3]", {}, "--classes 3"),
        ("mmi", "N=3", {}, "with --classes"),
        ("mmi", "2<N<3", {}, "empty"),
        ("-log(softmax(z/T)[y])", (), {"classes": "any"}, '--where "T>0"'),
        ("-sum(y*log(q - 0.1))", (), {"classes": 3}, "undefined at q = "),
        ("ce", (), {"classes": 3, "at": 0.3}, "each of the 3 classes"),
        ("ce", (), {"classes": 3, "at": [0.33] * 3}, "adds up to 0.99"),
        ("ce", (), {"classes": 3, "at": [0.5, 0.5, 0]}, "positive"),
    ],
)
def test_bad_input(formula, where, options, message):
    with pytest.raises(InputError, match=message):
        analyze(formula, where, **options)


@pytest.mark.parametrize(
    ("formula", "where", "message"),
    [
        ("-log(q[0][y])", (), "has no entries"),
        ("torch.max(z, 1)[1] - z[y]", (), "has no entries"),
        ("max(z)[0] - z[y]", (), "has no entries"),
        ("-(2*w)[y]*log(q[y])", (), "has no entries"),
        ("-log(q[y])/N[y]", (), "N is the number of classes"),
        ("-log(q[y])/K[y]", (), "K is the number of classes"),
        ("-log(q[y])/pi[y]", (), "pi is a constant"),
        ("-log(softmax(z + log(pi))[y])", "pi>0", "pi is a constant"),
        ("-log(q[y[0]])", (), "not a class"),
        ("-w_y*log(q[y])", (), r"Write: -w\[y\]\*log"),
        ("-sum(wₖ*y[k]*log(q[k]))", (), r"Write: -sum\(w\[k\]\*y"),
        ("(y*q).sum(dim=(1, 2))", (), "one axis"),
        ("y*softmax(z, axis=-2)", (), "one axis"),
        ("(y*z.softmax(0)).sum(dim=1)", (), "one axis"),
        ("np.max(z, 2) - z[y]", (), "the axis of max"),
        ("-dot(y, w)*log(q[y])", (), "takes a vector"),
        ("logsumexp(z) - y·z", (), "added to a vector"),
        ("2*(logsumexp(z) - y*z) + y", (), "added to a vector"),
        ("-(y*z - logsumexp(z))/2", (), "added to a vector"),
        ("-y·q/sqrt(q·q)", (), "dot product"),
        ("y[-1]*q + 1", (), "a vector, not a number"),
        ("-w[y]*log(q[y])", "w=[1] + [2]*2", "not repeated"),
        ("-w[y]*log(q[y])", "w=3*[1/3]", "not repeated"),
    ],
)
def test_text_that_would_be_read_as_another_loss_is_refused(formula, where, message):
    with pytest.raises(InputError, match=message):
        Loss(formula, where, classes=3)


def test_a_choice_of_values_is_open_to_each_entry():
    assert analyze("-w[y]*log(q[y])", "w == 1 or w == 2", classes=2).proper.verdict == "refuted"


def test_what_was_assumed_is_said():
    scalar = analyze("-w*sum(y*log(q))", "w>0", classes=3)
    assert any("w is one number" in note for note in scalar.notes)
    assert any("sum of the formula" in note for note in analyze("-y*log(q)", classes=3).notes)
    assert "independent logits" in str(analyze("one-vs-all").problem)


def test_the_papers_forms_are_summed_over_the_classes():
    loss = Loss("u**2", form="f", targets=(0.9, 0.1), classes=3, independent=True)
    assert [float(x) for x in analyze(loss).optimum_at([0.5, 0.25, 0.25])] == [0.5, 0.3, 0.3]
    with pytest.raises(InputError, match="needs --independent"):
        Loss("u", form="f-prime", classes=3)
    with pytest.raises(InputError, match="one class's term"):
        Loss("sum((q-y)**2)", targets=(0.9, 0.1), classes=3)


def test_a_plain_e_is_not_taken_for_a_parameter():
    with pytest.raises(InputError, match="Euler"):
        read_classes({"loss": "e**(-z[y])", "classes": 3})


def test_a_noise_rate_that_is_fixed_through_the_number_of_classes_has_that_number():
    spec = {"loss": "a*u**2", "form": "f", "classes": 3, "where": ["a=1/N"]}
    through_a, direct = (read_classes(spec | {"noise": [rate]}) for rate in ("a", "1/3"))
    assert through_a.parameters == () and through_a.loss.term is direct.loss.term
