"""The report to file with a result."""

import re
from collections.abc import Sequence
from contextlib import suppress

from engine.errors import InputError
from engine.results.summary import coefficient_rows, equations, figures, settings
from tuiapp import __version__
from tuiapp.reports import readback, text
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.command import command_for
from tuiapp.reports.grid import Grid, cell_text
from tuiapp.reports.groups import GroupResult, group_grid
from tuiapp.tables.phrases import clean
from tuiapp.tables.table import Table

#: The most left-out rows and outliers that are listed one by one.
MOST = 200

# An underscore inside a word, as in most column names, is not markup.
_MARKUP = re.compile(r"[\\`*\[\]<>|$&~#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=^\d)[.)](?= )")


def report(analysis: Analysis) -> str:
    parts = [f"# Fit of {_escaped(analysis.origin)}", *_fit(analysis, "##")]
    return "\n\n".join([*parts, *_provenance(analysis, analysis.sample.group)]) + "\n"


def group_report(results: Sequence[GroupResult], first: Analysis) -> str:
    """The table of groups, then each group that has a fit. `first` is any one of those."""
    by = _escaped(first.dataset.choice.by or "")
    parts = [f"# Fits of {_escaped(first.dataset.table.name)} by {by}", *_table(group_grid(results))]
    for name, analysis, _ in results:
        if analysis:
            parts += [f"## {by} {_escaped(name)}", *_fit(analysis, "###")]
    return "\n\n".join([*parts, *_provenance(first, None)]) + "\n"


def _fit(analysis: Analysis, level: str) -> list[str]:
    fit, sample = analysis.fit, analysis.sample
    parts = [f"**{warning}**" for warning in text.edited_warning(sample)]
    if shown := equations(fit):
        parts.append(_code("\n".join(shown)))
    facts = [
        f"Columns: {text.columns_used(analysis.dataset)}",
        f"Settings: {settings(fit)}",
        f"Rows fitted: {fit.n:,}; {fit.status.replace('_', ' ')} at iteration {fit.iterations}",
        "Fit: " + ", ".join(" ".join(pair) for pair in figures(fit)),
    ]
    heading, *rows = coefficient_rows(fit)
    coefficients = Grid(tuple(heading), [tuple(row) for row in rows], (fit.inference_note, *fit.warnings))
    parts += [*_list(facts), *_table(coefficients, numeric_from=1)]
    dropped = [
        f"{_line_name(analysis.dataset.table, row.line)}: {row.reason}" for row in analysis.dropped[:MOST]
    ]
    dropped += [f"and {len(analysis.dropped) - MOST:,} more"] * (len(analysis.dropped) > MOST)
    sections = {
        "Verdict": [_escaped(" ".join([analysis.verdict_text, *text.remedy(analysis)]))],
        "Exclusions": _list(text.exclusions(sample)) or ["None."],
        "What-if edits": _list(text.edits(sample)),
        "Rows left out": _list(dropped),
    }
    if len(analysis.verdict.rows):
        sections["Verdict"] += _table(text.suspects(analysis, MOST))
    if readback.can_read_back(analysis):
        calibrates = bool(analysis.unknowns or analysis.readings)
        if calibrates:
            sections["Unknowns"] = _table(readback.unknowns(analysis))
        if calibrates or len(sample) <= MOST:
            sections["Recovery of the standards"] = _table(readback.standards(analysis))
    for title, body in sections.items():
        parts += [f"{level} {title}", *body] if body else []
    return parts


def _provenance(analysis: Analysis, group: str | None) -> list[str]:
    dataset, scenario = analysis.dataset, analysis.workspace.source.scenario
    facts = [f"Data: {scenario or dataset.table.name}", f"SHA-256: {dataset.table.sha256}", *dataset.notes]
    parts = ["## Provenance", *_list([*facts, f"Made by Reweigh {__version__}"])]
    with suppress(InputError):
        command = command_for(analysis.workspace, dataset, group, analysis.readings)
        parts += ["To repeat it:", _code(command, "sh")]
    return parts


def _escaped(words: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", clean(words))


def _code(code: str, language: str = "text") -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", code)))
    return f"{fence}{language}\n{code}\n{fence}"


def _list(items: Sequence[str]) -> list[str]:
    return ["\n".join(f"- {_escaped(item)}" for item in items)] if items else []


def _table(grid: Grid, numeric_from: int | None = None) -> list[str]:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    count = len(grid.headings)
    is_text = [grid.is_text(j) if numeric_from is None else j < numeric_from for j in range(count)]
    lines = [line([_escaped(name) for name in grid.headings]), line(["---" if t else "--:" for t in is_text])]
    for row in grid.rows:
        cells = map(cell_text, row)
        lines.append(line([_escaped(cell) if t else cell for cell, t in zip(cells, is_text, strict=True)]))
    return ["\n".join(lines), *map(_escaped, grid.notes)]


def _line_name(table: Table, line: int) -> str:
    label = table.label(int(table.lines.searchsorted(line)))
    return f"line {line} ({label})" if label else f"line {line}"
