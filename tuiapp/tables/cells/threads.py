"""Work on the pieces of a large file, shared among threads. numpy lets go of the interpreter as it works."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

T = TypeVar("T")
R = TypeVar("R")

# More threads than this only wait for the interpreter.
_MOST = 4


def in_threads(work: Callable[[T], R], pieces: Sequence[T]) -> list[R]:
    return list(as_done(work, pieces))


def as_done(work: Callable[[T], R], pieces: Sequence[T]) -> Iterator[R]:
    """The results in order, each as soon as it is there."""
    if len(pieces) > 1:
        # After freeing one large block, glibc keeps smaller ones for reuse instead of mapping each afresh.
        np.empty(2**24, dtype=np.uint8)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if len(pieces) < 2 or cores < 2:
        yield from map(work, pieces)
        return
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(min(cores, _MOST))
    try:
        yield from pool.map(work, pieces)
    finally:
        pool.shutdown(cancel_futures=True)
