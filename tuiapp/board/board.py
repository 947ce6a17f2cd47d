"""Board: what the user is looking at. None of it is saved or undone; the session holds what is."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar

from engine.errors import InputError
from engine.models.function import FittedFunction
from tuiapp.drawing.text import Line, Pen
from tuiapp.plots.chart import Chart
from tuiapp.plots.scene import Scene
from tuiapp.reports.grid import Grid
from tuiapp.session.session import Session
from tuiapp.session.solving import Run
from tuiapp.session.studies import Studies, Study, Tabled

T = TypeVar("T")
#: The key that goes to each pane. Those that share one are never on screen together.
NUMBERS = {"plot": 1, "text": 1, "log": 2, "grid": 2, "weights": 3, "preview": 3, "loss": 4, "settings": 5}


@dataclass(frozen=True)
class View:
    """What fills the screen. A `grid` takes the place of the log and the weights; a `text` takes it all."""

    name: str
    title: str
    chart: Callable[["Board", Scene], Chart | None] | None = None
    pages: Callable[["Board"], int] = lambda _: 1
    study: Callable[["Board", Run], Study | None] | None = None
    grid: Callable[["Board"], Grid | None] | None = None
    text: Callable[["Board"], str] | None = None
    #: The fit that the chosen row of the grid stands for, and what Enter does with that row.
    preview: Callable[["Board", Scene], Chart | None] | None = None
    choose: tuple[str, Callable[["Board", int], None]] | None = None
    #: Which row that is, once the grid is there.
    row: Callable[["Board"], int | None] = lambda board: board.row
    #: The plot is not about one fit, so it takes the room of the log and the weights.
    tall: bool = False


class Pane:
    def draw(self, board: "Board", width: int, height: int) -> list[Line]:
        raise NotImplementedError

    def move(self, board: "Board", across: int, down: int) -> None:
        """An arrow key, or with a larger `down` a page key."""

    def enter(self, board: "Board") -> None:
        pass

    def sort(self, board: "Board") -> None:
        raise InputError("there is no table here to sort")

    def take(self, board: "Board", key: str) -> bool:
        """First refusal of a key, for a pane that is typed into."""
        return False


class Dialog(Protocol):
    def press(self, key: str) -> bool:
        """True once it is finished with."""

    def paste(self, text: str) -> None: ...

    def draw(self, pen: Pen, width: int, height: int) -> list[Line]:
        """Its lines, all of one width, within this room."""


class Guide(Protocol):
    """A lesson in progress."""

    def turn(self, by: int) -> None: ...

    def heading(self) -> str: ...

    def text(self) -> str: ...


class Board:
    def __init__(self, session: Session, pen: Pen, view: View, panes: dict[str, Pane]) -> None:
        self.session, self.pen, self.panes = session, pen, panes
        self.studies = Studies(session.tasks)
        self.home = self.view = view
        self.page = 0
        self.focus = "log"
        self.zoomed = False
        self.dialog: Dialog | None = None
        self.guide: Guide | None = None
        #: The chosen row of the view's grid, and the chosen point of the sample.
        self.row: int | None = None
        self._cursor: tuple[Hashable, int] | None = None
        self.bands = False
        self.log = (False, False)
        #: The limits that the user zoomed or panned to, with the plot that they are for.
        self.window: tuple[Hashable, tuple[float, float], tuple[float, float]] | None = None
        #: Fits to earlier simulated samples, with the settings that they are comparable under.
        self.ghosts: tuple[Hashable, tuple[FittedFunction, ...]] = (None, ())
        self.searched = ""
        self.readings: tuple[float, ...] = ()
        #: Values for the sweep in place of the usual ones.
        self.values: tuple[float, ...] | None = None
        #: The true coefficients of a lesson's file.
        self.truth: tuple[float, ...] | None = None
        self._memos: dict[str, tuple[Hashable, Any]] = {}

    def memo(self, name: str, key: Hashable, make: Callable[[], T]) -> T:
        """The last value made under this name, if it was made for the same key."""
        if name not in self._memos or self._memos[name][0] != key:
            self._memos[name] = key, make()
        value: T = self._memos[name][1]
        return value

    def show(self, view: View, page: int = 0) -> None:
        self.view, self.page, self.zoomed = view, page, False
        self.row = self.values = self.truth = None
        if "log" not in self.order:  # such a view is about the answer
            self.session.playhead.go(None)
        if view.grid or view.text or self.focus not in self.order:
            self.focus = next(pane for pane in ("text", "grid", "log", "plot") if pane in self.order)

    @property
    def order(self) -> list[str]:
        """The panes in the order of their numbers."""
        if self.view.text:
            return ["text"]
        if self.view.preview:
            return ["plot", "grid", "preview"]
        lower = [] if self.view.tall else ["grid"] if self.view.grid else ["log", "weights"]
        return ["plot", *lower, "loss", "settings"]

    def tabled(self) -> Grid | None:
        """The study's table for this page."""
        found: Tabled | None = self.studies.result
        return found.grids[min(self.page, len(found.grids) - 1)] if found else None

    def title(self, pane: str, text: str) -> Line:
        role = "key" if self.focus == pane else "bold"
        return [(f"{NUMBERS[pane]} ", "dim"), (text, role)]

    @property
    def _rows(self) -> Hashable:
        """Which rows are on show, whatever is done to them."""
        run = self.session.run
        return run and (run.asked.source, run.workspace.choice, run.sample.group)

    @property
    def cursor(self) -> int | None:
        run = self.session.run
        if run is None or self._cursor is None or self._cursor[0] != self._rows:
            return None
        return self._cursor[1] if self._cursor[1] < len(run.sample) else None

    @cursor.setter
    def cursor(self, point: int | None) -> None:
        self._cursor = None if point is None else (self._rows, point)

    @property
    def ghost_key(self) -> Hashable:
        workspace = self.session.workspace
        return workspace.source.scenario and (replace(workspace.source.scenario, seed=0), workspace.spec)

    def scene(self) -> Scene | None:
        run, step = self.session.run, self.session.shown
        if run is None:
            return None
        ends = (run.steps[0], run.analysis.fit) if run.analysis else run.steps[:1]
        scenario = run.asked.source.scenario
        ghosts = self.ghosts[1] if self.ghosts[0] == self.ghost_key else ()
        pins = tuple(zip(run.workspace.pins, run.pins, strict=False))

        def make() -> Scene:
            others = [(pin.spec.loss, fit) for pin, fit in pins]
            truth = scenario.truth if scenario else None
            return Scene(
                run.sample, step, ends, run.least_squares, others, ghosts, truth, self.bands, self.log
            )

        return self.memo("scene", (run.sample, step, ends, pins, ghosts, self.bands, self.log), make)

    @property
    def plot_key(self) -> Hashable:
        """Which plot is on show, whatever the iteration."""
        return self.view.name, self.page, self.log, self._rows

    def chart(self) -> Chart | None:
        """The main plot, within the user's window."""
        scene, view, run = self.scene(), self.view, self.session.run
        if scene is None or view.chart is None or run is None:
            return None
        result, make = self.studies.result if view.study else None, view.chart
        # The result is kept in the memo, so that no other can take its id.
        key = scene, self.plot_key, id(result), self.row, len(run.steps) if view.name == "convergence" else 0
        chart, _ = self.memo("chart", key, lambda: (make(self, scene), result))
        if chart is None or self.window is None or self.window[0] != self.plot_key:
            return chart
        _, (left, right), (low, high) = self.window
        x, y = replace(chart.x, low=left, high=right), replace(chart.y, low=low, high=high)
        if (x.log and left <= 0) or (y.log and low <= 0):
            return chart
        return self.memo("windowed", (chart, self.window), lambda: replace(chart, x=x, y=y))
