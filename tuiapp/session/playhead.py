"""Which iteration is on show, and playing through them."""

from collections.abc import Callable

from tuiapp.session.workers import Host

#: Iterations a second.
SPEEDS = (0.5, 1, 2, 4, 8, 15, 30)


class Playhead:
    def __init__(self, host: Host, last: Callable[[], int], running: Callable[[], bool]) -> None:
        self.host, self.last, self.running = host, last, running
        #: None follows the end of the log, wherever that goes.
        self.wanted: int | None = None
        self.speed = 2.0
        self._turn: object | None = None

    @property
    def at(self) -> int:
        return self.last() if self.wanted is None else min(self.wanted, self.last())

    @property
    def playing(self) -> bool:
        return self._turn is not None

    def go(self, iteration: int | None) -> None:
        self._turn = None
        self._set(iteration)

    def step(self, by: int) -> None:
        self.go((self.wanted if self.wanted is not None and self.running() else self.at) + by)

    def _set(self, iteration: int | None) -> None:
        at_end = iteration is None or (iteration >= max(1, self.last()) and not self.running())
        self.wanted = None if at_end or iteration is None else max(0, iteration)

    def toggle(self) -> None:
        if self.playing:
            self._turn = None
            return
        if self.wanted is None or self.wanted >= self.last():
            self.wanted = 0
        self._wait()

    def hurry(self, by: int) -> None:
        self.speed = SPEEDS[max(0, min(len(SPEEDS) - 1, SPEEDS.index(self.speed) + by))]

    def _wait(self) -> None:
        self._turn = turn = object()

        def tick() -> None:
            if self._turn is turn:
                self._set(self.at + 1)
                self._turn = None
                if self.wanted is not None and (self.wanted <= self.last() or self.running()):
                    self._wait()

        self.host.later(1 / self.speed, tick)
