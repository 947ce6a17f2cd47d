"""Standard output and standard error, whatever they can encode."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TextIO

from engine import InputError
from tuiapp.cli.progress import ProgressLine
from tuiapp.reports.plain import to_ascii
from tuiapp.tables.phrases import clean


@dataclass(frozen=True)
class Console:
    ascii: bool = False
    progress: ProgressLine = field(default_factory=ProgressLine)

    def spell(self, text: str, stream: TextIO | None = None) -> str:
        """The text as standard output, or `stream`, can show it."""
        try:
            text.encode("ascii" if self.ascii else getattr(stream or sys.stdout, "encoding", None) or "utf-8")
        except UnicodeError:
            return to_ascii(text)
        return text

    def say(self, text: str) -> None:
        self.send(self.spell(text.rstrip("\n") + "\n"))

    def send(self, content: str | bytes) -> None:
        """To standard output, unchanged."""
        self.progress.stop()
        if sys.stdout is None:
            return
        try:
            if isinstance(content, str):
                sys.stdout.write(content)
            else:
                sys.stdout.buffer.write(content)
            sys.stdout.flush()
        except OSError as error:
            # Python flushes again as it exits, and would report the same failure with a traceback.
            with suppress(OSError, ValueError), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), sys.stdout.fileno())
            if isinstance(error, BrokenPipeError):
                raise
            raise InputError(f"cannot write the output: {str(error.strerror).lower()}") from error

    def warn(self, message: str, under: Sequence[str] = ()) -> None:
        """One line on standard error, and any that are to be set under it."""
        self.progress.clear()
        lines = [f"reweigh: {clean(message)}", *(f"  {line}" for line in under)]
        if sys.stderr is not None:
            with suppress(OSError):
                print(self.spell("\n".join(lines), sys.stderr), file=sys.stderr)
