"""From roles to Textual's styles, and the filter that all output passes on its way to the terminal."""

from functools import cache

from rich.cells import cell_len
from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual import color
from textual.content import Content
from textual.filter import LineFilter
from textual.style import Style as ContentStyle

from tuiapp.drawing.text import STYLES, Line, Pen

#: The stylesheet's colour for rules. Some palettes make it the background's, so it is written as dim.
_FAINT = Color.parse("bright_black").number


@cache
def style_of(role: str) -> Style:
    return Style.parse(STYLES[role]) if role else Style.null()


def content(pen: Pen, *lines: Line) -> Content:
    """Lines for one of Textual's own widgets. The text is never read as markup."""
    return Content("\n").join(
        Content.assemble(
            *((pen.spell(text), ContentStyle.from_rich_style(style_of(role))) for text, role in line)
        )
        for line in lines
    )


@cache
def _lean(style: Style | None, coloured: bool) -> Style:
    if style is None:
        return Style.null()
    own = style.color if style.color and not style.color.is_default else None
    behind = style.bgcolor if style.bgcolor and not style.bgcolor.is_default else None
    if behind is not None:  # reversed, it reads on any background and without colours
        return Style(color=behind if coloured else None, reverse=True)
    faint = own is not None and own.number == _FAINT
    return Style(
        color=own if coloured and not faint else None,
        bold=style.bold or None,
        dim=faint or style.dim or None,
        reverse=style.reverse or None,
        underline=style.underline or None,
    )


class TerminalColours(LineFilter):
    """Leaves the default colours unwritten, which halves the bytes, and keeps to ASCII where the pen does."""

    def __init__(self, pen: Pen, coloured: bool) -> None:
        super().__init__()
        self.pen, self.coloured = pen, coloured

    def apply(self, segments: list[Segment], background: color.Color) -> list[Segment]:
        return [Segment(self._spelt(text), _lean(style, self.coloured)) for text, style, _ in segments]

    def _spelt(self, text: str) -> str:
        """Cell for cell, since the text has been laid out already. A text box's has met no pen before."""
        if text.isprintable() and (text.isascii() or not self.pen.ascii):
            return text
        return "".join(self.pen.spell(each)[: cell_len(each)].ljust(cell_len(each), "?") for each in text)
