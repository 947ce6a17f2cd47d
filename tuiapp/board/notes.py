"""The lines under the panes: the status, then one note that says the most pressing thing."""

import numpy as np

from engine.digits import brief, counted, number
from engine.losses import LOSSES
from engine.results.equations import equation, raw_equation
from tuiapp.board.board import Board
from tuiapp.board.dialogs import sentence
from tuiapp.drawing.text import Line, Pen, hints
from tuiapp.reports.sweeps import SYMBOLS
from tuiapp.session.workers import FITTING, STUDYING
from tuiapp.tables.options import BadWeights, NeedColumns
from tuiapp.tables.table import Table
from tuiapp.workspace.sample import Sample
from tuiapp.workspace.storage import Saved

_SPARKS = "▁▂▃▄▅▆▇█"


def _busy(board: Board, lane: str, word: str) -> str:
    task = board.session.tasks.current.get(lane)
    return "" if task is None else word if task.share is None else f"{word} {task.share:.0%}"


def waiting(board: Board, width: int) -> list[Line]:
    """What a pane says while it has nothing to show."""
    error = board.session.refusal or (board.studies.refusal if board.view.study else None)
    if isinstance(error, NeedColumns):
        return []
    text = _busy(board, STUDYING, "Working") or _busy(
        board, FITTING, "Fitting" if board.session.run else "Reading"
    )
    return [[], *board.pen.inset(sentence(error) if error else text, "alarm" if error else "dim", width, 2)]


def status(board: Board, width: int) -> Line:
    session, pen = board.session, board.pen
    run, step, playhead = session.run, session.shown, session.playhead
    left: Line = [(" ", "")]
    if step is not None and run is not None:
        left += [
            (f"iter {playhead.at}", "bold"),
            ("" if run.analysis is None else f" of {len(run.steps) - 1}", ""),
        ]
    states = [f"playing at {playhead.speed:g}/s"] * playhead.playing
    states += [
        _busy(board, FITTING, "running" if run else "reading") * session.stepping,
        _busy(board, STUDYING, "working"),
    ]
    states += ["last good fit" if session.refusal else "earlier fit"] * bool(
        step and run is not session.current
    )
    states += ["last line unfinished"] * session.solver.unfinished
    left += [(f" · {state}" if len(left) > 1 else state, "accent") for state in states if state]
    right: Line = []
    if run is not None:
        right, name = _notices(run.sample, pen), run.sample.dataset.table.name
        if step is not None:
            write = raw_equation if run.sample.X.shape[1] > 1 else equation
            left.append((" · " + board.memo("equation", step, lambda: write(step)), ""))
        if pen.width(left) + pen.width(right) + len(name) + 3 < width:
            right.append((f"{name} ", "dim"))
    room = max(min(width, 16), width - pen.width(right) - 1)
    return pen.fit([*pen.fit(left, room), (" ", ""), *right], width)


def _notices(sample: Sample, pen: Pen) -> Line:
    """How the points on show differ from the file."""
    dataset = sample.dataset
    line: Line = [(" EDITED ", "badge"), (" ", "")] * sample.is_edited
    if not sample.whole:
        line.append((f"{np.count_nonzero(~sample.included)} excluded ", "warn"))
    left_out = len(dataset.dropped) - len(dataset.unknowns)
    if left_out or dataset.notes:
        text = f"{left_out:,} left out" if left_out else counted(len(dataset.notes), "note")
        line += [("i", "key"), (f" {text} ", "warn")]
    if sample.group is not None:
        line.append((pen.cut(f"{dataset.choice.by} {sample.group}", 20) + " ", "accent"))
    return line


def note(board: Board) -> tuple[Line, Line] | None:
    """The note and the keys that end it, or None if there is only the usual one, which a lesson can cover."""
    session = board.session
    if session.remark:
        return [session.remark], []
    if isinstance(session.refusal, NeedColumns):
        return [("This file has several numeric columns: choose the response.", "warn")], hints(
            [("C", "columns")]
        )
    if session.refusal:
        return [(sentence(session.refusal), "alarm")], hints(
            [("m", "exclude")] * isinstance(session.refusal, BadWeights)
            + [("u", "undo")] * bool(session.history.past)
        )
    if session.keeper.trouble:
        return [(sentence(session.keeper.trouble), "alarm")], hints([("^S", "save elsewhere")])
    if board.cursor is not None and not board.view.text:
        return _point(board, board.cursor)
    if session.keeper.announcing and session.run:
        saved = session.keeper.offers[0]
        text = f"Earlier work on this data: {described(saved)}."
        text += changed_since(saved, session.run.sample.dataset.table)
        return [(text, "warn")], hints([("R", "resume")])
    return None


def usual_note(board: Board) -> tuple[Line, Line]:
    session, run, step = board.session, board.session.run, board.session.shown
    if board.view.grid and (grid := board.view.grid(board)) and grid.notes:
        return [(" ".join(grid.notes), "dim")], []
    nothing_to_mend = not (run and run.ready and run.analysis and run.analysis.verdict.remedy)
    if board.focus == "settings" and nothing_to_mend:
        return [("←→ change the setting, and Enter types a value.", "dim")], []
    if board.focus == "loss" and nothing_to_mend:
        loss = LOSSES[session.workspace.spec.loss]
        return [(f"{loss.name}: {loss.summary}.", "dim")], []
    if run is None or run is not session.current or step is None or board.view.text:
        return [], []
    if run.analysis is None or step is not run.analysis.fit:
        return [(_about_step(board), "dim")], []
    if not run.ready:
        return [], []
    verdict = run.analysis.verdict
    line = [(run.analysis.verdict_text, "warn" if verdict.remedy else "")]
    # The dimmed settings and the verdict already say these two.
    said = ("has no effect", "The fit is exact")
    warnings = [text for text in run.analysis.fit.warnings if not any(part in text for part in said)]
    line += [(f" {text}", "warn") for text in warnings]
    return line, hints([("m", remedy_words(verdict.remedy))]) if verdict.remedy else []


def remedy_words(remedy: dict[str, object]) -> str:
    name, value = next(iter(remedy.items()))
    return f"use {value}" if name == "loss" else f"set {SYMBOLS[name]} to {value}"


def _about_step(board: Board) -> str:
    step = board.session.shown
    assert step is not None
    how = {
        "start": "The start. Its residuals give the weights that iteration 1 solves with.",
        "textbook": f"Weighted least squares, with the weights of iteration {step.iteration - 1}.",
        "damped": "A damped step: only part of the way, since whole steps overshoot.",
        "accelerated": "An accelerated step: further than a textbook step would go.",
        "exact finish": "An exact finish: straight to the point that the steps were closing in on.",
    }[step.kind]
    return how + (f" Beyond δ: {step.beyond:,} of {step.n:,} points." if step.beyond else "")


def _point(board: Board, i: int) -> tuple[Line, Line]:
    scene, run = board.scene(), board.session.run
    assert scene is not None and run is not None
    sample, points, state = scene.sample, scene.points, scene.sample.state_of(i)
    line = [(f"row {sample.number(i)} {sample.label(i)}".rstrip(), "bold")]
    facts = [f"line {sample.line(i)}"] * bool(sample.line(i))
    column = sample.dataset.x_column
    facts += (
        [f"x {brief(sample.X[i, 0], 5) if column.kind == 'number' else column.show(sample.X[i, 0])}"]
        if column
        else []
    )
    if sample.X.shape[1] > 1 and run.steps:  # the predictor in which it stands out most
        basis = run.steps[0].function.basis
        spreads = board.memo("spreads", sample, lambda: sample.X.std(axis=0) + 1e-300)
        j = int(np.argmax(np.abs(sample.X[i] - basis.centre) / spreads))
        facts.append(f"{basis.names[j]} {brief(sample.X[i, j], 5)}")
    facts += [f"y {brief(sample.y[i], 5)}", f"residual {number(points.residuals[i], 3)}"]
    flags = [state + (f": {reason}" if (reason := sample.reason(i)) else "")] * (state not in ("", "added"))
    trail = ""
    if sample.included[i] and run.steps:
        row = int(np.searchsorted(sample.fitted_points, i))
        if run.ready and run.analysis:
            facts.append(f"leverage {brief(run.analysis.fit.leverage[row], 2)}")
            flags += ["outlier"] * bool(run.analysis.outliers[i])
        some = run.steps[:16] if len(run.steps) <= 16 else (*run.steps[:15], run.steps[-1])
        weights = np.array([step.weight_of(row) for step in some])
        weights /= (weights.max() or 1) if some[0].loss.relative_weights else 1
        trail = "".join(_SPARKS[min(7, int(w * 8))] for w in weights)
        facts.append(f"weight {brief(points.relative[i], 2)}")
    line += [(f" · {flag}", "warn") for flag in flags] + [(" · " + " · ".join(facts), "")]
    line += [(", by iteration ", ""), (trail, "accent")] * bool(trail)
    return line, hints(
        [("x", "restore" if state == "excluded" else "remove" if state == "added" else "exclude")]
    )


def changed_since(saved: Saved, table: Table | None) -> str:
    """A sentence to add if the file is not as it was when the work was saved."""
    changed = table is not None and not saved.workspace.source.scenario and saved.sha256 != table.sha256
    return " The data has changed since." * changed


def described(saved: Saved) -> str:
    workspace = saved.workspace
    counts = {
        "exclusion": workspace.changes.exclusions,
        "edit": workspace.changes.edits,
        "pin": workspace.pins,
    }
    options = workspace.spec.changed()
    choice = workspace.choice
    parts = [f"{choice.y} ~ {choice.x[0] if len(choice.x) == 1 else '…'}"] * bool(choice.y)
    parts.append(options.pop("loss", workspace.spec.loss))
    parts += [
        f"{SYMBOLS.get(name, name)} {brief(value) if isinstance(value, float) else value}"
        for name, value in options.items()
    ]
    parts += [counted(len(items), noun) for noun, items in counts.items() if items]
    return f"{', '.join(parts)} ({saved.when:%d %b %H:%M})"
