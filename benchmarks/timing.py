"""Runs work in forked processes, so that it can be timed, and stopped when it takes too long."""

import multiprocessing
import signal
import time
from itertools import chain


def _serve(work, items, seconds, sender):
    for item in items:
        signal.setitimer(signal.ITIMER_PROF, seconds)  # whose signal ends the process
        start = time.thread_time()  # the process's clock is coarse while a timer runs
        result = work(item)
        sender.send((result, time.thread_time() - start))


def timed(work, items, seconds):
    """The result and the processor time for each item. Past the limit, the result is None.

    One process takes the items in turn, and a new one takes over if it is stopped.
    """
    forking, results = multiprocessing.get_context("fork"), []
    while len(results) < len(items):
        receiver, sender = forking.Pipe(duplex=False)
        process = forking.Process(
            target=_serve, args=(work, items[len(results) :], seconds, sender)
        )
        process.start()
        sender.close()
        try:
            while len(results) < len(items):
                results.append(receiver.recv())
        except EOFError:
            results.append((None, seconds))
        process.join()
        if process.exitcode > 0:
            raise RuntimeError(f"the benchmark failed on {items[len(results) - 1]}")
    return results


def print_table(header, rows):
    """As Markdown, for the documentation."""
    for row in chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
