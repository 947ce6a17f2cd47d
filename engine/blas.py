"""Holding BLAS to one thread during the engine's work.

BLAS's threads spin while they wait for each other, so that one busy process beside them makes a fit several
times slower. They also split sums differently according to their number.
"""

import threading
from contextlib import ContextDecorator
from importlib import import_module
from typing import Any

from engine.caching import lazy


class _OneThread(ContextDecorator):
    """A context or a decorator. BLAS's setting is the whole process's, so the last to leave restores it."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._counts: list[int] = []

    @lazy
    def _libraries(self) -> list[Any]:
        from threadpoolctl import ThreadpoolController

        import_module("numpy")  # only a library that is loaded can be found
        return list(ThreadpoolController().select(user_api="blas").lib_controllers)

    @property
    def allowed(self) -> int:
        """How many threads BLAS had, which is how many the user allows us in their place."""
        return min(self._counts, default=1)

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._counts = [library.get_num_threads() for library in self._libraries]
                for library in self._libraries:
                    library.set_num_threads(1)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                for library, count in zip(self._libraries, self._counts, strict=True):
                    library.set_num_threads(count)


one_blas_thread = _OneThread()
