"""The status line: the iteration, the equation, and how the points on show differ from the file."""

import math

import numpy as np

from engine import CURVES, Parameter, Step, brief, counted, number
from tuiapp.drawing.text import Line, Pen
from tuiapp.reports.wording import coefficients, equation, in_time
from tuiapp.session.session import Session
from tuiapp.session.solving import Run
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


def status(session: Session, pen: Pen, width: int, among_others: bool = False) -> Line:
    """`among_others`: the view draws other fits too, so the line has to say which one it gives."""
    run, step = session.run, session.shown
    parts = [(state, "accent") for state in _states(session) if state]
    right = _differences(run.sample, pen) if run else []
    if session.can_resume:
        right += [("R" if right else " R", "key"), (" resume ", "warn")]
    badge: Line = [(" RUN FAILED ", "badge"), (" ", "")] if run_failed(session) else []
    if run and step:
        total = f" of {len(run.steps) - 1}" if run.analysis else ""
        answered = run.analysis is not None and step is run.analysis.fit
        if not (among_others and answered):
            parts.insert(0, (f"iter {session.playhead.at}{total}", "bold"))
        if among_others:
            parts.append(("fit in use", "bold"))
        spare = width - pen.width([*badge, *parts, *right]) - 3 * len(parts) - 5
        forms = _equations(run, step)
        parts.append((next((form for form in forms if pen.width([(form, "")]) <= spare), forms[-1]), ""))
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


def _equations(run: Run, step: Step) -> list[str]:
    """The longest first. A curve's shorter forms are its parameters, or its name and some of them."""
    dataset = run.sample.dataset
    answer = run.analysis.fit if run.ready and run.analysis and step is run.analysis.fit else None
    if answer and run.rate and (forms := _with_rate(answer, dataset, run.rate)):
        return forms
    forms = [equation(step, dataset)]
    if not step.spec.linear:
        model = step.spec.model
        values = {name: f"{name} {brief(value, 3)}" for name, value in coefficients(step, dataset)}
        if answer and (lost := [name for name in answer.undetermined.names if name in values]):
            values |= {name: f"{name} undetermined" for name in lost}
        forms.append("  ".join(values.values()))
        # Those that give a named curve its shape, such as an EC50 or a rate, are what it is fitted for.
        shaping, title = (CURVES[model].hints, [model]) if model in CURVES else ((), [])
        ranked = [values[name] for name in sorted(values, key=lambda name: name not in shaping)]
        forms += ["  ".join([*title, *ranked[:count]]) for count in range(len(ranked) - 1, 0, -1)]
        forms += ranked[:1]
    return forms


def _with_rate(step: Step, dataset: Dataset, rate: Parameter) -> list[str]:
    """A line in time is fitted for its rate, so that and its interval are the last to go."""
    timed = in_time(step, dataset)
    if timed is None or rate.low is None or rate.high is None or rate.low >= rate.high:
        return []
    # Two digits of the interval's width, so that its ends differ.
    digits = max(3, 2 + int(math.log10(max(-rate.low, rate.high) / (rate.high - rate.low))))
    interval = f"95%: {number(rate.low, digits)} to {number(rate.high, digits)}"
    change = f"{'+' if rate.value > 0 else ''}{number(rate.value, digits)} {timed.rate} ({interval})"
    return [f"{equation(step, dataset)} (rate, {interval})", f"{step.y_name} {change}", change]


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
