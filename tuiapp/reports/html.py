"""The report as one HTML file, which needs nothing else and runs nothing."""

import base64
from collections.abc import Iterator, Sequence
from datetime import datetime
from html import escape

from engine import InputError
from tuiapp.reports import document, figure
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.document import Banner, Code, Heading, Items, Part, Picture
from tuiapp.reports.grid import Grid, cell_text
from tuiapp.reports.groups import GroupResult

#: Each figure takes about half a second to draw.
MOST_FIGURES = 25

_HEAD = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff; max-width: 50rem;
  margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.5em; margin: 0; }
h2 { font-size: 1.15em; margin: 1.6em 0 0.5em; border-bottom: 1px solid #ccc; }
h3 { font-size: 1em; margin: 1.3em 0 0.4em; }
h2, h3 { break-after: avoid; }
p, ul { margin: 0.5em 0; }
.note { color: #555; font-size: 0.87em; margin: 0.3em 0; break-before: avoid; }
.banner { font-weight: bold; border: 1px solid #007a58; color: #005c42; padding: 0.6em 0.8em; margin: 1em 0; }
.alarming { border: 3px solid #b3400a; color: #922f00; }
img { display: block; width: 100%; max-width: 44rem; margin: 1em auto; }
pre { background: #f5f5f5; padding: 0.6em 0.8em; white-space: pre-wrap; font-size: 0.87em; }
.table { overflow-x: auto; margin: 0.6em 0; }
table { border-collapse: collapse; font-size: 0.93em; font-variant-numeric: tabular-nums; }
th, td { padding: 0.15em 0.65em; text-align: right; white-space: nowrap; vertical-align: top; }
th { border-bottom: 1px solid #222; }
td { border-bottom: 1px solid #e4e4e4; }
.text { text-align: left; white-space: normal; overflow-wrap: break-word; }
tr, pre { break-inside: avoid; }
.signatures { display: flex; gap: 2em; margin-top: 4em; break-inside: avoid; }
.signatures p { flex: 1; border-top: 1px solid #222; color: #555; font-size: 0.87em; }
@page { margin: 16mm; @bottom-right { content: counter(page) " / " counter(pages); font: 8pt sans-serif; } }
@media print {
  body { font-size: 9.5pt; margin: 0; padding: 0; max-width: none; }
  img { max-width: 135mm; }
  .table { overflow: visible; }
}
</style>"""
_SIGNATURES = '<div class="signatures"><p>Analyst and date</p><p>Reviewer and date</p></div>'


def report(analysis: Analysis) -> str:
    return _page(document.of_fit(analysis), analysis.is_run)


def group_report(results: Sequence[GroupResult], first: Analysis) -> str:
    return _page(document.of_groups(results, first), first.is_run)


def _page(parts: Sequence[Part], signed: bool) -> str:
    title, *body = parts
    assert isinstance(title, Heading)
    now = datetime.now().astimezone()
    lines = [_HEAD, _tag("title", title.text), "</head>", "<body>", _tag("h1", title.text)]
    lines.append(_tag("p", f"{now:%Y-%m-%d %H:%M %Z}", "note"))
    figures = 0
    for part in body:
        if not isinstance(part, Picture):
            lines += _elements(part)
        elif (figures := figures + 1) <= MOST_FIGURES:
            lines.append(_picture(part))
    if figures > MOST_FIGURES:
        lines.append(_tag("p", f"Only the first {MOST_FIGURES} figures are drawn.", "note"))
    if signed:
        lines.append(_SIGNATURES)
    return "\n".join([*lines, "</body>", "</html>"])


def _elements(part: Part) -> Iterator[str]:
    match part:
        case str():
            yield _tag("p", part)
        case Heading(text, level):
            yield _tag(f"h{level}", text)
        case Banner(text, alarming):
            yield _tag("p", text, "banner alarming" if alarming else "banner")
        case Items(items):
            yield from ("<ul>", *(_tag("li", item) for item in items), "</ul>")
        case Code(text):
            yield _tag("pre", text)
        case Grid():
            yield from _table(part)


def _tag(name: str, text: str, look: str = "") -> str:
    """The only way by which text enters the page."""
    # A file's name need not be UTF-8, but the page must be.
    safe = escape(text.encode(errors="replace").decode())
    return f'<{name} class="{look}">{safe}</{name}>' if look else f"<{name}>{safe}</{name}>"


def _table(grid: Grid) -> Iterator[str]:
    looks = ["text" if grid.is_text(j) else "" for j in range(len(grid.headings))]

    def row(name: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(_tag(name, cell, look) for cell, look in zip(cells, looks, strict=True))}</tr>"

    yield f'<div class="table"><table>\n<thead>{row("th", grid.headings)}</thead>\n<tbody>'
    yield from (row("td", [cell_text(cell) for cell in cells]) for cells in grid.rows)
    yield "</tbody>\n</table></div>"
    yield from (_tag("p", note, "note") for note in grid.notes)


def _picture(picture: Picture) -> str:
    """As an image, whose letters are outlines, so that it looks the same without the fonts."""
    try:
        drawing = figure.drawn(picture.analyses, "svg", outlines=True)
    except InputError as error:
        return _tag("p", f"There is no figure: {error}.", "note")
    source = f"data:image/svg+xml;base64,{base64.b64encode(drawing).decode()}"
    return f'<img alt="The data, the fit and its residuals" src="{source}">'
