"""The report as Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence

from tuiapp.reports import document
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.document import Banner, Code, Heading, Items, Part
from tuiapp.reports.grid import Grid, cell_text
from tuiapp.reports.groups import GroupResult
from tuiapp.tables.phrases import clean

# An underscore inside a word, as in most column names, is not markup.
_MARKUP = re.compile(r"[\\`*\[\]<>|$&~#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=^\d)[.)](?= )")


def report(analysis: Analysis) -> str:
    return "\n\n".join(_paragraphs(document.of_fit(analysis)))


def group_report(results: Sequence[GroupResult], first: Analysis) -> str:
    return "\n\n".join(_paragraphs(document.of_groups(results, first)))


def _paragraphs(parts: Iterable[Part]) -> Iterator[str]:
    for part in parts:
        match part:
            case str():
                yield _escaped(part)
            case Heading(text, level):
                yield f"{'#' * level} {_escaped(text)}"
            case Banner(text):
                yield f"**{_escaped(text)}**"
            case Items(items):
                yield "\n".join(f"- {_escaped(item)}" for item in items)
            case Code(text, language):
                fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
                yield f"{fence}{language}\n{text}\n{fence}"
            case Grid():
                yield _table(part)
                yield from map(_escaped, part.notes)


def _escaped(words: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", clean(words))


def _table(grid: Grid) -> str:
    rows = [[_escaped(name) for name in grid.headings]]
    rows.append(["---" if grid.is_text(j) else "--:" for j in range(len(grid.headings))])
    rows += [
        [_escaped(cell) if isinstance(cell, str) else cell_text(cell) for cell in row] for row in grid.rows
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
