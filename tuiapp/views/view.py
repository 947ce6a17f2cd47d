"""View: what fills the panes. A subclass in any module of this package is a new view."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from tuiapp.drawing.text import Line, Pen
from tuiapp.plots.chart import Chart
from tuiapp.plots.scene import Scene
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.grid import Grid
from tuiapp.session.editing import Point
from tuiapp.session.session import Session
from tuiapp.session.solving import Run
from tuiapp.session.studies import Study

#: A Line wraps. A Grid, or a list of Lines held in Verbatim, keeps its columns and scrolls sideways.
Text = Sequence["Line | Grid | Verbatim"]


@dataclass(frozen=True)
class Verbatim:
    lines: Sequence[Line]


@dataclass(frozen=True)
class Table:
    """A grid with a row cursor. It sorts, and scrolls both ways."""

    title: str
    grid: Grid
    #: The word for what Enter does with the chosen row, if it does anything.
    enter: str = ""
    #: The headings of the columns that give way first. The others do so from the right.
    minor: tuple[str, ...] = ()


@dataclass(frozen=True)
class Key:
    """A key of one view. While the view is on show it comes before a global key of the same name."""

    key: str
    #: Its word in the footer, and its line in the help and the palette.
    word: str
    title: str
    #: May raise InputError, which is shown.
    action: Callable[[], object]


class View:
    """One instance lives for as long as the file is open, so whatever it keeps in `self` is its own state.

    The content methods run on the interface's thread, and only for panes that are on screen. They are asked
    again after a change of scene, run, `result`, `page`, `row` or `roomy`, and after any of the hooks below.
    `text` is also asked again when the cursor moves.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    #: Other words by which the palette finds it.
    words: ClassVar[str] = ""
    #: Its place in the menu, lowest first.
    place: ClassVar[int] = 100

    def __init__(self, session: Session) -> None:
        self.session = session
        #: Which of `pages` is on show; `t` turns it.
        self.page = 0
        #: The chosen row of the table, in the grid's own order. None until the user moves.
        self.row: int | None = None
        #: The latest value from `study`; None until one arrives, and again whenever the study's key changes.
        self.result: Any = None
        #: Whether the screen is tall enough for `lower`.
        self.roomy = False
        #: The rows inside the pane that shows `text`.
        self.height = 0
        #: For measuring text as it will be spelt.
        self.pen = Pen()

    @classmethod
    def applies(cls, session: Session) -> bool:
        """Whether the menu and the palette offer it."""
        return True

    def open(self, page: int = 0) -> None:
        """Called whenever it comes on show. A subclass may take more options, which a lesson can pass."""
        self.page, self.row = page, None

    def panes(self) -> tuple[str, ...]:
        """Which are on show. Beside the plot: settings, weights, preview, aside. Under it: log, table, text.

        With no plot, the text and the table share the whole screen. An aside shows `text` too.
        """
        return ("plot", "log", "weights", "settings")

    def steps(self) -> bool:
        """Whether it shows the iteration at the playhead, rather than the answer."""
        return "log" in self.panes()

    def draws_other_fits(self) -> bool:
        """Whether its plots can be of other fits than the one in use."""
        return "plot" in self.panes() and not self.steps()

    def pages(self) -> int:
        return 1

    def study(self, run: Run) -> Study | None:
        """Work for another thread, restarted when its key changes. It must not touch `self`."""
        return None

    def chart(self, scene: Scene) -> Chart | None:
        """The main plot. While it is None the pane shows the study's progress or refusal."""
        return None

    def lower(self, scene: Scene) -> Chart | None:
        """A second plot under the main one, in the same frame and with the same columns, if `roomy`."""
        return None

    def preview(self, scene: Scene) -> Chart | None:
        return None

    def table(self, scene: Scene) -> Table | None:
        return None

    def text(self, scene: Scene, width: int) -> tuple[str, Text] | None:
        """A title and what stands under it, for a pane with `width` columns inside."""
        return None

    def note(self, scene: Scene) -> Line | None:
        """A sentence for the note at the bottom, in place of the step's explanation or the verdict."""
        return None

    def own_keys(self) -> Sequence[Key]:
        return ()

    def chosen_row(self) -> int:
        return self.row or 0

    def choose(self, row: int) -> bool:
        """Enter on a row of the table. True returns to the fit."""
        return False

    def points_at(self, row: int) -> Sequence[Point]:
        """The readings that a row of the table stands for. Enter then offers to change one's role."""
        return ()

    def predictor(self) -> int:
        """Which predictor a point is dragged along."""
        return 0

    def is_as_fitted(self) -> bool:
        """Whether the x axis is that predictor, such as 1/T, rather than the column that it comes from."""
        return False

    def step(self, by: int) -> None:
        """`n` and `p`."""
        self.session.playhead.step(by)

    def exported(self, analysis: Analysis) -> Analysis:
        """The analysis with what the user has added in this view, such as typed readings."""
        return analysis

    def exports_all_groups(self) -> bool:
        return False
