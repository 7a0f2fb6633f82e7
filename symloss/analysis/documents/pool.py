"""Calls one function on many items, in this process and in one more for each further core."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from threading import Thread
from typing import TypeVar

from symloss.algebra.worker import Job, Process, WorkerFailed

Item = TypeVar("Item")
Value = TypeVar("Value")

_MAX_PROCESSES = 8


def parallel_map(
    function: Callable[[Item], Value],
    items: Sequence[Item],
    done: Callable[[int], object] = lambda count: None,
) -> list[Value]:
    """The results, in order. The function is a module's, and ``done`` gets a running count.

    An item that fails in another process is done again here, so that its error is raised.
    """
    name = f"{function.__module__}:{function.__name__}"
    waiting, results = deque(range(len(items))), dict[int, Value]()

    def take() -> int | None:
        with suppress(IndexError):
            return waiting.popleft()
        return None

    def serve(process: Process) -> None:
        with suppress(WorkerFailed, OSError):
            Job(f"{__name__}:_load", function, process=process).result(None)
            for index in iter(take, None):
                results[index] = Job(name, items[index], process=process).result(None)

    processes = [Process() for _ in range(min(_cores(), len(items) // 2, _MAX_PROCESSES) - 1)]
    threads = [Thread(target=serve, args=(process,), daemon=True) for process in processes]
    try:
        for thread in threads:
            thread.start()
        for index in iter(take, None):
            results[index] = function(items[index])
            done(len(results))
        if len(results) < len(items):
            for thread in threads:
                thread.join()
    finally:
        waiting.clear()
        for process in processes:
            process.stop()
    return [results[n] if n in results else function(item) for n, item in enumerate(items)]


def _load(function: object) -> None:
    """Receiving the function imports its module, so that no item waits for that."""


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
