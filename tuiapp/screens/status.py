"""The status line: the iteration, the equation, and how the points on show differ from the file."""

import numpy as np

from engine.digits import counted
from tuiapp.drawing.text import Line, Pen
from tuiapp.reports.wording import equation
from tuiapp.session.session import Session
from tuiapp.session.workers import FITTING, STUDYING
from tuiapp.workspace.sample import Sample


def busy(session: Session, lane: str, word: str) -> str:
    """The word with the share done, while that lane has work."""
    task = session.tasks.current.get(lane)
    if task is None:
        return ""
    return word if task.share is None else f"{word} {task.share:.0%}"


def run_failed(session: Session) -> bool:
    run = session.current
    return bool(run and run.ready and run.analysis and run.analysis.run_failed)


def status(session: Session, pen: Pen, width: int) -> Line:
    run, step = session.run, session.shown
    parts = [(state, "accent") for state in _states(session) if state]
    right: Line = []
    if run is not None:
        if step is not None:
            total = f" of {len(run.steps) - 1}" if run.analysis else ""
            parts = [
                (f"iter {session.playhead.at}{total}", "bold"),
                *parts,
                (equation(step, run.sample.dataset), ""),
            ]
        right = _differences(run.sample, pen)
    left: Line = [("─ ", "dim")] if parts else []
    if run_failed(session):
        left += [(" RUN FAILED ", "badge"), (" ", "")]
    for place, part in enumerate(parts):
        left += [(" · ", "dim"), part] if place else [part]
    if run is not None:
        name = f" {run.sample.dataset.table.name} "
        if pen.width([*left, *right, (name, "")]) + 3 <= width:
            right.append((name, "dim"))
    right.append(("─", "dim"))
    room = max(min(width, 18), width - pen.width(right))
    if parts and pen.width(left) < room:
        left.append((" ", ""))
    return [*pen.fit(left, room, ("─", "dim")), *right]


def _states(session: Session) -> list[str]:
    run, playhead = session.run, session.playhead
    states = [f"playing at {playhead.speed:g}/s"] if playhead.playing else []
    if session.stepping:
        states.append(busy(session, FITTING, "running" if run else "reading"))
    states.append(busy(session, STUDYING, "working"))
    if session.shown and run is not session.current:
        states.append("last good fit" if session.refusal else "earlier fit")
    return states


def _differences(sample: Sample, pen: Pen) -> Line:
    dataset = sample.dataset
    line: Line = [(" ", ""), (" EDITED ", "badge")] if sample.is_edited else []
    if not sample.whole:
        line.append((f" {np.count_nonzero(~sample.included):,} excluded", "warn"))
    left_out = len(dataset.dropped) - len(dataset.unknowns) - len(dataset.blanks) - len(dataset.qcs)
    if left_out or dataset.notes:
        text = f"{left_out:,} left out" if left_out else counted(len(dataset.notes), "note")
        line += [(" i", "key"), (f" {text}", "warn")]
    if sample.group is not None:
        line.append((" " + pen.cut(f"{dataset.choice.by} {sample.group}", 20), "accent"))
    return [*line, (" ", "")] if line else []
