"""Where each pane goes, at any size."""

from typing import NamedTuple

from engine.losses import LOSSES
from tuiapp.board.board import Board

#: Below this the panes cannot share the screen, and the focused one has it all.
LEAST = (64, 14)


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int


def crowded(width: int, height: int) -> bool:
    return width < LEAST[0] or height < LEAST[1]


def arrange(board: Board, width: int, height: int) -> dict[str, Box]:
    view = board.view
    if board.zoomed or view.text or crowded(width, height):
        return {board.focus: Box(0, 0, width, height)}
    low = max(
        5,
        min(
            height - (9 if view.preview else 12),
            height * (2 if view.grid else 1) // (5 if view.grid else 3) + 1,
            14,
        ),
    )
    top = height if view.tall else height - low
    if view.preview:
        split = width * 9 // 16
        return {
            "plot": Box(0, 0, split, top),
            "preview": Box(split, 0, width - split, top),
            "grid": Box(0, top, width, low),
        }
    side = 24 if width < 100 else 27
    simulating = board.session.workspace.source.scenario is not None and board.guide is None
    needed = 13 if simulating else 6  # the settings' rows and their frame
    count = len(LOSSES)
    losses = 1 + next(
        (rows for rows in (count, -(-count // 2)) if top - 1 - rows >= needed + 4 * (rows == count)), 1
    )
    boxes = {
        "plot": Box(side, 0, width - side, top),
        "loss": Box(0, 0, side, losses),
        "settings": Box(0, losses, side, top - losses),
    }
    if view.tall:
        return boxes
    if view.grid:
        return boxes | {"grid": Box(0, top, width, low)}
    split = max(width * 11 // 20, min(46, width - 30))
    return boxes | {"log": Box(0, top, split, low), "weights": Box(split, top, width - split, low)}
