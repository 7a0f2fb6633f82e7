"""Stored certificates verify for ever. Altered, false and hostile ones never do."""

import json
from pathlib import Path

import pytest

import symloss
from symloss.kernel import certificate
from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.statements import ClaimStatement
from tests.kernel.uses import provable

FOLDER = Path(__file__).parent / "certificates"


def stored(name):
    return json.loads((FOLDER / f"v1-{name}.json").read_text(encoding="utf-8"))


def assert_rejected(content, reason=None):
    with pytest.raises(Rejected, match=reason):
        certificate.verify(content)


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.json")), ids=lambda path: path.stem)
def test_a_stored_certificate_verifies_and_is_written_back(path):
    theorems = certificate.verify_json(path.read_bytes())
    findings = json.loads(path.read_bytes())["findings"]
    assert [t.finding for t in theorems] == [
        {key: value for key, value in finding.items() if key != "proof"} for finding in findings
    ]
    again = certificate.verify(certificate.write(theorems[0].statement, theorems))
    assert [t.describe() for t in again] == [t.describe() for t in theorems]


def test_a_theorem_says_what_it_establishes():
    (theorem,) = certificate.verify(stored("claim-log-tangent"))
    assert theorem.describe() == "proved: x - 1 - log(x) >= 0 where x>0"
    assert theorem.lemmas == ("mean value theorem",)
    (theorem,) = certificate.verify(stored("claim-undefined"))
    assert theorem.describe() == "refuted: (9*x**2 - 1)/(3*x - 1) > 0 where 0<x<1, at x = 1/3"
    said = [theorem.describe() for theorem in certificate.verify(stored("loss-squared-error"))]
    assert said[0] == "(q-y)**2: proper is proved"
    assert said[-1] == "(q-y)**2: at p = 0.3 the only minimiser is q = 3/10"


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("claim-log-tangent", {"claim": "x - 1 - log(x) > 0"}),
        ("claim-log-tangent", {"claim": "x - 1 - log(x) >= 1e-40"}),
        ("claim-log-tangent", {"where": ["x>=0"]}),
        ("claim-log-tangent", {"where": []}),
        ("claim-log-tangent", {"claim": "x >"}),
        ("claim-log-tangent", {"loss": "(q-y)**2"}),
        ("claim-log-tangent", {"comment": "x is at most 1"}),
        ("claim-log-tangent", {"certificate": 2}),
        ("claim-log-tangent", {"certificate": True}),
        ("claim-log-tangent", {"findings": []}),
        ("claim-log-tangent", {"findings": ["proved"]}),
        ("claim-pinsker", {"claim": "p*log(p/q) + (1-p)*log((1-p)/(1-q)) - 2.01*(p-q)**2 >= 0"}),
        ("claim-pinsker-too-strong", {"where": ["0<p<1e-9", "0<q<1"]}),
        ("claim-undefined", {"claim": "3*x + 1 > 0"}),
        ("claim-intervals", {"where": ["1<=x<=2", "1<=y<=33/32"]}),
        ("loss-squared-error", {"loss": "(q-y)**4"}),
        ("loss-squared-error", {"targets": ["0.9", "0.1"]}),
        ("loss-squared-error", {"form": "gradient"}),
        ("loss-minkowski", {"where": ["R>0"]}),
        ("loss-minkowski", {"where": ["R>=1"]}),
        ("loss-slope", {"form": "f"}),
        ("loss-hinge", {"loss": "max(0, 1-(2*y-1)*z)**2"}),
    ],
)
def test_an_altered_statement_is_rejected(name, change):
    assert_rejected(stored(name) | change)


@pytest.mark.parametrize("name", ["claim-log-tangent", "claim-softplus"])
def test_every_step_is_needed_and_checked(name):
    for index, (rule, args, premises) in enumerate(stored(name)["steps"]):
        changes = [["assume" if rule == "split" else "split", [], premises], None, [rule, args]]
        changes += [[rule, [*args, 0], premises], [rule, args, [*premises, 0]]]
        changes += [["trust", args, premises], [[], args, premises]]
        for wrong in (index, -1, 10**9, "0", False) if premises else ():
            changes += [[rule, args, premises[1:]], [rule, args, [wrong, *premises[1:]]]]
        for change in changes:
            content = stored(name)
            content["steps"][index] = change
            assert_rejected(content)


def test_a_step_cannot_be_its_own_premise():
    assert_rejected(claiming("1 < 0") | {"steps": [["weaken", [[]], [0]]]}, "reference to a step")


def test_a_theorem_needs_a_proof_of_its_own_goal():
    (theorem,) = certificate.verify(stored("claim-log-tangent"))
    with pytest.raises(Rejected, match="something else"):
        certificate.Theorem(ClaimStatement({"claim": "1 < 0"}), theorem.finding, theorem.proof)
    with pytest.raises(Rejected, match="something else"):
        certificate.Theorem(theorem.statement, theorem.finding, theorem.proof.premises[0])


def established(spec, finding):
    statement = (ClaimStatement if "claim" in spec else LossStatement)(spec)
    try:
        return provable(certificate.goal_of(statement, finding), 1500) is not None
    except (Rejected, InputError):
        return False


def refuted(**values):
    return {"verdict": "refuted", "counterexample": values}


POSITIVE = {"claim": "x > 1", "where": ["x > 0"]}
SQUARE = {"loss": "(q - y)**2"}
WEIGHTED = {"loss": "w*y*(1 - q)**2 + (1 - y)*q**2", "where": ["w > 0"]}
NO_MINIMISER = {"loss": "where(q > 1/2, q, 2) + 0*y"}
TWO_MINIMISERS = {"loss": "(q - 1/4)**2*(q - 3/4)**2 + 0*y"}
NOT_PROPER = {"property": "proper"} | refuted(w="2", p="1/2", q="2/3")


@pytest.mark.parametrize(
    ("spec", "finding"),
    [
        (POSITIVE, refuted(x="1")),
        ({"claim": "log(x) > 0", "where": ["x > 0", "log(x) > 1"]}, {"verdict": "proved"}),
        (WEIGHTED, NOT_PROPER),
        (WEIGHTED, {"threshold": "1/(1 + w)"}),
        (SQUARE, {"property": "convex", "holds_iff": "True"}),
        (SQUARE, {"optimum": "p"}),
        (SQUARE, {"at": "1/3", "between": ["1/3", "1/3"]}),
        (SQUARE, {"at": "1/3", "between": ["0.3", "0.4"]}),
        (SQUARE, {"posterior": "q", "on": ["0", "1"]}),
    ],
)
def test_a_true_finding(spec, finding):
    assert established(spec, finding)


@pytest.mark.parametrize(
    ("spec", "finding"),
    [
        *((POSITIVE, refuted(x=x)) for x in ("2", "0", "1/0", "x", "w", 1, "oo")),
        (POSITIVE, refuted()),
        (POSITIVE, refuted(x="1", w="1")),
        (POSITIVE, refuted(x="1") | {"note": ""}),
        (POSITIVE, {"verdict": "proved"}),
        (POSITIVE, {"verdict": "unknown"}),
        ({"claim": "x == x"}, refuted(x="1/0")),
        ({"claim": "x == x"}, {"verdict": "proved", "counterexample": {"x": "1"}}),
        ({"claim": "x > x"}, refuted(x="w")),
        (WEIGHTED | {"where": ["0 < w < 2"]}, NOT_PROPER),
        (WEIGHTED, NOT_PROPER | {"holds_iff": "False"}),
        (WEIGHTED, {"property": "symmetric", "holds_iff": "False"}),
        (WEIGHTED, {"property": "symmetric", "holds_iff": "True"}),
        (SQUARE, {"property": "convex", "holds_iff": "a == a"}),
        (SQUARE, {"property": "convex", "holds_iff": "True", "verdict": "refuted"}),
        (SQUARE, {"property": "convex", "verdict": "proved", "holds_iff": "False"}),
        (SQUARE, {"property": ["convex"], "verdict": "proved"}),
        (SQUARE, {"property": "sigmoid_is_posterior", "verdict": "proved"}),
        ({"loss": "(z - y)**2"}, {"property": "proper", "verdict": "proved"}),
        *((SQUARE, {"optimum": text}) for text in ("p/2", "(1 + p)/2", "q")),
        (SQUARE, {"optimum": "p", "property": "proper"}),
        (NO_MINIMISER, {"optimum": "p"}),
        *((SQUARE, {"at": "1/3", "between": [x, x]}) for x in ("1/4", "1/2", "oo")),
        (SQUARE, {"at": "1/3", "between": ["0.1", "0.2"]}),
        (SQUARE, {"at": "1/3", "between": ["0.3", "0.4"], "optimum": "0"}),
        (SQUARE, {"at": "2", "between": ["1", "1"]}),
        ({"loss": "(z - y)**2"}, {"at": "2", "between": ["1", "3"]}),
        *((NO_MINIMISER, {"at": "1/3", "between": [x, "0.6"]}) for x in ("0.4", "0.6")),
        (TWO_MINIMISERS, {"at": "1/3", "between": ["0", "1"]}),
        *((SQUARE, {"posterior": text, "on": ["0", "1"]}) for text in ("q/2", "2*q", "p")),
        (SQUARE, {"posterior": "q/2", "on": ["1/2", "1/2"]}),
        (SQUARE, {"posterior": "q", "on": ["0", "1"], "optimum": "0"}),
        (NO_MINIMISER, {"posterior": "q", "on": ["0", "1"]}),
        *((SQUARE, {"threshold": text}) for text in ("1/3", "2/3")),
        (SQUARE, {"threshold": "1/2", "optimum": "0"}),
        ({"loss": "q + 0*y"}, {"threshold": "1"}),
    ],
)
def test_a_false_or_malformed_finding(spec, finding):
    assert not established(spec, finding)


def with_terms(rows, rule="have", claim="1 > 0"):
    """A certificate that makes the kernel read the terms, and check that the last is defined."""
    last = len(rows) - 1
    return {
        "certificate": 1,
        "claim": claim,
        "findings": [{"verdict": "proved", "proof": 1}],
        "terms": [*rows, ["compare", 7, [last, last]]],
        "steps": [["evident", [], []], [rule, [last + 1], [0, 0]]],
    }


X, ONE = ["var", "x", []], ["num", "1", []]


def test_well_formed_terms_are_read():
    rows = [X, ["poly", [["2", 3], ["-1/2", 0]], [0]], ["expk", "1/2", [1]], ["ipow", -2, [2]]]
    assert certificate.verify(with_terms([["and", None, []], X]))
    assert certificate.verify(with_terms([X, ["poly", [["2", 3]], [0]], ["ipow", 2, [1]]]))
    assert certificate.verify(with_terms(rows))


@pytest.mark.parametrize(
    "row",
    [
        *(["num", value, []] for value in (1, "1.5", "1/0", "1/-2", " 1", "9" * 4001, None)),
        *(["var", name, []] for name in ("$z", "$x", "", 1)),
        *(["ipow", n, [0]] for n in (True, 1.0, "2", 10**6)),
        *(["exp", None, args] for args in ([], [0, 0], [3], [-1], [True], "0", [1], [2])),
        *(
            ["poly", rows, [0]]
            for rows in ([["1"]], [["1", -1]], [["1", 0], ["1", 2001]], [[1, 1]], 0)
        ),
        ["poly", [["1", 1]] * 20_001, [0]],
        ["poly", [["1", *[1] * 201]], [0] * 201],
        ["exp", 1, [0]],
        ["add", None, []],
        ["has", "proper", [0]],
        [["exp"], None, [0]],
        ["compare", 8, [0, 0]],
        ["oo", 0, []],
        ["not", None, [0]],
        ["exp", None],
        "x",
    ],
    ids=lambda row: str(row)[:30],
)
def test_a_malformed_term_is_rejected(row):
    assert_rejected(with_terms([X, ["and", None, []], ["oo", 1, []], row, ONE]))


def tower(first, op, height):
    """Each row uses the one before it twice."""
    return [first, *([op, None, [n, n]] for n in range(height))]


def substituting(rows, value):
    """A certificate that puts a value for x in the last of the terms."""
    size = len(rows)
    rows = [*rows, ["compare", 7, [size - 1] * 2], ["and", None, []], ["not", None, [size + 1]]]
    rows += [["or", None, [size + 2, size]], value]
    steps = [["evident", [], []], ["instance", [size + 3, ["x"], [size + 4]], [0, 0]]]
    return with_terms([ONE]) | {"terms": rows, "steps": steps}


def claiming(text, *where):
    steps = [["evident", [], []], ["assume", [], [0]]]
    findings = [{"verdict": "proved", "proof": len(where) and 1}]
    return {"certificate": 1, "claim": text, "where": where, "findings": findings} | {
        "terms": [],
        "steps": steps,
    }


HOSTILE = {
    "deep term": lambda: with_terms([X, *(["exp", None, [n]] for n in range(200))]),
    "doubling condition": lambda: with_terms([*tower(["and", None, []], "and", 99), ONE]),
    "doubling product": lambda: substituting(tower(X, "mul", 99), ["var", "w", []]),
    "squaring number": lambda: substituting(tower(X, "mul", 99), ["num", "3", []]),
    "huge power": lambda: substituting([X, ["ipow", 999_999, [0]]], ["num", "9" * 4000, []]),
    "huge degree": lambda: with_terms(tower(X, "mul", 99)),
    "huge coefficients": lambda: claiming("(x + 1e3999)**2000 < 0"),
    "many terms": lambda: claiming("(a + b + c + d + e + f + g + h)**99 < 0"),
    "huge bounds": lambda: claiming("x**2000 + x < 3", "1e-3999 < x < 1e3999"),
    "huge quotient": lambda: claiming(
        "(x**999 - 1)*(w**999 - 1)*(v**999 - 1)/((x - 1)*(w - 1)*(v - 1)) < 0",
        *(f"{name} > 1" for name in "xwv"),
    ),
    "power of a root": lambda: with_terms(
        [
            *(["var", name, []] for name in "abcde"),
            ["poly", [["1", *(2 * (i == j) for j in range(5))] for i in range(6)], [*range(5)]],
            ["sqrt", None, [5]],
            ["poly", [["1", 2000]], [6]],
        ]
    ),
    "close roots": lambda: claiming("x**100 - 2*(1e99*x - 1)**2 > 0"),
    "huge logarithm": lambda: claiming("log((1e3999 + 1)*x/x + 6) < 0", "x > 0"),
    "huge exponent": lambda: claiming("2**(1e3999*x/x) < 0", "x > 0"),
    "tower": lambda: claiming("exp(exp(exp(exp(exp(9))))) < 9"),
    "long proof": lambda: (
        claiming("1 > 0")
        | {
            "findings": [{"verdict": "proved", "proof": 5000}],
            "steps": [["evident", [], []], *(["weaken", [[]], [n]] for n in range(5000))],
        }
    ),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_certificate_is_rejected(name):
    assert_rejected(HOSTILE[name]())


def test_shared_steps_cannot_multiply_the_work():
    names = [["var", f"x{n}", []] for n in range(40)]
    steps = [["evident", [], []], *(["cases", [n, [1, 6]], [n, n]] for n in range(40))]
    content = claiming("1 > 0") | {"terms": names, "steps": steps}
    assert_rejected(content | {"findings": [{"verdict": "proved", "proof": 40}]}, "reused")


def numbers(count, first=2):
    return [["num", str(first + n), []] for n in range(count)]


def ending(rows, steps):
    findings = [{"verdict": "proved", "proof": len(steps) - 1}]
    return with_terms([ONE]) | {"terms": rows, "steps": steps, "findings": findings}


LONG_TRUTH = tower(["and", None, []], "and", 12)
EVIDENT = ["evident", [], []]
LABORIOUS = {
    "many names": lambda: with_terms(
        [*(["var", f"x{n}", []] for n in range(4000)), ["add", None, [*range(4000)]], ONE]
    ),
    "shared condition": lambda: with_terms(
        [
            *LONG_TRUTH,
            *numbers(20),
            *(["where", None, [12, n, n]] for n in range(13, 33)),
            ["add", None, [*range(33, 53)]],
        ]
    ),
    "long sum": lambda: with_terms([X, ["add", None, [0] * 9000]]),
    "many logarithms": lambda: with_terms(
        [
            *numbers(9, 10**3999),
            *(["log", None, [n]] for n in range(9)),
            ["add", None, [*range(9, 18)]],
        ]
    ),
    "long numbers": lambda: with_terms(
        [
            *numbers(100),
            ["num", f"{10**3999 + 1}/{10**3999}", []],
            ["ipow", 7, [100]],
            *(["mul", None, [n, 101]] for n in range(100)),
            ["max", None, [*range(102, 202)]],
        ]
    ),
    "powers of one": lambda: with_terms([ONE, ["poly", [["1", *[2000] * 100]], [0] * 100]]),
    "many facts and cases": lambda: ending(
        [X, ["num", "0", []], ["compare", 7, [0, 1]]],
        [EVIDENT, ["cases", [0, [7] * 900], [0] * 900], ["weaken", [[2] * 900], [1]]],
    ),
    "long statement": lambda: claiming("x > 0", *(f"x > {n}" + " + 0" * 99 for n in range(20))),
}


@pytest.mark.parametrize("name", LABORIOUS)
def test_every_kind_of_work_is_counted(name, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(certificate, "MAX_WORK", 1_000_000)
        assert_rejected(LABORIOUS[name](), "more work")
    assert certificate.verify(LABORIOUS[name]())


def test_work_and_size_are_limited(monkeypatch):
    monkeypatch.setattr(certificate, "MAX_WORK", 100)
    assert_rejected(stored("claim-pinsker"), "more work")
    monkeypatch.setattr(certificate, "MAX_BYTES", 100)
    with pytest.raises(Rejected, match="larger than"):
        certificate.verify_json(json.dumps(stored("claim-pinsker")))


@pytest.mark.parametrize(
    "text",
    ["", "[]", '{"certificate": 1, "claim": "1 > 0"}', "null", b"\xff", "[" * 100_000, "9" * 5000],
    ids=lambda t: repr(t[:5]),
)
def test_a_file_that_is_no_certificate(text):
    with pytest.raises(Rejected):
        certificate.verify_json(text)


def test_a_statement_cannot_hide_behind_a_repeated_key():
    text = json.dumps(stored("claim-log-tangent")).replace("{", '{"claim": "1 < 0", ', 1)
    with pytest.raises(Rejected, match="repeated"):
        certificate.verify_json(text)


def test_editing_a_certificate_does_not_change_what_its_theorem_says():
    verdict = symloss.prove("x > 0", ["x > 1"])
    content = verdict.certificate
    (theorem,) = symloss.verify(content)
    content["where"][0] = "x < -5"
    assert theorem.describe() == "proved: x > 0 where x > 1"
