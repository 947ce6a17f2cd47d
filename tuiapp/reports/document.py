"""The report to file with a result, as parts that Markdown and HTML each write in their own way."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from engine import InputError, figures, status_line
from tuiapp import __version__
from tuiapp.reports import group_tables, run_page, text, wording
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.command import changes_in, command_for
from tuiapp.reports.grid import Grid
from tuiapp.reports.groups import GroupResult, cautioned_runs, failed_runs

#: The most left-out rows, outliers and standards of a plain fit that are listed one by one.
MOST = 200


@dataclass(frozen=True)
class Heading:
    text: str
    level: int


@dataclass(frozen=True)
class Banner:
    """What must not be missed."""

    text: str
    alarming: bool = True


@dataclass(frozen=True)
class Items:
    items: Sequence[str]


@dataclass(frozen=True)
class Code:
    text: str
    language: str = "text"


@dataclass(frozen=True)
class Picture:
    """Where the figure goes, in a format that can hold one: that of one fit, or of several laid over."""

    analyses: Sequence[Analysis]


#: A plain string is a paragraph.
Part = str | Heading | Banner | Items | Code | Picture | Grid


def of_fit(analysis: Analysis) -> list[Part]:
    title = f"{'Calibration run' if analysis.is_run else 'Fit'} of {analysis.origin}"
    return [Heading(title, 1), *_fit(analysis, 2), *_provenance(analysis, analysis.sample.group)]


def of_groups(results: Sequence[GroupResult], first: Analysis) -> list[Part]:
    """The table of groups, then a section for each. `first` is any that has a fit."""
    by, fitted = first.dataset.choice.by, [each.analysis for each in results if each.analysis]
    grids = group_tables.grids(results)
    parts: list[Part] = [Heading(f"Fits of {first.dataset.table.name} by {by}", 1)]
    parts += [
        *map(Banner, failed_runs(results)),
        *cautioned_runs(results),
        *grids,
        Picture(fitted),
    ]
    # A section's verdict costs many times its fit, so thousands of unremarkable groups go without.
    worst = set(grids[0].keys[: group_tables.MOST_DETAILED])
    detailed = [each for each in fitted if each.sample.group in worst or _has_more_than_a_fit(each)]
    if len(detailed) < len(fitted):
        parts.append(
            f"Sections follow for the first {len(worst)} groups, and for any with samples or changes."
        )
    for analysis in detailed:
        parts += [Heading(f"{by} {analysis.sample.group}", 2), *_fit(analysis, 3)]
    return [*parts, *_provenance(first, None)]


def _has_more_than_a_fit(analysis: Analysis) -> bool:
    return analysis.reads_back or bool(changes_in(analysis.sample))


def _fit(analysis: Analysis, level: int) -> list[Part]:
    """A run leads with its results, and any other fit with its coefficients."""
    sample = analysis.sample
    parts: list[Part] = (
        [Banner(analysis.run_text, analysis.run_failed or sample.is_edited)] if analysis.acceptance else []
    )
    parts += map(Banner, text.edited_warning(sample))
    if analysis.is_run:
        parts.append(Picture([analysis]))
        sections = {**_read_back(analysis), "Fit": _answer(analysis), "Verdict": _verdict(analysis)}
    else:
        parts += [*_answer(analysis), Picture([analysis])]
        sections = {"Verdict": _verdict(analysis), **_read_back(analysis)}
    sections["Exclusions"] = _items(text.exclusions(sample)) or ["None."]
    sections["Roles changed"] = _items(text.role_changes(sample))
    sections["What-if edits"] = _items(text.edits(sample))
    sections["Rows left out"] = _items(_left_out(analysis))
    for title, body in sections.items():
        if body:
            parts += [Heading(title, level), *body]
    return parts


def _answer(analysis: Analysis) -> list[Part]:
    fit, dataset = analysis.fit, analysis.dataset
    shown = wording.equations(fit, dataset)
    facts = [
        f"Columns: {text.columns_used(dataset)}",
        f"Settings: {status_line(fit)}",
        "Fit: " + ", ".join(" ".join(pair) for pair in figures(fit)),
    ]
    parts: list[Part] = [Code("\n".join(shown))] if shown else []
    return [*parts, Items(facts), wording.coefficient_grid(fit, dataset), *text.fit_notes(fit)]


def _verdict(analysis: Analysis) -> list[Part]:
    """A record names rows by their lines too, as its other parts do, and suggests no flags to its reader."""
    verdict = analysis.verdict
    return [verdict.words(analysis.namer(verdict.rows, with_lines=True)), *text.verdict_grids(analysis, MOST)]


def _read_back(analysis: Analysis) -> dict[str, list[Part]]:
    """A short line may be a calibration with nothing to read yet. A curve, so flat at its ends, seldom is."""
    short_line = analysis.fit.spec.linear and len(analysis.sample) <= MOST
    if analysis.calibration is None or not (analysis.reads_back or short_line):
        return {}
    page = run_page.page(analysis, with_lines=True)
    sections: dict[str, list[Part]] = {title: [grid] for title, grid in page.tables.items()}
    sections["Recovery of the standards"] = sections.pop("Standards")
    return {**sections, "Limits and checks": _items(page.notes)}


def _left_out(analysis: Analysis) -> list[str]:
    dataset, dropped = analysis.dataset, analysis.dropped
    items = []
    for row in dropped[:MOST]:
        label = "" if row.part else dataset.row_label(int(dataset.table.lines.searchsorted(row.line)))
        items.append(f"{text.place_name(row.line, row.part, [label])}: {row.reason}")
    return [*items, f"and {len(dropped) - MOST:,} more"] if len(dropped) > MOST else items


def _items(items: Sequence[str]) -> list[Part]:
    return [Items(items)] if items else []


def _provenance(analysis: Analysis, group: str | None) -> list[Part]:
    dataset, scenario = analysis.dataset, analysis.workspace.source.scenario
    facts = [f"Data: {scenario or dataset.table.name}", f"SHA-256: {dataset.table.sha256}", *dataset.notes]
    parts: list[Part] = [Heading("Provenance", 2), Items([*facts, f"Made by Reweigh {__version__}"])]
    with suppress(InputError):
        command = command_for(analysis, group)
        parts += ["To repeat it:", Code(command, "sh")]
    return parts
