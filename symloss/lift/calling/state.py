"""Finds what code keeps between calls: it must not change the loss, and is put back afterwards."""

from __future__ import annotations

import copy
import inspect
import math
import pickle
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from symloss.lift.calling.code import Code
from symloss.lift.calling.subject import CodeFailed, Subject
from symloss.lift.calling.threads import one_at_a_time
from symloss.lift.errors import LiftError, random_operation

_DEPTH = 6
_LARGEST = 10_000  # a larger array is a model's weights or data, not a running statistic
_CALLS_AHEAD = (10, 10**2, 10**3, 10**4, 10**5, 10**6, 10**9)


@dataclass(frozen=True)
class _Slot:
    """A number, array or list that was found as ``space[key]``, and a copy of its contents."""

    space: dict[Any, Any]
    key: Any
    item: Any
    saved: Any

    @property
    def changed(self) -> bool:
        now = self.space.get(self.key)
        if isinstance(self.item, list):
            return now is not self.item or len(now) != len(self.saved)
        return repr(_plain(now)) != repr(_plain(self.saved))

    def restore(self) -> None:
        self.space[self.key] = self.item
        if self.changed:
            self.item[slice(None) if isinstance(self.item, list) else ...] = self.saved


def _plain(item: Any) -> Any:
    return item.tolist() if hasattr(item, "tolist") else item


def _slots(owner: Any, depth: int = _DEPTH) -> Iterator[_Slot]:
    """In an object's attributes, in theirs, and in the globals and closures that code names."""
    if depth == 0 or inspect.ismodule(owner) or inspect.isclass(owner):
        return
    if isinstance(owner, partial) or inspect.ismethod(owner):
        yield from _slots(owner.func if isinstance(owner, partial) else owner.__self__, depth)
        return
    own = owner if type(owner) is dict else getattr(owner, "__dict__", {})
    places = [(own, key) for key in own] if len(own) <= _LARGEST else []
    if inspect.isfunction(owner):
        places += [(owner.__globals__, name) for name in owner.__code__.co_names]
        for item in inspect.getclosurevars(owner).nonlocals.values():
            yield from _slots(item, depth - 2 if depth > 2 else 0)
    for space, key in places:
        item = space.get(key)
        if isinstance(item, int | float | list):
            yield _Slot(space, key, item, copy.copy(item))
        elif isinstance(shape := getattr(item, "shape", None), tuple) and hasattr(item, "tolist"):
            if math.prod(shape) <= _LARGEST and not getattr(item, "requires_grad", False):
                yield _Slot(space, key, item, copy.deepcopy(item))
        elif not inspect.isroutine(item):
            yield from _slots(item, depth - 1)


def whole_numbers_in(code: Code) -> Iterator[int]:
    """Those among the code's literals, arguments and settings, alone or in a short collection."""
    function = getattr(code.function, "forward", code.function)
    found = [*code.fixed.values(), *(slot.item for slot in _slots(code.function))]
    found += [parameter.default for parameter in code.call_parameters.values()]
    found += getattr(function, "keywords", {}).values()
    found += getattr(getattr(function, "__code__", None), "co_consts", ())
    for item in map(_plain, found):
        items = item if isinstance(item, list | tuple | set | frozenset | dict) else [item]
        if len(items) < 100:
            yield from (number for number in items if type(number) is int)


@contextmanager
def preserved(function: Callable[..., Any]) -> Iterator[list[_Slot]]:
    """Afterwards, counters, buffers and logs are as they were before the code was run."""
    with one_at_a_time():
        slots = list(_slots(function))
        try:
            yield slots
        finally:
            for slot in slots:
                slot.restore()


def _generators() -> dict[str, object]:
    return {"Python": random.getstate(), "NumPy": pickle.dumps(np.random.get_state())}


def _drawn_from(action: Callable[[], object]) -> set[str]:
    before = _generators()
    action()
    return {name for name, state in _generators().items() if state != before[name]}


def _refuse_draws(subject: Subject, run: Callable[[], object]) -> None:
    """The global generators are shared, so a draw may be another thread's.

    It is the code's if it comes with every run, and not while this thread waits.
    """
    suspects = _drawn_from(run)
    for _ in range(5):
        if not suspects:
            return
        suspects -= _drawn_from(partial(time.sleep, 0.01))
        suspects &= _drawn_from(run)
    if suspects:
        raise random_operation(f"in {subject.name} that draws from the {min(suspects)} generator")


def refuse_if_stateful(subject: Subject, run: Callable[[Subject], float]) -> None:
    """A rare coin flip, or a schedule that starts late, would not show in repeated runs."""
    subject = subject.with_code(subject.frontend.code.last_bound)
    code = subject.frontend.code
    with preserved(code.function):
        _refuse_draws(subject, partial(run, subject))
    with preserved(code.function) as slots:
        total = run(subject)
        moved = [(slot, copy.copy(slot.space.get(slot.key))) for slot in slots if slot.changed]
        for slot, after in moved:
            if slot.key in code.given or isinstance(after, list | bool | None):
                continue
            for calls in _CALLS_AHEAD:
                slot.space[slot.key] = slot.saved + calls * (after - slot.saved)
                try:
                    later = run(subject)
                except CodeFailed:
                    break
                if not math.isclose(later, total, rel_tol=1e-9):
                    raise LiftError(
                        f"{subject.name} keeps state between calls: {slot.key} changes at each "
                        "call, and the loss depends on it. The code is not one fixed loss. To "
                        f"analyse one moment of training, set it with --arg {slot.key}=VALUE."
                    )
