"""Theorems, and the certificates that store them."""

from __future__ import annotations

import json
from collections.abc import Iterable
from copy import deepcopy
from pkgutil import resolve_name
from typing import Any, TypeVar

from symloss.kernel.context import context
from symloss.kernel.encoding import TermReader, TermWriter, as_list
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.findings import Finding, Stored
from symloss.kernel.meter import metered, tick
from symloss.kernel.proofs import RULES, Goal, Proof, Step, require
from symloss.kernel.statements import Statement

VERSION = 1
MAX_BYTES = 50_000_000
MAX_WORK = 600_000_000  # about a minute of checking
MAX_USES = 20  # of each step, on average: a shared step is checked once for each goal

# The first of these keys that a certificate has says what kind of statement it makes.
# Each is imported when it is needed, and with it the rules that it accepts.
STATEMENTS = {
    "claim": "symloss.kernel.statements:ClaimStatement",
    "cfm": "symloss.kernel.cfm.statement:CfmStatement",
    "regression": "symloss.kernel.regression.statement:RegressionStatement",
    "shift": "symloss.kernel.classes.scores:ScoresStatement",
    "classes": "symloss.kernel.classes.statement:ClassStatement",
    "loss": "symloss.kernel.binary.statement:LossStatement",
    "compare": "symloss.kernel.compare.statement:ComparisonStatement",
    "theorem": "symloss.kernel.theory.statement:TheoryStatement",
}
_Kind = TypeVar("_Kind", bound=Finding)
_BODY = ("certificate", "findings", "terms", "steps")


def goal_of(statement: Statement, stored: Stored) -> Goal:
    """What has to be proved for a finding, read from the form in which it is stored."""
    return Goal(context(), statement.claim(statement.read_finding(stored)))


class Theorem:
    """A finding about a statement, with a checked proof of exactly that.

    ``finding`` is the dict that a certificate stores, and ``found`` the ``Finding`` read from it.

    >>> import symloss
    >>> theorem = symloss.prove("exp(x) > 0").theorem
    >>> theorem.finding, theorem.describe()
    ({'verdict': 'proved'}, 'proved: exp(x) > 0')
    """

    def __init__(self, statement: Statement, finding: Stored, proof: Proof) -> None:
        self.statement, self.finding, self.proof = statement, deepcopy(dict(finding)), proof
        self.found = statement.read_finding(self.finding)
        statement.check(proof, Goal(context(), statement.claim(self.found)))
        self.lemmas = tuple(sorted(proof.lemmas))

    @property
    def example(self) -> dict[str, str] | None:
        """Checked values that meet the range or the hypotheses, or None if there are none."""
        return self.statement.example_values

    def found_as(self, kind: type[_Kind]) -> _Kind:
        """The finding, for a caller that knows which kind it asked for."""
        if not isinstance(self.found, kind):
            raise TypeError(f"the finding is no {kind.__name__}: {self.finding}")
        return self.found

    def describe(self) -> str:
        return self.statement.describe(self.found)

    def __reduce__(self) -> tuple[object, ...]:
        """Unpickling reads the statement afresh, replays the proof, and checks that they match."""
        return Theorem, (self.statement, self.finding, self.proof)

    def __repr__(self) -> str:
        return f"<Theorem {self.describe()}>"


def write(statement: Statement, theorems: Iterable[Theorem]) -> dict[str, Any]:
    """The certificate of some theorems about one statement."""
    terms = TermWriter()
    steps: list[list[Any]] = []
    numbers: dict[Proof, int] = {}

    def number(proof: Proof) -> int:
        if proof not in numbers:
            row = [
                proof.rule,
                terms.write(proof.args),
                [number(premise) for premise in proof.premises],
            ]
            numbers[proof] = len(steps)
            steps.append(row)
        return numbers[proof]

    findings = [{**theorem.finding, "proof": number(theorem.proof)} for theorem in theorems]
    content = {"certificate": VERSION, **_top_level(statement), "findings": findings}
    if (example := statement.example) is not None:
        content["example"] = {"values": dict(example.values), "proof": number(example.proof)}
    return content | {"terms": terms.rows, "steps": steps}


def _top_level(statement: Statement) -> dict[str, Any]:
    """Every certificate about one loss has its formula under "loss", whatever the labels are."""
    spec = deepcopy(statement.spec)
    if "regression" not in spec:
        return spec
    return {"loss": spec["regression"], **spec, "regression": True}


def spec_in(content: Stored) -> dict[str, Any]:
    """The statement at the top level of a certificate."""
    spec = {key: value for key, value in content.items() if key not in (*_BODY, "example")}
    if "regression" in spec:
        require(spec["regression"] is True and "loss" in spec, "a regression loss is malformed")
        spec["regression"] = spec.pop("loss")
    return spec


def verify_json(text: str | bytes) -> list[Theorem]:
    require(len(text) <= MAX_BYTES, f"the certificate is larger than {MAX_BYTES} bytes")
    try:
        content = json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise Rejected(f"the certificate is not JSON: {error}") from None
    return verify(content)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    require(len(dict(pairs)) == len(pairs), "a key is repeated, so the statement is ambiguous")
    return dict(pairs)


def verify(content: object) -> list[Theorem]:
    """The theorems that a certificate establishes. Raises Rejected unless every step checks."""
    if not isinstance(content, dict) or not all(key in content for key in _BODY):
        raise Rejected("this is not a symloss certificate")
    version = content["certificate"]
    require(
        type(version) is int and version == VERSION,
        f"this release reads certificates of version {VERSION}",
    )
    spec = spec_in(content)
    kind = next((resolve_name(name) for key, name in STATEMENTS.items() if key in spec), None)
    if kind is None or not spec.keys() <= kind.KEYS:
        raise Rejected("the certificate's statement is missing or has unknown options")
    try:
        with metered(_Allowance()):
            return _theorems(kind(deepcopy(spec)), content)
    except InputError as error:
        raise Rejected(f"the statement cannot be read: {error}") from None
    except RecursionError:
        raise Rejected("the certificate is nested too deeply") from None
    except _Exhausted:
        raise Rejected("the certificate needs more work than the kernel allows") from None


def _theorems(statement: Statement, content: dict[str, Any]) -> list[Theorem]:
    replay, theorems = _Replay(statement, content["terms"], content["steps"]), []
    require(as_list(content["findings"]), "the certificate establishes nothing")
    for entry in content["findings"]:
        require(isinstance(entry, dict), "a finding is malformed")
        finding = {key: value for key, value in entry.items() if key != "proof"}
        proof = replay.prove(goal_of(statement, finding), entry.get("proof"), len(content["steps"]))
        theorems.append(Theorem(statement, finding, proof))
    if "example" in content:
        values, number = _example_in(content["example"])
        goal = statement.example_goal(values)
        try:
            statement.add_example(values, replay.prove(goal, number, len(content["steps"])))
        except Rejected as error:
            raise Rejected(f"the example does not check: {error}") from None
    return theorems


def _example_in(entry: object) -> tuple[dict[str, str], object]:
    """The example's values, and the number of the step that is its proof."""
    match entry:
        case {"values": dict(values), "proof": number, **rest} if not rest:
            texts = (*values.keys(), *values.values())
            require(all(isinstance(text, str) for text in texts), "the example is malformed")
            return values, number
    raise Rejected("the example is malformed")


class _Exhausted(Exception):
    """Not a Rejected, which a rule may catch."""


class _Allowance:
    def __init__(self) -> None:
        self._left = MAX_WORK

    def __call__(self, work: int) -> None:
        self._left -= work
        if self._left < 0:
            raise _Exhausted


class _Replay:
    def __init__(self, statement: Statement, terms: object, steps: object) -> None:
        self._rules = statement.rules
        self._terms, self._steps = TermReader(terms, statement.operations), as_list(steps)
        self._proofs: dict[tuple[Goal, int], Proof] = {}

    def prove(self, goal: Goal, number: Any, before: int) -> Proof:
        """Check a step against a goal. Its premises come before it, so there is no cycle."""
        tick(50)
        require(type(number) is int and 0 <= number < before, "a reference to a step is wrong")
        if (goal, number) not in self._proofs:
            require(len(self._proofs) <= MAX_USES * len(self._steps), "steps are reused too often")
            name, args, premises = as_list(self._steps[number], 3)
            require(isinstance(name, str) and name in self._rules, "a step names an unknown rule")
            kinds = RULES[name].kinds
            try:
                step = Step(goal, name, *map(self._terms.read, kinds, as_list(args, len(kinds))))
                numbers = as_list(premises, len(step.premises))
            except Rejected as error:
                raise Rejected(f"step {number} ({name}) fails: {error}") from None
            proofs = [self.prove(g, n, number) for g, n in zip(step.premises, numbers, strict=True)]
            self._proofs[goal, number] = step.close(proofs)
        return self._proofs[goal, number]
