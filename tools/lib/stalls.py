"""Notices when a core stands still, as a virtual machine's do, so that a run's losses can be explained."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SLEEP_SECONDS = 0.01


@contextmanager
def watching_for_stalls() -> Iterator[Callable[[], float]]:
    """Yields a function that says how many seconds late, at worst, a sleeper on any core has woken."""
    lateness = dict.fromkeys(os.sched_getaffinity(0), 0.0)
    done = threading.Event()

    def watch(core: int) -> None:
        os.sched_setaffinity(0, {core})
        before = time.monotonic()
        while not done.wait(SLEEP_SECONDS):
            now = time.monotonic()
            lateness[core] = max(lateness[core], now - before - SLEEP_SECONDS)
            before = now

    threads = [threading.Thread(target=watch, args=(core,)) for core in lateness]
    for thread in threads:
        thread.start()
    try:
        yield lambda: max(lateness.values())
    finally:
        done.set()
        for thread in threads:
            thread.join()
