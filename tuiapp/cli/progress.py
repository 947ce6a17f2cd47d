"""A line on standard error that says what a long command is doing."""

import sys
import threading
import time
from contextlib import suppress

#: The line appears after this many seconds, and is then redrawn at this interval.
DELAY, INTERVAL = 1.0, 0.2


class ProgressLine:
    """A Progress callback. Its own thread draws it, since a long call into a library reports nothing."""

    def __init__(self) -> None:
        self._stage = "Working"
        self._share: float | None = None
        self._width = 0
        self._lock = threading.Lock()
        self._done = threading.Event()

    def __call__(self, share: float | None) -> None:
        if share is not None:
            self._share = share

    def stage(self, text: str) -> None:
        self._stage, self._share = text, None

    def start(self) -> None:
        if sys.stderr is not None and sys.stderr.isatty():
            threading.Thread(target=self._draw, args=(time.monotonic(),), daemon=True).start()

    def stop(self) -> None:
        self._done.set()
        self.clear()

    def clear(self) -> None:
        """Make way for a message."""
        with self._lock:
            if self._width:
                self._write(" " * self._width + "\r")
                self._width = 0

    def _draw(self, began: float) -> None:
        self._done.wait(DELAY - INTERVAL)
        while not self._done.wait(INTERVAL):
            share = "" if self._share is None else f" {self._share:.0%}"
            text = f"{self._stage}...{share} ({time.monotonic() - began:.0f} s)"
            with self._lock:
                if not self._done.is_set():
                    self._width = max(self._width, len(text))
                    self._write(text.ljust(self._width))

    def _write(self, text: str) -> None:
        with suppress(OSError):
            sys.stderr.write("\r" + text)
            sys.stderr.flush()
