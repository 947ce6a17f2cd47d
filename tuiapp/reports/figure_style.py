"""How figures look: colours, matplotlib's settings, fonts for any script, and log axes that show a zero."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from unicodedata import east_asian_width

import numpy as np

from engine import Bools, Floats, brief

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Text

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, RED, GREEN, PURPLE, AMBER, SKY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
INK, GREY = "#222222", "#808080"
#: The font that comes with matplotlib.
_FONT = "DejaVu Sans"
#: The width, in decades, of the gap between zero and the rest of a log axis.
_ZERO_GAP = 0.5
#: As shares of an axis: how far it may grow at each end to hold a mark, and the margin round that mark.
_GROWTH, _MARGIN = 0.5, 0.03

_STYLE = {
    "font.family": _FONT,
    "font.size": 9,
    "pdf.fonttype": 42,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#eeeeee",
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "date.converter": "concise",
    # Names come from the user's file, so a $ in one is only a dollar.
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "figure.constrained_layout.h_pad": 0.06,
    "figure.constrained_layout.w_pad": 0.12,
}


def style(outlines: bool) -> Any:
    """matplotlib's settings. With `outlines`, an SVG needs no fonts."""
    return _STYLE | {"svg.fonttype": "path" if outlines else "none"}


def wrapped(text: str, width: int) -> list[str]:
    """At most three lines. A Chinese character is as wide as two others."""
    wide = sum(east_asian_width(letter) in "WF" for letter in text)
    return textwrap.wrap(text, width * len(text) // (len(text) + wide), max_lines=3, placeholder="…")


def use_fonts_for(texts: Sequence[Text]) -> None:
    """Give the texts of a figure whatever installed fonts their letters need. Call it within `style`."""
    from matplotlib import rcParams

    if others := _fonts_for({letter for text in texts for letter in text.get_text()}):
        # Most Chinese fonts are not TrueType inside, and a PDF can hold those only as Type 3.
        rcParams.update({"font.family": [_FONT, *others], "pdf.fonttype": 3})
        for text in texts:
            text.set_fontfamily([_FONT, *others])


def _fonts_for(letters: set[str]) -> list[str]:
    """The installed fonts that have the letters which matplotlib's own lacks; plain sans-serif ones first."""
    from matplotlib import font_manager

    def lacking(path: str) -> set[str]:
        font = font_manager.get_font(path)
        return {letter for letter in missing if not font.get_char_index(ord(letter))}

    missing = {letter for letter in letters if letter.isprintable()}
    missing = lacking(font_manager.findfont(_FONT))
    families = []
    for path in sorted(font_manager.findSystemFonts(), key=_unsuitability) if missing else ():
        try:
            if (left := lacking(path)) != missing:
                font_manager.fontManager.addfont(path)
                families.append(font_manager.get_font(path).family_name)
                missing = left
        except (OSError, RuntimeError, NotImplementedError):  # a bitmap font, or a broken one
            continue
        if not missing:
            break
    return families


def _unsuitability(path: str) -> tuple[int, str]:
    name = path.lower()
    return sum(word in name for word in ("serif", "bold", "italic", "mono", "light", "thin", "black")), name


def log_x(axes: Axes, x: Floats) -> None:
    """A zero, such as a dose of none, is put a little to the left of the least positive value."""
    from matplotlib.ticker import FixedLocator

    positive = x[x > 0]
    if not (x == 0).any():
        axes.set_xscale("log")
    else:
        start, end = math.floor(math.log10(positive.min())), math.ceil(math.log10(positive.max()))
        axes.set_xscale("symlog", linthresh=10.0**start, linscale=_ZERO_GAP)
        axes.set_xlim(-0.25 * 10.0**start, positive.max() * 1.3)
        stride = 1 + (end - start) // 7
        axes.xaxis.set_major_locator(
            FixedLocator([0, *(10.0**power for power in range(start, end + 1, stride))])
        )
    _plain_ticks(axes.xaxis, positive)


def log_y(axes: Axes, y: Floats) -> None:
    """Fitted to the positive values given, since a line that crosses zero would run off to no end."""
    axes.set_yscale("log")
    margin = max(y.max() / y.min(), 1.1) ** 0.07
    axes.set_ylim(y.min() / margin, y.max() * margin)
    _plain_ticks(axes.yaxis, y)


def make_room(axes: Axes, x: Floats, y: Floats) -> Bools:
    """Widen the axes to hold whole marks at those of these points that are near, and say which they are."""
    near, scaled = np.ones(len(x), dtype=np.bool_), []
    for axis, values, limits in (axes.xaxis, x, axes.get_xlim()), (axes.yaxis, y, axes.get_ylim()):
        scale = axis.get_transform()
        (low, high), at = scale.transform(np.array(limits)), scale.transform(values)
        near &= np.abs(at - (low + high) / 2) <= (0.5 + _GROWTH) * (high - low)
        scaled.append((scale, low, high, at))
    for name, (scale, low, high, at) in zip(("xlim", "ylim"), scaled, strict=True):
        margin = _MARGIN * (high - low)
        ends = (at[near] - margin).min(initial=low), (at[near] + margin).max(initial=high)
        axes.set(**{name: scale.inverted().transform(np.array(ends))})
    return near


def _plain_ticks(axis: Any, values: Floats) -> None:
    """Label a log axis 0.1, 1, 10; and, where it spans little, the values between those too."""
    from matplotlib.ticker import AutoLocator, FuncFormatter, LogLocator, NullFormatter

    decades = math.log10(values.max() / values.min())
    if axis.get_scale() == "log" and decades < 2:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)) if decades > 0.7 else AutoLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: brief(value, 7)))
    axis.set_minor_formatter(NullFormatter())
