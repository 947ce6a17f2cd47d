"""Blocks of work shared among our own threads, with BLAS held to one.

BLAS's threads spin while they wait for each other, so that one busy process beside them makes a fit several
times slower. Ours take the next block when they are free, and sleep otherwise. The blocks depend only on the
shape of the data, and their results are combined in order, so no answer depends on the number of threads.
"""

import os
import threading
from collections.abc import Callable, Sequence
from contextvars import copy_context
from typing import TYPE_CHECKING, Any, TypeVar

from threadpoolctl import ThreadpoolController

from engine.caching import lazy
from engine.progress import report_progress

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

T = TypeVar("T")
Block = TypeVar("Block")

#: The passes are bound by memory, which more threads than this do not make faster.
_MOST_THREADS = 4


class _Threads:
    """A context in which BLAS has one thread. BLAS's setting is the whole process's, and so is this."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        #: How many threads each BLAS had, which is also how many the user allows us.
        self._allowed: list[int] = []
        self._pool: ThreadPoolExecutor | None = None

    @lazy
    def _libraries(self) -> list[Any]:
        return list(ThreadpoolController().select(user_api="blas").lib_controllers)

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1:
                self._allowed = [library.get_num_threads() for library in self._libraries]
                for library in self._libraries:
                    library.set_num_threads(1)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                for library, count in zip(self._libraries, self._allowed, strict=True):
                    library.set_num_threads(count)

    def after_fork(self) -> None:
        """A child process has none of its parent's threads."""
        self._lock, self._pool = threading.Lock(), None

    def map(self, work: Callable[[Block], T], blocks: Sequence[Block]) -> list[T]:
        """`work` for each block, in order. The calling thread works too, and alone reports progress."""
        from concurrent.futures import ThreadPoolExecutor  # a small fit never needs it

        results: dict[int, T] = {}
        waiting = iter(range(len(blocks)))

        def take_blocks(report: Callable[[], None]) -> None:
            for i in waiting:
                results[i] = work(blocks[i])
                report()

        with self:
            self._pool = self._pool or ThreadPoolExecutor(_MOST_THREADS - 1, "reweigh")
            others = min(_MOST_THREADS, len(blocks), *(self._allowed or [1])) - 1
            helpers = [
                self._pool.submit(copy_context().run, take_blocks, lambda: None) for _ in range(others)
            ]
            try:
                take_blocks(report_progress)
            finally:
                for _ in waiting:  # after a cancellation, leave the others nothing to take
                    pass
                for helper in helpers:
                    if not helper.cancel():
                        helper.result()
        return [results[i] for i in range(len(blocks))]


one_blas_thread = _Threads()
in_parallel = one_blas_thread.map

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=one_blas_thread.after_fork)
