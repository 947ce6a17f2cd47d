"""Chart: what a plot shows, in data units and at no particular size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine import Floats
from tuiapp.drawing.text import Line, Span
from tuiapp.plots.axes import Axis

Function = Callable[[Floats], Floats]

#: The colours of series. Each also gets a name or a letter, so that no meaning is in colour alone.
SERIES_ROLES = ("accent", "good", "warn", "bad", "", "faint accent")


@dataclass(frozen=True, eq=False)
class Segments:
    """Straight lines from each point to the next. A point that is not finite makes a gap."""

    x: Floats
    y: Floats


@dataclass(frozen=True, eq=False)
class Contours:
    """Where a function of x and y takes each of these values."""

    function: Callable[[Floats, Floats], Floats]
    levels: Sequence[float]


@dataclass(frozen=True, eq=False)
class Trace:
    """A line, and how it is drawn."""

    shape: Function | Segments | Contours
    role: str
    #: Draw one dot in this many: 1 is a solid line.
    gap: int = 1
    #: Drawn twice as thick, which is half a cell, so that it touches any point that lies on it.
    strong: bool = False
    #: Drawn with this character in place of dots.
    glyph: str = ""
    #: What stands for its dots where there is only ASCII; by default that follows from `gap`.
    #: Of several characters, the first is for the bottom of a cell and the last for its top.
    plain: str = ""
    #: Its name in the legend.
    name: str = ""
    #: What the legend says instead when it lies too near the strong line to be drawn.
    if_hidden: str = ""
    #: Left out altogether if much of it lies too near, since the rest would be scattered specks.
    whole: bool = False
    #: A name or a letter written on the line itself.
    label: str = ""


def fit_trace(shape: Function | Segments | Contours, name: str = "fit") -> Trace:
    return Trace(shape, "key", strong=True, name=name)


def level(height: float) -> Function:
    return lambda x: np.full(len(x), height)


@dataclass(frozen=True, eq=False)
class Dots:
    """Points, each with its place in `marks`."""

    x: Floats
    y: Floats
    marks: Sequence[Span]
    kinds: NDArray[Any] | None = None
    #: From this kind up, one point is enough to claim a cell that it shares with others.
    urgent: int = 0
    #: Points above or below the plot are held at its edge, as arrowheads.
    held: bool = False
    #: A mark is left out beside one of a later kind, since two digits would read as one number.
    spaced: bool = False
    #: The urgent kinds below this one give way where they would overrun a dense plot.
    firm: int = 0


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    x: Axis
    y: Axis
    #: Later ones are drawn over earlier ones.
    traces: Sequence[Trace] = ()
    dots: Sequence[Dots] = ()
    #: Vertical lines: the x, a label and a role.
    rules: Sequence[tuple[float, str, str]] = ()
    #: Entries for the dots, most important first. Those of the traces follow from what is drawn.
    legend: Sequence[Line] = ()
    #: The dots that stand for the sample's points, in their order, if any do.
    points: Dots | None = None
    #: A place to highlight when no point is chosen.
    spot: tuple[float, float] | None = None

    @property
    def hidden(self) -> int:
        """How many of the sample's points a log axis cannot show."""
        if self.points is None:
            return 0
        x, y = self.points.x, self.points.y
        lost = (x < 0 if self.x.zero else x <= 0) & self.x.log
        return int(np.count_nonzero(lost | ((y <= 0) & self.y.log)))


def entry(glyph: str, role: str, text: str) -> Line:
    return [(glyph, role), (f" {text}", "dim")]
