"""Garbled formulas and certificate files. Each is read, or refused with symloss's own error."""

import json
from pathlib import Path

from symloss.formulas.printing import show
from symloss.kernel import certificate
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.text.parser import parse_condition, parse_formula
from symloss.kernel.text.reading import FORMS, read_claim, read_loss
from tests.fuzz import certificates, claims, losses
from tests.fuzz.formulas import formula

_STORED = sorted(Path(__file__).parents[1].rglob("*v1*.json"))
SAMPLES = [
    text for path in _STORED if b'"steps"' in (text := path.read_bytes()) and len(text) < 6000
]
_WORDS = """
    x y q z p u k E pi oo 0 1 2 0.5 .5 1. 1e9 1e-4000 1e99999 1_0 007 9**9**9 + - * / ** ^ // % @
    ( ) [ ] { } , . : ; = == != < <= > >= & | ~ && || ! ? # $ \\ ' " ` and or not if else in is
    lambda for True None log( exp( max( where( clamp( pow( xlogy( sum( np. torch.nn.functional.
    .log() .clamp(min=0) min= __import__('os') x.__class__ f'{x}' b'x' 1j 0x1f ... := ->
""".split()  # noqa: SIM905
_WORDS += list(
    "\0\n\r\t\x1b\x85\xa0\u200b\u202e\ud800\ufeff\U0001f600\u0663\xb2\u207b\u221a\u03c3\u2212"
)
_BINDERS = ["forall(", "integral(", "limit(", "index(", "softmax(", "[y]", "[0]", "[1, 2]", "N"]


def _garbled(rng, text, pieces):
    for _ in range(rng.choice([0, 1, 1, 2, 4])):
        start = rng.randrange(len(text) + 1)
        end = start + rng.choice([0, 0, 1, 1, 5])
        piece = rng.choice([*rng.sample(pieces, 3), text[:0], text[start : end + 3]])
        text = text[:start] + piece * rng.choice([1] * 12 + [2, 90, 150, 3000]) + text[end:]
    return text


def _formula(rng):
    soup = rng.choice(["", " "]).join(rng.choices(_WORDS, k=rng.randint(1, 7)))
    text = rng.choice([soup, formula(rng, ["x", "k"], 3), claims.arbitrary(rng).claim])
    show(rng.choice([parse_formula, parse_condition])(_garbled(rng, text, _WORDS)))


def _statement(rng):
    where = [_garbled(rng, rng.choice(["k > 0", "k = 2", "0 < x <= 1", "k = 1 - x"]), _WORDS)]
    if rng.random() < 0.5:
        read_claim(
            {"claim": _garbled(rng, f"{formula(rng, ['x', 'k'], 2)} > k*x", _WORDS), "where": where}
        )
        return
    spec = losses.generate(rng).spec
    options = rng.choice(
        [{}, {"where": where}, {"form": rng.choice(FORMS)}, {"targets": [*where, "0"]}]
    )
    read_loss(spec | {"loss": _garbled(rng, spec["loss"], _WORDS)} | options)


def _file(rng):
    pieces = [b"[", b"]", b"{", b'"', b",", b"9", b"-", b"\xff", b"\0", b"null", b"1e999", b"NaN"]
    certificate.verify_json(_garbled(rng, rng.choice(SAMPLES), pieces))


def _contents(rng):
    """Well-formed JSON, for every kind of statement."""
    content = json.loads(rng.choice(SAMPLES))
    statement = {key: part for key, part in content.items() if key not in ("terms", "steps")}
    holder, key = rng.choice(list(certificates.places(statement)))
    if rng.random() < 0.3:
        rng.choice([certificates.alter_constant, certificates.alter_steps])(rng, content)
        statement = {}
    elif isinstance(holder[key], str) and rng.random() < 0.7:
        holder[key] = _garbled(rng, holder[key], _WORDS + _BINDERS)
    else:
        certificates.add_junk(rng, statement)
    certificate.verify(content | statement)


_READERS = [
    *[(_formula, "formulas", InputError)] * 3,
    *[(_statement, "statements", InputError)] * 2,
    (_file, "certificates", Rejected),
    (_contents, "certificates", Rejected),
]


def run(rng):
    read, kind, error = rng.choice(_READERS)
    try:
        read(rng)
    except error:
        return [f"{kind} refused"]
    return [f"{kind} read"]
