"""The dashboard in a real pseudo-terminal at 120×40: first frame, steps, idling and a million rows."""

import compileall
import os
import re
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import mean, median

import numpy as np

from tests.ptydrive import Terminal
from tuiapp.lessons.catalogue import LESSONS
from tuiapp.lessons.guide import pages_of

HERE = Path(__file__).parent
REWEIGH = [sys.executable, "-m", "tuiapp"]
BARE = [sys.executable, str(HERE / "bare_app.py")]
HUBER = [*REWEIGH, str(HERE.parent / "tuiapp/lessons/data/huber_train.csv"), "--delta", "0.3"]


def until_written(terminal, key, pattern, timeout=60):
    """Seconds from a key, or from the spawn, until the screen first matches. Parsing is not counted."""
    if key:
        terminal.mark()
        terminal.send(key)
    began = time.perf_counter()
    while time.perf_counter() - began < timeout:
        time.sleep(0.3)
        if moment := terminal.first_showing(lambda text: re.search(pattern, text)):
            return moment
    raise TimeoutError(f"{pattern!r} never showed:\n{terminal.text}")


def first_frame(argv, pattern):
    with Terminal(argv) as terminal:
        time.sleep(1)
        return until_written(terminal, None, pattern)


def small():
    frames = [
        (
            first_frame(BARE, "iter 0"),
            first_frame(HUBER, "iter 19"),
            first_frame(REWEIGH, "(?s)iter 0.*IRLS.*Lesson"),
            first_frame(HUBER, "disagrees"),
        )
        for _ in range(7)
    ]
    bare, *ours, verdict = map(min, zip(*frames, strict=True))
    for name, seconds in zip(("a file", "the first lesson"), ours, strict=True):
        yield (
            f"first frame of {name}: {seconds * 1e3:.0f} ms, over a bare app's {bare * 1e3:.0f}",
            seconds / bare,
            2.3,
        )
    yield "ms from the start to the file's verdict", verdict * 1e3, None
    with Terminal(BARE) as terminal:
        terminal.wait("iter 0")
        bare = median(terminal.press("n", f"iter {k}").latency for k in range(1, 20))
    with Terminal(HUBER) as terminal:
        terminal.wait("disagrees")
        terminal.press("r", "iter 0")
        steps = [terminal.press("n", f"iter {k} ") for k in range(1, 20)]
        seconds = median(step.latency for step in steps)
        yield f"a step: {seconds * 1e3:.1f} ms, over a bare app's key at {bare * 1e3:.1f}", seconds / bare, 8
        yield "kB a step, on average", mean(step.nbytes for step in steps) / 1e3, 4
        yield "kB a step, over the first five", mean(step.nbytes for step in steps[:5]) / 1e3, None
        yield (
            "ms to refit after a change of δ",
            median(terminal.press(key).latency for key in "+-" * 5) * 1e3,
            None,
        )
        written, cpu = terminal.idle(3)
        yield "bytes written while idle", written, 0
        yield "% of a core while idle", cpu * 100, 1
        terminal.press("r", "iter 0")
        yield "ms of backlog after holding n", (terminal.hold("n", 19, 60, "iter 19 ").latency or 0) * 1e3, 50
        yield "ms of backlog after holding +", (terminal.hold("+", 60, 30).latency or 0) * 1e3, 50


def large(folder):
    rng = np.random.default_rng(5)
    x = rng.normal(size=1_000_000)
    y, path = 2 * x + rng.standard_t(2, len(x)).clip(-40, 40), f"{folder}/large.csv"
    np.savetxt(path, np.c_[x, y], "%.17g", ",", header="x,y", comments="")
    with Terminal([*REWEIGH, path, "--delta", "1"]) as terminal:
        yield "a million rows: s to the answer", until_written(terminal, None, r"iter \d+ of"), None
        terminal.wait("down-weighted", timeout=60)
        terminal.press("r", "iter 0")
        yield (
            "a million rows: ms a step",
            median(terminal.press("n", f"iter {k} ", quiet=0.3).latency for k in range(1, 8)) * 1e3,
            100,
        )
        terminal.press("!", "residual", quiet=0.3)
        yield (
            "a million rows: ms a cursor move in the table",
            median(terminal.press("down", quiet=0.3).latency for _ in range(7)) * 1e3,
            100,
        )
        terminal.press("1", quiet=0.3)
        yield (
            "a million rows: ms a cursor move in the plot",
            median(terminal.press("left", quiet=0.3).latency for _ in range(7)) * 1e3,
            100,
        )
        terminal.press("escape", quiet=0.3)
        terminal.press("e", quiet=0.3)
        firsts = []
        for key in "-+-+-":
            firsts.append(until_written(terminal, key, r"iter \d+ . running"))
            terminal.wait("down-weighted", timeout=60)
        yield "a million rows: ms to the first iteration at a new δ", median(firsts) * 1e3, 100
        terminal.press("s", "orking", quiet=0)
        time.sleep(1)
        waits = [
            until_written(terminal, key, pattern)
            for key, pattern in [("?", "all keys"), ("n", r"(?s)\A(?!.*all keys)")] * 4
        ]
        yield "a million rows: ms for a key during a sweep", median(waits) * 1e3, 100


def is_finished(heading, text):
    return heading in text and "orking" not in text and "running" not in text


def lessons():
    for name in LESSONS:
        with Terminal([*REWEIGH, "lesson", name]) as terminal:
            terminal.wait("Lesson")
            waits = [
                terminal.press(".", partial(is_finished, f"Lesson {name}, {page} of"), quiet=0.3).latency
                for page in range(2, len(pages_of(name)) + 1)
            ]
        yield f"s for the slowest page of the lesson {name}", max(waits), 1


def main() -> int:
    missed = 0
    for package in ("engine", "tuiapp"):  # as an installed copy is
        compileall.compile_dir(HERE.parent / package, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder
        print("\ndashboard")
        for group in (small(), large(folder), lessons()):
            for name, value, most in group:
                verdict = "" if most is None else f"at most {most}: {'met' if value <= most else 'MISSED'}"
                missed += most is not None and value > most
                print(f"  {name:66}{value:8.2f}  {verdict}", flush=True)
    return missed


if __name__ == "__main__":
    sys.exit(bool(main()))
