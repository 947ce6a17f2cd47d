"""Chart: what a plot shows, in data units and at no particular size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats
from tuiapp.drawing.text import Line, Span
from tuiapp.plots.axes import Axis

#: The colours of series. Each also gets a character, so that no meaning is in colour alone.
SERIES_ROLES = ("accent", "good", "warn", "bad", "", "faint accent")


@dataclass(frozen=True, eq=False)
class Trace:
    """A curve: y as a function of x, or with `level` that contour of a function of x and y."""

    function: Callable[..., Floats]
    role: str
    #: Draw one dot in this many: 1 is a solid line.
    gap: int = 1
    level: float | None = None
    #: A character written on the curve, which the legend repeats.
    tag: str = ""
    #: How far along the curve it stands, so that those of curves which meet can all be seen.
    tag_at: float = 0.98

    @classmethod
    def through(cls, x: Floats, y: Floats, on: tuple[Axis, Axis], role: str, gap: int = 1) -> "Trace":
        """Segments between points that are straight on these axes."""
        order = np.argsort(x)
        across, up = on[0].share(x[order]), on[1].share(y[order])
        known = np.isfinite(across)

        def function(at: Floats) -> Floats:
            if not known.any():
                return at * np.nan
            return on[1].at(np.interp(on[0].share(at), across[known], up[known], np.nan, np.nan))

        return cls(function, role, gap)


@dataclass(frozen=True, eq=False)
class Dots:
    """Points, each with its place in `marks`."""

    x: Floats
    y: Floats
    marks: Sequence[Span]
    kinds: NDArray[Any] | None = None
    #: From this kind up, one point is enough to claim a cell that it shares with others.
    urgent: int = 0


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    x: Axis
    y: Axis
    traces: Sequence[Trace] = ()
    dots: Sequence[Dots] = ()
    #: Vertical lines: the x, a label and a role.
    rules: Sequence[tuple[float, str, str]] = ()
    #: Entries, most important first; those that do not fit are left out.
    legend: Sequence[Line] = ()
    #: The dots that stand for the sample's points, in their order, if any do.
    points: Dots | None = None
    #: A place to highlight when no point is chosen.
    spot: tuple[float, float] | None = None


def entry(glyph: str, role: str, text: str) -> Line:
    return [(glyph, role), (f" {text}", "dim")]
