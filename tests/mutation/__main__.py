"""Mutation testing of the kernel: ``python -m tests.mutation [NAME...]``.

A name is a module, such as ``text/parser``, or how the names of some of its mutants begin, such as
``text/parser.Parser.apply``.

Each mutant replaces one function's code in a forked process, which then runs the tests that reach
the edited lines, the quickest first. No file is changed. A mutant that survives is an error, unless
a harmless*.toml says why it weakens no check.
"""

from __future__ import annotations

import gc
import multiprocessing
import os
import resource
import signal
import sys
import time
from collections import Counter
from types import CodeType, FunctionType

import pytest
from _pytest.runner import runtestprotocol

from tests.mutation.mutants import mutants
from tests.mutation.tables import KERNEL, TESTS, files_for, harmless

MAX_SECONDS = 5  # of processor time in one test, past which a mutant is taken to hang
MAX_MEMORY = 2**31
_OUTCOMES = {True: "SURVIVED", False: "killed", None: "killed by a hang or a crash"}


def in_child(work, *args):
    """The result of some work in a forked process, or None if that dies."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    if (child := os.fork()) == 0:
        try:
            sender.send(work(*args))
        finally:
            os._exit(0)
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        return None
    finally:
        os.waitpid(child, 0)


def passes(item):
    return not any(
        report.failed for report in runtestprotocol(item, log=False, nextitem=item.session)
    )


class Runner:
    """A pytest plugin that takes over once the tests are collected."""

    def __init__(self, modules, beginnings):
        self.beginnings = beginnings
        self.paths = {module: KERNEL / f"{module}.py" for module in modules}
        self.counts = Counter()

    def coverage(self, items):
        """The tests that reach each line from empty caches, and the time that each test takes."""
        caches = [x for x in gc.get_objects() if type(x).__name__ == "_lru_cache_wrapper"]
        files, reached, seconds = set(map(str, self.paths.values())), {}, []

        def trace(frame, event, _):
            if frame.f_code.co_filename not in files:
                return None
            reached.setdefault((frame.f_code.co_filename, frame.f_lineno), set()).add(len(seconds))
            return trace

        for item in items:
            for cache in caches:
                cache.cache_clear()
            start = time.process_time()
            sys.settrace(trace)
            passed = passes(item)
            sys.settrace(None)
            if not passed:
                print(f"{item.nodeid} fails without any mutant", flush=True)
                return None
            seconds.append(time.process_time() - start)
        return reached, seconds

    def survives(self, function, code, items):
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
        function.__code__ = code
        for item in items:
            signal.setitimer(signal.ITIMER_PROF, MAX_SECONDS)
            if not passes(item):
                return False
        return True

    def pytest_runtestloop(self, session):
        items = session.items
        for item in items:
            item.repr_failure = lambda error, **options: error.exconly()
        reached, seconds = in_child(self.coverage, items) or pytest.exit("the tests fail", 2)
        live = {
            (f.__code__.co_filename, f.__code__.co_qualname, f.__code__.co_firstlineno): f
            for f in gc.get_objects()
            if type(f) is FunctionType
        }
        reasons = harmless()
        gc.freeze()
        for module, path in self.paths.items():
            for mutant in mutants(module, path):
                if not mutant.name.startswith(self.beginnings):
                    continue
                # This inherits the import of annotations.
                code = compile(mutant.source(), str(path), "exec")
                while code.co_qualname != mutant.function.partition(".")[2]:
                    code = [c for c in code.co_consts if isinstance(c, CodeType)][-1]
                function = live[str(path), code.co_qualname, mutant.first_line]
                tests = set().union(*(reached.get((str(path), n), ()) for n in mutant.lines))
                chosen = [items[n] for n in sorted(tests, key=seconds.__getitem__)]
                chosen = [item for item in chosen if item.path in files_for(module)]
                outcome = (
                    reasons.get(mutant.name)
                    or _OUTCOMES[in_child(self.survives, function, code, chosen)]
                )
                self.counts[outcome] += 1
                if outcome == "SURVIVED":
                    print(f"{module}.py:{mutant.lines.start}: {mutant.name}", flush=True)
        print(f"{self.counts.total()} mutants:", dict(self.counts.most_common()))
        return True


if __name__ == "__main__":
    names = sys.argv[1:] or list(TESTS)
    modules = list(dict.fromkeys(name.partition(".")[0] for name in names))
    runner = Runner(modules, tuple(name if "." in name else f"{name}." for name in names))
    options = [
        "-qqs",
        "--disable-warnings",
        "--tb=no",
        "-p",
        "no:cacheprovider",
        "-p",
        "no:faulthandler",
    ]
    files = sorted({path for module in modules for path in files_for(module)})
    status = pytest.main([*options, *map(str, files)], [runner])
    sys.exit(status or runner.counts["SURVIVED"] > 0)
