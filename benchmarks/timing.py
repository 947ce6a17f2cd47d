"""Best-of-several timing."""

from collections.abc import Callable
from time import perf_counter, sleep
from typing import TypeVar

T = TypeVar("T")

#: A call is repeated for this many seconds, and at least three times unless that is well past SLOW.
PATIENCE, SLOW = 0.4, 1.2


def best(call: Callable[[], T], least: int = 1) -> tuple[float, T]:
    """The shortest time in seconds, and the result. The call is made at least `least` times."""
    # numpy and scipy each have BLAS threads, which spin for a while after use and would slow the other's.
    sleep(0.15)
    times: list[float] = []
    while len(times) < least or sum(times) < (PATIENCE if len(times) > 2 else SLOW):
        start = perf_counter()
        result = call()
        times.append(perf_counter() - start)
    return min(times), result


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def outcome(met: bool) -> str:
    return "ok" if met else "MISSED"
