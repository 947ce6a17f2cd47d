"""Lines of styled text, cut and padded by terminal cells, in Unicode or in ASCII."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size

from tuiapp.reports.plain import to_ascii

#: Text with its role, a key of STYLES. User's text is only ever the first half, so it is never markup.
Span = tuple[str, str]
Line = list[Span]

#: The terminal's own colours, without yellow and blue, which vanish on light and on dark backgrounds.
STYLES = {
    "": "",
    "dim": "dim",
    "bold": "bold",
    "key": "bold cyan",
    "accent": "cyan",
    "faint accent": "dim cyan",
    "good": "green",
    "warn": "magenta",
    "bad": "red",
    "alarm": "bold red",
    "cursor": "reverse",
    "focus": "reverse cyan",
    "badge": "bold reverse magenta",
}

_GLYPHS = (
    "■# ↗/ ↘\\ "
    "╭+ ╮+ ╰+ ╯+ ├+ ┤| ╌~ ┬+ └+ ─- │| ●* ◐o ○+ ◆@ ∅% ▲^ ▼v ▸> ‹< ›> ↑^ ↓v ┆: ━= ╸- █# ▁_ ▂. ▃- ▄= ▅+ ▆* ▇%"
)
_PLAIN = {ord(pair[0]): pair[1] for pair in _GLYPHS.split()} | {
    ord("Σ"): "sum ",
    ord("√"): "sqrt ",
    ord("…"): "~",
}
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


@dataclass(frozen=True)
class Pen:
    ascii: bool = False

    def spell(self, text: str) -> str:
        """The text as it will be shown. Measure only what has been through here."""
        if not text.isprintable():
            text = _CONTROL.sub("?", text)
        if not self.ascii or text.isascii():
            return text
        text = text.replace("↑↓", "Up/Down")  # ^v would read as Ctrl+V
        return to_ascii(text.replace(" · ", " | ").translate(_PLAIN))  # a dot without spaces multiplies

    def width(self, line: Iterable[Span]) -> int:
        return sum(cell_len(self.spell(text)) for text, _ in line)

    def cut(self, text: str, width: int) -> str:
        text = self.spell(text)
        if cell_len(text) <= width:
            return text
        return set_cell_size(text, width - 1) + self.spell("…") if width > 0 else ""

    def pad(self, text: str, width: int, right: bool = False) -> str:
        text = self.cut(text, width)
        gap = " " * (width - cell_len(text))
        return gap + text if right else text + gap

    def fit(self, line: Iterable[Span], width: int, fill: Span = (" ", "")) -> Line:
        """The line at exactly this width."""
        out: Line = []
        for text, role in line:
            if width <= 0:
                break
            text = self.cut(text, width)
            width -= cell_len(text)
            out.append((text, role))
        return [*out, (self.spell(fill[0]) * width, fill[1])] if width > 0 else out

    def between(self, left: Line, right: Line, width: int, fill: Span = (" ", "")) -> Line:
        """`left` and `right` at the two ends. The right one gives way if both do not fit."""
        room = width - self.width(right)
        if room < self.width(left):
            return self.fit(left, width, fill)
        return self.fit(left, room, fill) + self.fit(right, width - room)

    def wrap(self, line: Iterable[Span], width: int) -> list[Line]:
        lines: list[Line] = [[]]
        used, width = 0, max(width, 2)
        for text, role in line:
            for word in re.findall(r"\S+ *| +", self.spell(text)):
                if used and used + cell_len(word.rstrip()) > width:
                    lines.append([])
                    used = 0
                while cell_len(word.rstrip()) > width:
                    head = set_cell_size(word, width).rstrip()
                    lines[-1:] = [[(head, role)], []]
                    word = word[len(head) :]
                word = word if used + cell_len(word) <= width else word.rstrip()
                lines[-1].append((word, role))
                used += cell_len(word)
        return lines

    def inset(self, text: str, role: str, width: int, margin: int = 1) -> list[Line]:
        """The text wrapped to `width`, which includes a margin on each side."""
        return [[(" " * margin, ""), *line] for line in self.wrap([(text, role)], width - 2 * margin)]

    def paragraph(self, line: Line, width: int, height: int, tail: Line | None = None) -> list[Line]:
        """At most `height` wrapped lines. If the text is cut short, `tail` still ends the last one."""
        tail = tail or []
        lines = self.wrap(line, width)
        room = width - self.width(tail)
        if len(lines) < height and tail and self.width(lines[-1]) > room:
            return [*lines, tail]
        rest = "".join(text for each in lines[height:] for text, _ in each)
        lines = lines[:height]
        if lines:
            size = self.width(lines[-1])
            if rest or size > room:
                lines[-1] = [*self.fit(lines[-1], min(size, room - 2)), (" …", "dim")]
            lines[-1] += tail
        return lines


def hints(pairs: Iterable[tuple[str, str]]) -> Line:
    """Keys with what they do, as `n next  p back`."""
    line: Line = []
    for key, does in pairs:
        line += [(f"  {key}" if line else key, "key"), (f" {does}", "dim")]
    return line


def scrolled(top: int, cursor: int, height: int, count: int) -> int:
    """The first row to show so that the cursor is in view. It jumps, as a full repaint costs bytes."""
    if cursor >= top + height:
        top = cursor - (height // 3 if height > 3 else 0)
    elif cursor < top:
        top = cursor - height + 1 + (height // 3 if height > 3 else 0)
    return max(0, min(top, count - height))
