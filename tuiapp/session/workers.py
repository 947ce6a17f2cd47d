"""Background work in named lanes. A newer request cancels the older, which is then never delivered."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol

from engine import InputError, Progress, watched

#: Quick work reports once, when it ends. Slower work reports after FIRST seconds, then ever less often,
#: down to once in EVERY.
FIRST, EVERY = 0.03, 0.25
#: The lanes whose results are only drawn. Any other name is a lane too.
SHOWN = FITTING, STUDYING, TEACHING = "fitting", "studying", "teaching"
SAVING = "saving"


class Host(Protocol):
    """What the dashboard needs from the program around it."""

    def post(self, call: Callable[[], None]) -> None:
        """Run this on the interface's thread, then repaint. Safe from any thread."""

    def later(self, seconds: float, call: Callable[[], bool | None]) -> None:
        """Run this after a delay, then repaint unless it returns False."""

    def copy(self, text: str) -> None: ...

    def leave(self, refusal: InputError | None = None) -> None: ...


class _Superseded(Exception):
    pass


@dataclass(eq=False)
class Task:
    work: Callable[[Progress], Iterable[Any]]
    deliver: Callable[[Any], None]
    refuse: Callable[[InputError], None]
    #: Applied, off the interface's thread, to each value that is delivered.
    prepare: Callable[[Any], Any]
    began: float = field(default_factory=time.monotonic)
    #: When it next reports.
    due: float = field(default_factory=lambda: time.monotonic() + FIRST)
    #: The share done, where the work knows it.
    share: float | None = None
    reported: bool = False


class Tasks:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.current: dict[str, Task] = {}
        self._queued: dict[str, Task] = {}
        self._running: set[str] = set()
        self._lock = threading.Lock()
        self._free = threading.Event()
        self._free.set()

    def start(
        self,
        lane: str,
        work: Callable[[Progress], Iterable[Any]],
        deliver: Callable[[Any], None],
        refuse: Callable[[InputError], None],
        prepare: Callable[[Any], Any] = lambda value: value,
    ) -> None:
        """Each lane has one thread at most, so a held key cannot pile up work."""
        with self._lock:
            self.current[lane] = self._queued[lane] = Task(work, deliver, refuse, prepare)
            if lane not in self._running:
                self._running.add(lane)
                threading.Thread(target=self._serve, args=(lane,), name=lane, daemon=True).start()

    def cancel(self, lane: str) -> None:
        self.current.pop(lane, None)

    def hurry(self, lane: str) -> None:
        """Have this lane's work report at its next check."""
        if task := self.current.get(lane):
            task.due = 0

    def awaited(self) -> list[Task]:
        """Work that the screen is waiting on and that has not yet been heard from."""
        return [task for lane, task in self.current.items() if lane in SHOWN and not task.reported]

    def close(self) -> None:
        """Cancel what only the screen wanted, and wait for what writes to disk."""
        for lane in SHOWN:
            self.cancel(lane)
        while self._running.difference(SHOWN):
            time.sleep(0.005)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Hold workers at their next check, so that painting does not share the interpreter with them."""
        self._free.clear()
        try:
            yield
        finally:
            self._free.set()

    def _serve(self, lane: str) -> None:
        while True:
            with self._lock:
                if (task := self._queued.pop(lane, None)) is None:
                    self._running.discard(lane)
                    return
            self._run(lane, task)

    def _run(self, lane: str, task: Task) -> None:
        waiting: list[Any] = []

        def report(final: bool = False, error: Exception | None = None) -> None:
            values = [task.prepare(waiting.pop())] if waiting else []
            self.host.post(lambda: self._receive(lane, task, values, final, error))

        def progress(share: float | None) -> None:
            self._free.wait()
            if self.current.get(lane) is not task:
                raise _Superseded
            task.share = task.share if share is None else share
            if time.monotonic() >= task.due:
                task.due = math.inf  # preparing a value is engine work too, and comes back here
                report()
                now = time.monotonic()
                task.due = now + min(EVERY, (now - task.began) / 8)

        def work() -> None:
            progress(None)
            for value in task.work(progress):
                waiting[:] = [value]
                progress(None)

        try:
            watched(progress, work)
            report(final=True)
        except _Superseded:
            pass
        except MemoryError:
            report(True, InputError("there is not enough memory for this"))
        except Exception as error:
            if not isinstance(error, InputError):
                waiting.clear()
            report(True, error)

    def _receive(
        self, lane: str, task: Task, values: list[Any], final: bool, error: Exception | None
    ) -> None:
        if self.current.get(lane) is not task:
            return
        task.reported = True
        if final:
            del self.current[lane]
        for value in values:
            task.deliver(value)
        if isinstance(error, InputError):
            task.refuse(error)
        elif error is not None:
            raise error
