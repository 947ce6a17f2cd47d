"""Running a lesson inside the ordinary dashboard."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING

from engine import InputError, Spec
from tuiapp.lessons.catalogue import LESSONS
from tuiapp.session.session import Session
from tuiapp.session.workers import TEACHING

if TYPE_CHECKING:
    from tuiapp.lessons.pages import Page


def pages_of(name: str) -> "list[Page]":
    """A lesson is the function of its name in its module, which is imported only now."""
    lesson: Callable[[], list[Page]] = getattr(import_module(f"tuiapp.lessons.{LESSONS[name].module}"), name)
    return lesson()


class Guide:
    def __init__(
        self, session: Session, name: str, show: Callable[..., None], spec: Spec | None = None
    ) -> None:
        """`show` opens a view. With `spec` the program opens on the lesson, and its flags apply to page 1."""
        self.session, self.name, self.show, self.pages = session, name, show, pages_of(name)
        self.at, self.said = 0, ""
        if spec is not None:
            first = self.pages[0].workspace
            first = replace(first, spec=first.spec.replace(**spec.changed()))
            self.pages[0] = replace(self.pages[0], workspace=first)
        self._open(first=spec is not None)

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
        self._open()

    def _open(self, first: bool = False) -> None:
        session, page = self.session, self.pages[self.at]
        session.show_lesson(page.workspace, first)
        session.cursor = None
        self.show(page.view, page.plot, **page.options)
        session.playhead.go(page.at)

        def work(_: object) -> Iterator[str]:
            yield page.say()

        session.tasks.start(
            TEACHING, work, lambda text: setattr(self, "said", text), lambda error: session.warn(str(error))
        )
