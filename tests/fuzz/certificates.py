"""Damages genuine certificates. ``verify`` has to reject each, or else state something true."""

import json
import re
from copy import deepcopy

import symloss
from symloss.kernel import certificate
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import RULES
from tests.fuzz import claims, losses
from tests.fuzz.formulas import RELATIONS, Interval

MUTANTS = 12  # of each certificate
_JUNK = [None, True, -1, 0, 1, 7, 10**30, 1.5, "", "x", "$z", "1/0", "oo", "9" * 4000, [], [0], {}]
_JUNK += [[[]], {"": "1"}, "proved", "refuted", json.loads("[" * 200 + "]" * 200)]


def places(content):
    """Each container inside, with each of its keys."""
    keys = content if isinstance(content, dict) else range(len(content))
    for key in keys:
        yield content, key
        if isinstance(content[key], dict | list):
            yield from places(content[key])


def _reworded(rng, text):
    """The text with one relation, number or operator changed."""
    tokens = list(re.finditer(r"[<>=!]=|[<>]|\d+|(?<= )[-+](?= )|\b(max|min|and|or)\b", text))
    if not tokens:
        return text
    token = rng.choice(tokens)
    if token[0] in RELATIONS:
        new = rng.choice(RELATIONS)
    elif token[0].isdigit():
        new = str(rng.choice([0, 1, 2, int(token[0]) + 1]))
    else:
        new = {"+": "-", "-": "+", "max": "min", "min": "max", "and": "or", "or": "and"}[token[0]]
    return text[: token.start()] + new + text[token.end() :]


def alter_statement(rng, content):
    key = "claim" if "claim" in content else "loss"
    content[key] = _reworded(rng, content[key])


def alter_domain(rng, content):
    if where := content["where"]:
        text = where.pop(rng.randrange(len(where)))
        where += [_reworded(rng, text)] * (rng.random() < 0.7)


def alter_finding(rng, content):
    holder, key = rng.choice(list(places(content["findings"])))
    if key in ("property", "verdict"):
        holder[key] = rng.choice([*losses.PROPERTIES, "proved", "refuted"])
    elif isinstance(holder[key], str):
        holder[key] = _reworded(rng, holder[key])


def alter_constant(rng, content):
    found = places([content["terms"], content["steps"]])
    holder, key = rng.choice([p for p in found if isinstance(p[0][p[1]], int | str)])
    if isinstance(holder[key], int):
        holder[key] += rng.choice([-2, -1, 1, 2, 2000, 999_000])
    else:
        holder[key] = rng.choice([_reworded(rng, holder[key]), "-" + holder[key], "7" * 3000])


def alter_steps(rng, content):
    steps = content["steps"]
    i, j = (rng.randrange(len(steps)) for _ in "ij")
    match rng.choice(["drop", "swap", "skip", "cycle", "rename", "close"]):
        case "drop":
            del steps[i]
        case "swap":
            steps[i], steps[j] = steps[j], steps[i]
        case "skip":
            steps[i][2] = steps[i][2][1:]
        case "cycle":
            steps[i][2] = [max(i, j) for _ in steps[i][2]]
        case "rename":
            steps[i][0] = rng.choice(sorted(RULES))
        case "close":
            steps[i] = ["evident", [], []]


def add_junk(rng, content):
    holder, key = rng.choice(list(places(content)))
    holder[key] = deepcopy(rng.choice(_JUNK))


_MEANING = [alter_statement, alter_domain, alter_finding]
_PROOF = [alter_constant, alter_steps, add_junk]


def _claim(rng):
    """A certificate, and a check of what an altered one establishes."""
    case = claims.generate(rng)
    anywhere = case._replace(box=dict.fromkeys(case.box, Interval(None, None)))

    def check(spec, finding):
        trials = [*claims.points(case, rng), *claims.points(anywhere, rng)]
        claims.check(spec["claim"], spec["where"] or [], finding, trials)

    return symloss.prove(case.claim, case.where, timeout=claims.SECONDS).certificate, check


def _loss(rng):
    case = losses.generate(rng)
    statement, outcomes = losses.theorems(case)
    found = [outcome for outcome in outcomes if isinstance(outcome, certificate.Theorem)]

    def check(spec, finding):
        altered = case._replace(spec=spec | {"where": case.spec["where"]}, values=spec["loss"])
        risks = losses.oracles(altered, rng)
        inside = [
            r for r in risks if all(losses.oracle.holds(c, r.setting) for c in spec["where"] or [])
        ]
        losses.check(altered, finding, inside if case.spec["where"] else risks)

    usable = found and "form" not in case.spec
    return certificate.write(statement, [rng.choice(found)]) if usable else None, check


def run(rng):
    try:
        genuine, check = rng.choices([_claim, _loss], [12, 1])[0](rng)
    except symloss.InputError:
        return []
    genuine, outcomes = json.loads(json.dumps(genuine)), []
    for _ in range(MUTANTS if genuine else 0):
        content = deepcopy(genuine)
        for alter in rng.sample(_MEANING, rng.randint(0, 1)) + rng.sample(
            _PROOF, rng.randint(0, 1)
        ):
            alter(rng, content)
        if content == genuine:
            continue
        try:
            theorems = certificate.verify_json(json.dumps(content))
        except Rejected:
            outcomes.append("mutants rejected")
            continue
        for theorem in theorems:
            check(theorem.statement.spec, theorem.finding)
        outcomes.append("mutants accepted, with a true statement")
    return outcomes
