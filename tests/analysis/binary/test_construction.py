"""Building a loss from its weight, and splitting its risk."""

import pytest
import sympy

import symloss
from symloss import InputError, Loss, construct, decompose

p, q, c = sympy.symbols("p q c")
VERDICTS = ("proper", "strictly_proper", "identity", "information")


def same(left, right):
    return abs((left - right).subs({p: 0.3, q: 0.6, c: 1.7})) < 1e-12


@pytest.mark.parametrize(
    ("formula", "options", "known"),
    [
        ("2", {}, "(q - y)**2"),
        ("1/(q*(1 - q))", {}, "cross-entropy"),
        ("c/(1 - u)", {"form": "h-prime", "where": "c = 1"}, "cross-entropy"),
        ("(u*(1 - u))**(-3/2)", {}, "2*y*sqrt((1 - q)/q) + 2*(1 - y)*sqrt(q/(1 - q))"),
        ("u**2", {"form": "h-prime"}, "q**3/3 - y*q**2/2 + y/6"),
    ],
)
def test_a_weight_gives_the_known_loss(formula, options, known):
    built = construct(formula, **options)
    assert symloss.verify(built.verdict.certificate)
    assert symloss.compare(built.loss, known).relation == "identical"


def test_a_family_keeps_its_range():
    built = construct("u**c", "c > 0")
    assert built.verdict
    assert built.loss.parameters == ("c",)
    assert same(decompose(built.loss).weight, q**c)


def test_without_a_closed_form_the_loss_is_given_by_its_slopes():
    built = construct("1 + abs(u - 1/2)")
    assert (built.verdict.verdict, built.loss.form) == ("unknown", "h-prime")
    assert symloss.analyze(built.loss).strictly_proper


@pytest.mark.parametrize(
    ("loss", "where", "floor", "excess", "scale"),
    [
        ("(q - y)**2", (), p * (1 - p), (q - p) ** 2, None),
        (Loss("u**2", form="h-prime"), (), (p - p**3) / 6, (q - p) ** 2 * (p + 2 * q) / 6, None),
        (
            "c*(softplus(z) - y*z)",
            "c > 0",
            -c * (p * sympy.log(p) + (1 - p) * sympy.log(1 - p)),
            c * (p * sympy.log(p / q) + (1 - p) * sympy.log((1 - p) / (1 - q))),
            c,
        ),
    ],
)
def test_the_floor_and_the_excess(loss, where, floor, excess, scale):
    parts = decompose(loss, where)
    assert same(parts.floor, floor)
    assert same(parts.excess, excess)
    assert parts.scale == scale
    for name in VERDICTS:
        assert getattr(parts, name)
        assert symloss.verify(getattr(parts, name).certificate)
    assert bool(parts.likelihood) == bool(parts.description_length) == (scale is not None)


def test_a_loss_with_jumps_has_no_weight():
    parts = decompose("where(y == 1, where(q < 1/2, 1, 0), where(q >= 1/2, 1, 0))")
    assert parts.weight is None
    assert parts.floor.subs(p, sympy.Rational(1, 4)) == sympy.Rational(1, 4)
    assert [getattr(parts, name).verdict for name in VERDICTS[:2]] == ["proved", "refuted"]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: decompose("abs(q - y)"), "only a proper loss"),
        (lambda: decompose(Loss("u + u*abs(u - 1/2)", form="h-prime")), "only by its slope"),
        (lambda: decompose(Loss("-sum(y*log(q))", classes=3)), "classes"),
        (lambda: construct("u", form="f"), "'weight' or 'h-prime'"),
        (lambda: construct("y*u"), "function of u alone"),
    ],
)
def test_bad_input_is_explained(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
