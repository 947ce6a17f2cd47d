"""Running a lesson inside the ordinary dashboard."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from engine.errors import InputError
from engine.spec import Spec
from tuiapp.board.board import Board
from tuiapp.lessons import generalising, robustness
from tuiapp.lessons.pages import Page
from tuiapp.session.workers import TEACHING
from tuiapp.views import VIEWS

LESSONS: dict[str, Callable[[], list[Page]]] = {
    lesson.__name__: lesson
    for lesson in (
        robustness.huber,
        robustness.scale,
        robustness.breakdown,
        robustness.efficiency,
        generalising.overfit,
        generalising.houses,
        generalising.classify,
    )
}


class Guide:
    def __init__(self, board: Board, name: str) -> None:
        self.board, self.name, self.pages = board, name, LESSONS[name]()
        self.at, self.said = 0, ""

    def heading(self) -> str:
        return f"Lesson {self.name}, {self.at + 1} of {len(self.pages)}"

    def text(self) -> str:
        return self.said or "Working…"

    def turn(self, by: int) -> None:
        if self.at + by == len(self.pages):
            raise InputError(
                "that was the last page: the palette (:) has the other lessons, and Esc closes this"
            )
        self.at, self.said = max(0, self.at + by), ""
        board, session, page = self.board, self.board.session, self.pages[self.at]
        session.borrowed.add(page.workspace.source)
        session.adopt(page.workspace, "a page of the lesson")
        session.playhead.go(page.at)
        board.show(VIEWS[page.view], page.plot)
        board.values, board.truth, board.cursor, board.window = page.values, page.truth, None, None

        def work(_: object) -> Iterator[str]:
            yield page.say()

        session.tasks.start(
            TEACHING, work, lambda text: setattr(self, "said", text), lambda error: session.warn(str(error))
        )


def begin(board: Board, name: str, spec: Spec | None = None) -> None:
    """With `spec`, the lesson is what the program opens on: nothing lies behind it, and flags apply to it."""
    board.guide = guide = Guide(board, name)
    if spec is not None:
        first = guide.pages[0].workspace
        first = replace(first, spec=first.spec.replace(**spec.changed()))
        guide.pages[0] = replace(guide.pages[0], workspace=first)
        board.session.history = type(board.session.history)(first)
        board.session.refit()
    guide.turn(0)


def turn(board: Board, by: int) -> None:
    if board.guide is None:
        raise InputError("no lesson is open: the palette (:) lists them")
    board.guide.turn(by)
