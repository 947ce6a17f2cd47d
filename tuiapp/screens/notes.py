"""The note under the status line, which says the most pressing thing."""

from collections.abc import Callable

import numpy as np

from engine import LOSSES, Step, brief, counted, number
from tuiapp.drawing.text import Line, hints
from tuiapp.plots.scene import Scene
from tuiapp.screens.advice import advice, is_question, sentence, with_full_stop
from tuiapp.screens.status import run_failed
from tuiapp.session.session import Session
from tuiapp.session.solving import Run
from tuiapp.widgets.notes import Note
from tuiapp.widgets.pane import Pane
from tuiapp.widgets.settings import LossPane, SettingsPane
from tuiapp.widgets.state import State
from tuiapp.widgets.weights import prior_weight, replicate_of

_SPARKS = "▁▂▃▄▅▆▇█"
_MOST_SPARKS = 8
#: The dimmed settings and the verdict already say these.
_SAID_ELSEWHERE = ("no_effect", "exact_fit")
_QUESTIONS = {"y": "Several columns could be the response.", "x": "Several columns could be the predictor."}
_STEPS = {
    "start": "The start: its residuals give iteration 1 its weights.",
    "textbook": "Least squares with the weights of iteration {before}.",
    "damped": "A damped step: whole steps would overshoot.",
    "accelerated": "An accelerated step: further than the textbook's.",
    "restart": "A restart: the steps stalled, and a search did better.",
    "exact finish": "An exact finish: straight to where the steps lead.",
}


def note(state: State, focused: Pane, short: bool, fits: Callable[[Line], bool]) -> Note:
    """`short`: a lesson leaves no room for the verdict. `fits` tells whether a line needs no wrapping."""
    session = state.session
    if trouble := _trouble(session):
        return trouble
    if isinstance(focused, LossPane):
        loss = LOSSES[session.workspace.spec.loss]
        return Note([[(loss.name, "bold"), (f": {loss.summary}. ρ = {loss.formula}", "dim")]])
    if isinstance(focused, SettingsPane):
        field = focused.field
        if field.was_changed_last(session) and (outcome := _usual(state, short)).paragraphs:
            return outcome
        keys = hints(
            [("←→", "change"), ("Enter", "type" if field.live or not field.choices(session) else "list")]
        )
        return Note([[(field.label, "bold"), (f": {with_full_stop(field.help)}", "dim")]], keys)
    if state.cursor is not None and state.scene and session.run and "weights" in state.view.panes():
        return _point(session.run, state.scene, state.cursor, fits)
    if session.run and (offer := session.announcing):
        changed = " The data has changed since." if offer.data_changed else ""
        text = f"Earlier work on this data: {offer.title}.{changed}"
        return Note([*_failure(session), [(text, "warn")]], hints([("R", "resume")]))
    return _usual(state, short)


def _trouble(session: Session) -> Note | None:
    """A remark, a refusal, or a danger to the work."""
    if session.remark:
        return Note([[session.remark]])
    if refusal := session.refusal:
        keys = advice(refusal) or ([("m", session.remedy)] if session.remedy else [])
        undo = [("u", "undo")] if session.history.past else []
        text = _QUESTIONS[refusal.data["axis"]] if refusal.kind == "need-columns" else sentence(refusal)
        return Note([[(text, "warn" if is_question(refusal) else "alarm")]], hints([*keys, *undo]))
    notices = session.notices
    if notices and notices[0].kind in ("not_saved", "file_missing"):
        return Note([[(sentence(notices[0]), "alarm")]], hints(advice(notices[0])))
    return None


def _usual(state: State, short: bool) -> Note:
    """The view's own note, the step's explanation, or at the end the verdict unless room is `short`."""
    session, run, step = state.session, state.session.current, state.session.shown
    standing = [[(sentence(notice), "warn")] for notice in session.notices]
    if state.scene and (own := state.view.note(state.scene)):
        return Note([*standing, own])
    if "table" in state.view.panes() and (table := state.content.table) and table.grid.notes and not short:
        return Note([*standing, [(" ".join(table.grid.notes), "dim")]])
    if run is None or step is None or "plot" not in state.view.panes():
        return Note(standing)
    if short or run.analysis is None or step is not run.analysis.fit:
        return Note(
            [*standing, [(_about_step(run.steps[session.playhead.at]), "dim")]]
            if state.view.steps()
            else standing
        )
    said = verdict(session)
    return Note([*said.paragraphs[:-1], *standing, *said.paragraphs[-1:]], said.keys)


def verdict(session: Session) -> Note:
    run = session.current
    if not (run and run.ready and run.analysis):
        return Note()
    line = [(run.analysis.verdict_text, "warn" if session.remedy else "")]
    for warning in run.analysis.fit.warnings:
        if warning.kind not in _SAID_ELSEWHERE:
            line.append((f" {warning}", "warn"))
    return Note([*_failure(session), line], hints([("m", session.remedy)]) if session.remedy else [])


def _failure(session: Session) -> list[Line]:
    run = session.current
    if not (run and run.analysis and run.analysis.acceptance and run_failed(session)):
        return []
    first, *others = run.analysis.acceptance.reasons
    rest = f"{counted(len(others), 'more reason')}" if others else "details"
    return [[(f"Failed: {with_full_stop(first)}", "alarm"), ("  ", ""), *hints([("b", rest)])]]


def _about_step(step: Step) -> str:
    text = _STEPS.get(step.kind, f"{step.kind.capitalize()}.").format(before=step.iteration - 1)
    if step.status in ("converged", "exact_fit"):
        text = "Converged: another step would change nothing."
    if step.loss.family == "l2":
        text = f"Every weight is 1. {text}" if step.status else "Every weight is 1: only the fit moves."
    return f"{text} Beyond δ: {step.beyond:,} of {step.n:,}." if step.beyond else text


def _point(run: Run, scene: Scene, i: int, fits: Callable[[Line], bool]) -> Note:
    """Who the point is, and on a line of its own how it came by its weight."""
    sample, state = scene.sample, scene.sample.state_of(i)
    names = filter(None, (sample.number(i), sample.label(i), replicate_of(sample, i)))
    who = [(f"row {' '.join(names)}", "bold")]
    if sample.line(i):
        who.append((f", line {sample.line(i)}", ""))
    facts = [
        _place(scene, i),
        f"{'y' if sample.dataset.y_units.is_plain else sample.dataset.y_name} {brief(sample.y[i], 4)}",
        f"residual {number(scene.points.residuals[i], 3)}",
    ]
    if state in ("excluded", "moved"):
        who.append((f" · {state}: {sample.reason(i)}".removesuffix(": "), "warn"))
    keys = hints([("x", {"excluded": "restore", "added": "remove"}.get(state, "exclude"))])
    if not sample.included[i] or scene.step is None:
        return Note([[*who, (" · " + "  ".join(facts), "")]], keys)
    row, analysis = int(np.searchsorted(sample.fitted_points, i)), run.analysis if run.ready else None
    if analysis and analysis.outliers[i]:
        who.append((" · outlier", "warn"))
    who.append((" · " + "  ".join(facts), ""))
    why = [(_arithmetic(scene, scene.step, i), "accent")]
    if scene.step.loss.family != "l2":
        why += [(" · by iteration ", "dim"), (_trail(run, row), "accent")]
    if analysis:
        leverage = (f"  leverage {brief(analysis.fit.leverage[row], 2)}", "")
        (who if fits([*who, leverage]) else why).append(leverage)
    return Note([who, why], keys)


def _place(scene: Scene, i: int) -> str:
    """The point's x, or of several predictors the one in which it stands out most."""
    X, dataset = scene.sample.X, scene.sample.dataset
    if scene.sample.x is not None or X.shape[1] == 1:
        (x,), column = scene.sample.position(i)[0], dataset.x_column
        return f"x {column.show(x) if column and column.kind != 'number' else brief(x, 4)}"
    some = X[:: len(X) // 2000 + 1]
    with np.errstate(all="ignore"):
        j = int(np.argmax(np.nan_to_num(np.abs(X[i] - some.mean(axis=0)) / some.std(axis=0))))
    return f"{dataset.names[j]} {brief(X[i, j], 4)}"


def _arithmetic(scene: Scene, step: Step, i: int) -> str:
    points = scene.points
    text = step.loss.explain(float(points.scaled[i]), step.threshold)
    if step.loss.relative_weights:
        text += f", {brief(points.relative[i], 2)} of the median"
    if step.weighted and (prior := prior_weight(scene, i)) is not None:
        working = f"√{brief(prior, 3)} × {number(points.residuals[i], 3)} = {number(points.scaled[i], 3)}"
        text = f"prior weight p = {brief(prior, 3)} of the mean, so r = {working}; {text}"
    return text


def _trail(run: Run, row: int) -> str:
    steps = run.steps if len(run.steps) <= _MOST_SPARKS else (*run.steps[: _MOST_SPARKS - 1], run.steps[-1])
    weights = np.array([step.weight_of(row) for step in steps])
    if steps[0].loss.relative_weights:
        weights /= weights.max() or 1
    return "".join(_SPARKS[min(len(_SPARKS) - 1, int(weight * len(_SPARKS)))] for weight in weights)
