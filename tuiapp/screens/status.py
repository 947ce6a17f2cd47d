"""The status line: the iteration, the equation, and how the points on show differ from the file."""

import numpy as np

from engine import CURVES, Step, brief, counted
from tuiapp.drawing.text import Line, Pen
from tuiapp.reports.wording import coefficients, equation
from tuiapp.session.session import Session
from tuiapp.session.workers import FITTING, STUDYING
from tuiapp.tables.dataset import Dataset
from tuiapp.workspace.sample import Sample

#: The iteration is kept on the narrowest screen.
_LEAST_LEFT = 18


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
    right = _differences(run.sample, pen) if run else []
    if session.can_resume:
        right += [("R" if right else " R", "key"), (" resume ", "warn")]
    badge: Line = [(" RUN FAILED ", "badge"), (" ", "")] if run_failed(session) else []
    if run and step:
        total = f" of {len(run.steps) - 1}" if run.analysis else ""
        parts.insert(0, (f"iter {session.playhead.at}{total}", "bold"))
        spare = width - pen.width([*badge, *parts, *right]) - 3 * len(parts) - 5
        parts.append((_equation(step, run.sample.dataset, pen, spare), ""))
    left = [("─ ", "dim"), *badge] if parts else []
    for place, part in enumerate(parts):
        left += [(" · ", "dim"), part] if place else [part]
    if run:
        name = (f" {run.sample.dataset.table.name} ", "dim")
        if pen.width([*left, *right, name]) + 3 <= width:
            right.append(name)
    right.append(("─", "dim"))
    room = max(min(width, _LEAST_LEFT), width - pen.width(right))
    if parts:  # some of the rule stays, or the equation's last number would run into a count
        left = [*pen.fit(left, min(pen.width(left), room - 2)), (" ", "")]
    return [*pen.fit(left, room, ("─", "dim")), *right]


def _equation(step: Step, dataset: Dataset, pen: Pen, room: int) -> str:
    """A curve whose formula does not fit is given by its parameters, or by its name and those that fit."""
    forms = [equation(step, dataset)]
    if not step.spec.linear:
        model = step.spec.model
        values = {name: f"{name} {brief(value, 3)}" for name, value in coefficients(step, dataset)}
        forms.append("  ".join(values.values()))
        # Those that give a named curve its shape, such as an EC50 or a rate, are what it is fitted for.
        shaping, title = (CURVES[model].hints, [model]) if model in CURVES else ((), [])
        ranked = [values[name] for name in sorted(values, key=lambda name: name not in shaping)]
        forms += ["  ".join([*title, *ranked[:count]]) for count in range(len(ranked) - 1, 0, -1)]
        forms += ranked[:1]
    return next((form for form in forms if pen.width([(form, "")]) <= room), forms[-1])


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
