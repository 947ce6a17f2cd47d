"""Starting the dashboard in whatever terminal there is."""

import gc
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from engine import InputError
from tuiapp.workspace.state import Workspace

if TYPE_CHECKING:
    from tuiapp.workspace.formats import Saved

#: A smaller file is read before the screen is taken over, so that a refusal is one plain line.
READ_FIRST = 4_000_000


def needs_ascii(environment: Mapping[str, str], coerced: bool) -> bool:
    """`coerced`: Python found the C locale and set LC_CTYPE itself, which says nothing about the terminal."""
    names = (
        ("LC_ALL", "LANG")
        if coerced and environment.get("LC_CTYPE") == "C.UTF-8"
        else ("LC_ALL", "LC_CTYPE", "LANG")
    )
    locale = next(filter(None, map(environment.get, names)), "C")
    return "utf" not in locale.lower() or environment.get("TERM", "").startswith(("linux", "vt", "ansi"))


def _take_terminal() -> None:
    """Keys come from the controlling terminal, also when standard input carried the data."""
    if not os.isatty(0):
        os.dup2(os.open("/dev/tty", os.O_RDWR), 0)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Start-up makes a great many objects and no garbage, so the collector need never look at them."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()


def launch(
    workspace: Workspace,
    lesson: str | None = None,
    ascii: bool = False,
    watch: bool = False,
    saved: "Saved | None" = None,
) -> int:
    source = workspace.source
    no_terminal = InputError(
        "the dashboard needs a terminal (over SSH, use ssh -t); without one, use reweigh fit FILE"
    )
    if not (os.isatty(1) and os.isatty(2)) or os.environ.get("TERM") == "dumb":
        raise no_terminal
    with _without_collecting():
        from tuiapp.app import Reweigh
        from tuiapp.screens.advice import is_question
        from tuiapp.session.solving import Solver
        from tuiapp.tables.sources import load_bytes

        piped = not lesson and source.scenario is None and source.path == "-"
        if piped and os.isatty(0):
            raise InputError("nothing is piped to standard input: name a FILE")
        solver = Solver(load_bytes("-") if piped else None)
        size = os.path.getsize(source.path) if os.path.isfile(source.path) else len(solver.piped or b"")
        if not lesson and size < READ_FIRST and not (watch and os.path.exists(source.path)):
            try:
                solver.begin(workspace)
            except InputError as refusal:
                if not is_question(refusal):
                    raise
        try:
            _take_terminal()
        except OSError:
            raise no_terminal from None

        ascii = ascii or needs_ascii(os.environ, bool(sys.flags.utf8_mode))
        app = Reweigh(workspace, solver, lesson, ascii, watch, saved)
    sys.setswitchinterval(0.0005)  # a busy worker hands the interpreter back to the keys this quickly
    try:
        ended_by = app.run(mouse=False)
    finally:
        app.session.finish()
    if ended_by:
        raise ended_by
    return app.return_code or 0
