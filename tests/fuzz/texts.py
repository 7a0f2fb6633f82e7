"""Garbled formulas and certificate files. Each is read, or refused with symloss's own error."""

from pathlib import Path

from symloss.kernel import certificate
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.parser import parse_condition, parse_formula
from symloss.kernel.printing import show
from symloss.kernel.reading import FORMS, read_claim, read_loss
from tests.fuzz import claims, losses
from tests.fuzz.formulas import formula

SAMPLES = sorted((Path(__file__).parents[1] / "kernel" / "certificates").glob("*.json"))
_WORDS = """
    x y q z p u k E pi oo 0 1 2 0.5 .5 1. 1e9 1e-4000 1e99999 1_0 007 9**9**9 + - * / ** ^ // % @
    ( ) [ ] { } , . : ; = == != < <= > >= & | ~ && || ! ? # $ \\ ' " ` and or not if else in is
    lambda for True None log( exp( max( where( clamp( pow( xlogy( sum( np. torch.nn.functional.
    .log() .clamp(min=0) min= __import__('os') x.__class__ f'{x}' b'x' 1j 0x1f ... := ->
""".split()  # noqa: SIM905
_WORDS += list(
    "\0\n\r\t\x1b\x85\xa0\u200b\u202e\ud800\ufeff\U0001f600\u0663\xb2\u207b\u221a\u03c3\u2212"
)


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
    sample = rng.choice([path for path in SAMPLES if path.stat().st_size < 5000]).read_bytes()
    certificate.verify_json(_garbled(rng, sample, pieces))


def run(rng):
    read, kind, error = rng.choices(
        [
            (_formula, "formulas", InputError),
            (_statement, "statements", InputError),
            (_file, "files", Rejected),
        ],
        [3, 2, 1],
    )[0]
    try:
        read(rng)
    except error:
        return [f"{kind} refused"]
    return [f"{kind} read"]
