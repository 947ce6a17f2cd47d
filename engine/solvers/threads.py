"""Blocks of work shared among our own threads, which sleep while they wait.

The blocks depend only on the shape of the data, and their results are combined in order, so no answer
depends on the number of threads.
"""

import os
from collections import deque
from collections.abc import Callable, Sequence
from contextvars import copy_context
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from engine.blas import one_blas_thread as one_blas_thread
from engine.progress import report_progress

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

T = TypeVar("T")
Block = TypeVar("Block")

#: The passes are bound by memory, which more threads than this do not make faster.
_MOST_THREADS = 4


@cache
def _pool(process: int) -> "ThreadPoolExecutor":
    """Each process has its own, since a forked one has none of its parent's threads."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(_MOST_THREADS - 1, "reweigh")


def in_parallel(work: Callable[[Block], T], blocks: Sequence[Block]) -> list[T]:
    """`work` for each block, in order. The calling thread works too, and alone reports progress.

    The others start from the far end, since threads that first write to the same page each clear it.
    """
    results: dict[int, T] = {}
    waiting = deque(range(len(blocks)))

    def take_blocks(take: Callable[[], int], report: Callable[[], None]) -> None:
        while True:
            try:
                i = take()
            except IndexError:
                return
            results[i] = work(blocks[i])
            report()

    with one_blas_thread:
        others = min(_MOST_THREADS, len(blocks), one_blas_thread.allowed) - 1
        helpers = [
            _pool(os.getpid()).submit(copy_context().run, take_blocks, waiting.pop, lambda: None)
            for _ in range(others)
        ]
        try:
            take_blocks(waiting.popleft, report_progress)
        finally:
            waiting.clear()  # after a cancellation, leave the others nothing to take
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
    return [results[i] for i in range(len(blocks))]
