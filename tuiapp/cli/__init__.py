"""The `reweigh` command. Each branch imports only what it needs, so that `--help` is instant."""

import gc
import os
import sys
from argparse import Namespace
from collections.abc import Sequence

from engine import InputError
from tuiapp.cli import parsers
from tuiapp.cli.console import Console

BAD_INPUT = 2
#: What a shell reports for a process that the signal ended.
INTERRUPTED, PIPE_CLOSED = 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    # The engine never uses OpenBLAS's threads, which would spin all through start-up and slow a busy machine.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    words = list(sys.argv[1:] if argv is None else argv)
    console = Console(ascii="--ascii" in words)
    try:
        return _run(words, console)
    except InputError as error:
        from tuiapp.cli.advice import refusal_lines

        console.warn(*refusal_lines(error))
        return BAD_INPUT
    except MemoryError:
        console.warn("there is not enough memory for this")
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED


def _run(words: list[str], console: Console) -> int:
    try:
        command, options = parsers.parse(words)
    except parsers.Answered as answer:
        console.say(str(answer))
        return 0
    if command == "completion":
        from tuiapp.cli.completion import script

        console.say(script(options.shell))
        return 0
    if command == "lesson" and options.name is None:
        console.say(_lessons())
        return 0
    if command in (None, "lesson"):
        return _dashboard(options, is_lesson=command == "lesson")
    console.progress.start()
    try:
        from engine import watched
        from tuiapp.cli import printing

        work = {"fit": printing.fit, "steps": printing.steps, "sweep": printing.sweep}[command]
        return watched(console.progress, lambda: work(options, console))
    finally:
        console.progress.stop()


def _lessons() -> str:
    from engine import aligned
    from tuiapp.lessons.catalogue import TITLES

    return "\n".join([*aligned(list(TITLES.items()), left=2), "", "Open one with: reweigh lesson NAME"])


def _dashboard(options: Namespace, is_lesson: bool) -> int:
    gc.set_threshold(50_000)  # loading numpy and building the screen make many objects and no garbage
    from tuiapp.cli.arguments import workspace_of
    from tuiapp.workspace.state import Workspace

    if is_lesson:
        workspace, saved, lesson, watch = Workspace(), None, options.name, False
    else:
        workspace, saved = workspace_of(options)
        lesson, watch = None if saved or options.file is not None else parsers.FIRST_LESSON, options.watch
        if watch and (workspace.source.path == "-" or workspace.source.scenario):
            raise InputError("--watch needs a FILE that can be read again")
    from tuiapp.launch import launch

    return launch(workspace, lesson=lesson, ascii=options.ascii, watch=watch, saved=saved)
