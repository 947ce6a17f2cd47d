"""Working point by point: finding, excluding, moving and adding."""

import numpy as np

from engine.digits import brief
from engine.errors import InputError
from tuiapp.board.actions.looking import reveal
from tuiapp.board.board import Board
from tuiapp.board.dialogs import Prompt
from tuiapp.board.ranking import Ranking, suspicion
from tuiapp.plots.scene import Scene
from tuiapp.session import editing
from tuiapp.tables.numerals import typed_numbers
from tuiapp.workspace.sample import Sample

#: A key moves a point by this share of its axis.
_DRAG = 0.04


def _scene(board: Board) -> Scene:
    scene, run, workspace = board.scene(), board.session.run, board.session.workspace
    if (
        scene is None
        or run is None
        or (run.asked.source, run.asked.choice) != (workspace.source, workspace.choice)
    ):
        raise InputError("the data is not ready")
    return scene


def _chosen(board: Board) -> tuple[Sample, int]:
    sample = _scene(board).sample
    if board.cursor is None:
        raise InputError("choose a point first: ! goes to the most suspicious, and arrows move in the plot")
    return sample, board.cursor


def _go(board: Board, point: int) -> None:
    board.cursor = point
    if board.focus not in ("plot", "weights"):
        if "weights" not in board.order:
            board.show(board.home)
        board.focus = "weights"
    reveal(board)


def next_suspect(board: Board) -> None:
    """The included point that is next most suspicious; after an exclusion, the most suspicious left."""
    scene = _scene(board)
    ranking, point = Ranking(np.where(scene.sample.included, suspicion(scene), np.inf)), board.cursor
    at = 0 if point is None or not scene.sample.included[point] else ranking.rank(point) + 1
    _go(board, int(ranking.window(at % max(1, len(scene.sample.fitted_points)), 1)[0]))


def search(board: Board) -> None:
    def find(text: str) -> None:
        sample = _scene(board).sample
        found = (
            np.flatnonzero(np.isin(sample.rows, sample.dataset.search(text)))
            if text
            else np.zeros(0, dtype=int)
        )
        if text.isascii() and text.isdigit() and len(text) < 12:
            numbered = np.flatnonzero(sample.dataset.rows[sample.rows] == int(text) - 1)
            found = numbered if len(numbered) else found
        if not len(found):
            raise InputError(f"no label contains {text!r}, and no row has that number")
        board.searched = text
        _go(board, int(found[np.argmax(found > (-1 if board.cursor is None else board.cursor))]))

    hint = "Part of a label, or a row number. Enter alone finds the next match."
    board.dialog = Prompt("Find a point", hint, lambda text: find(text or board.searched))


def toggle_exclusion(board: Board) -> None:
    (sample, i), changes = _chosen(board), board.session.changes
    if editing.is_excluded(changes, sample, i):
        board.session.change(
            f"restoring row {sample.number(i)}", changes=editing.restoring(changes, sample, i)
        )
    else:
        board.session.change(
            f"excluding row {sample.number(i)}", changes=editing.excluding(changes, sample, i)
        )


def exclude_with_reason(board: Board) -> None:
    sample, i = _chosen(board)

    def accept(reason: str) -> None:
        changes = editing.excluding(board.session.changes, sample, i, reason)
        board.session.change(f"excluding row {sample.number(i)}", changes=changes)

    board.dialog = Prompt(
        f"Exclude row {sample.number(i)}", "Why? The reason goes into the report.", accept, sample.reason(i)
    )


def _move(board: Board, sample: Sample, i: int, x: tuple[float, ...], y: float) -> None:
    changes = editing.moving(board.session.changes, sample, i, x, y)
    board.session.change(f"moving row {sample.number(i)}", True, changes=changes)


def drag(board: Board, across: int, up: int) -> None:
    """Steps are a share of the file's own range, so that they do not grow as the point leaves it."""
    (sample, i), dataset = _chosen(board), _scene(board).sample.dataset
    x, y = editing.position(board.session.changes, sample, i)
    j = board.page % len(x) if board.view.name == "partial" else 0
    step_x, step_y = (_DRAG * (float(np.ptp(values)) or 1) for values in (dataset.X[:, j], dataset.y))
    if board.session.workspace.spec.make_loss().classifies and up:
        y, up = float(dataset.y.max() if up > 0 else dataset.y.min()), 0
    _move(board, sample, i, (*x[:j], x[j] + across * step_x, *x[j + 1 :]), y + up * step_y)


def _ask_place(board: Board, title: str, sample: Sample, i: int | None) -> None:
    names = [*sample.dataset.names, sample.dataset.y_name]

    def accept(text: str) -> None:
        if not text and i is not None:
            board.session.change(
                "putting a point back", changes=editing.unmoving(board.session.changes, sample, i)
            )
            return
        *x, y = values = typed_numbers(text) or [0.0]
        if len(values) != len(names):
            raise InputError(f"give {len(names)} numbers with spaces between them: {', '.join(names[:12])}")
        if i is None:
            board.session.change(
                "adding a point", changes=editing.adding(board.session.changes, sample, tuple(x), y)
            )
            board.cursor = len(sample)
        else:
            _move(board, sample, i, tuple(x), y)

    hint = f"{' '.join(names[:12])}, with spaces between. The file is not changed."
    now = "" if i is None else " ".join(brief(value, 10) for value in (*sample.X[i], sample.y[i]))
    board.dialog = Prompt(title, hint + " An empty line puts the point back." * (i is not None), accept, now)


def place(board: Board) -> None:
    sample, i = _chosen(board)
    _ask_place(board, f"Move row {sample.number(i)} (a what-if)", sample, i)


def add(board: Board) -> None:
    _ask_place(board, "Add a point (a what-if)", _scene(board).sample, None)
