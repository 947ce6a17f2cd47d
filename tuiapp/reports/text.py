"""What `reweigh fit` prints."""

import shlex
from collections.abc import Callable, Sequence

import numpy as np

from engine import OPTIONS, Fit, Spec, brief, counted, figures, status_line
from tuiapp.reports import group_tables, run_page, wording
from tuiapp.reports.analysis import Analysis, unusable
from tuiapp.reports.command import changes_in, flags_of
from tuiapp.reports.comparison import estimate_columns
from tuiapp.reports.grid import Grid, Shown, grid_text
from tuiapp.reports.groups import GroupResult, cautioned_runs, failed_runs
from tuiapp.tables.dataset import Dataset
from tuiapp.tables.dropped import Dropped
from tuiapp.tables.phrases import listed, on_lines
from tuiapp.workspace import remedies
from tuiapp.workspace.sample import Sample
from tuiapp.workspace.state import RoleChange, Workspace

#: Longer lists are cut short in the terminal; the exports hold them whole.
MOST = 10
_MOST_STANDARDS, _MOST_PREDICTORS = 50, 30
#: The reasons for leaving rows out are worded for no more rows than this.
_MOST_WORDED = 1000

#: A sentence, a blank line if it is empty, or a table.
Block = str | Grid
#: Rewrites text for the terminal, before any width is measured.
Spell = Callable[[str], str]


def fit_text(analysis: Analysis, invert: bool = False, spell: Spell = str) -> str:
    """The fit, with the flags that would mend it. A run, or `invert`, adds the read-back."""
    blocks = fit_blocks(analysis, remedy(analysis)) + exclusion_hint(analysis)
    if analysis.calibration and (invert or analysis.is_run):
        page = run_page.page(analysis, most_standards=_MOST_STANDARDS, with_lines=True)
        for title, grid in page.tables.items():
            blocks += ["", f"{title}:", grid]
        blocks += parted([*page.notes, page.headline])
    elif analysis.calibration and (unknowns := analysis.sample.unknowns):
        blank = f"{counted(len(unknowns), 'row')} with a blank {run_page.x_name(analysis)}"
        blocks += ["", f"Add --invert to read back the {blank}."]
    return joined(blocks, spell)


def fit_blocks(analysis: Analysis, advice: str = "") -> list[Block]:
    """The summary of a fit. `advice` follows the verdict."""
    sample, dataset, fit = analysis.sample, analysis.dataset, analysis.fit
    blocks: list[Block] = [analysis.run_text, ""] if analysis.acceptance else []
    blocks += [f"{analysis.origin}: {columns_used(dataset)}", *edited_warning(sample), status_line(fit)]
    if fit.status == "not_converged":
        return [*blocks, *parted(fit.warnings), *parted(data_notes(sample))]
    blocks += [*parted(wording.equations(fit, dataset)), "", wording.coefficient_grid(fit, dataset)]
    blocks += parted(["   ".join(" ".join(pair) for pair in figures(fit)), *fit_notes(fit)])
    blocks += [*parted(data_notes(sample)), *parted([analysis.verdict_text, advice])]
    for grid in verdict_grids(analysis):
        blocks += ["", grid]
    return blocks


def groups_text(
    results: Sequence[GroupResult],
    workspace: Workspace,
    dataset: Dataset,
    invert: bool = False,
    spell: Spell = str,
) -> str:
    count = counted(len(results), "group")
    if failures := sum(each.error is not None for each in results):
        count += f", {failures:,} failed"
    outcomes = [*failed_runs(results), *cautioned_runs(results)]
    blocks: list[Block] = [*outcomes, ""] if outcomes else []
    blocks.append(f"{dataset.table.name} by {dataset.choice.by}: {columns_used(dataset)}")
    blocks.append(f"{options_used(workspace.spec)}; {count}")
    for grid in group_tables.grids(results):
        blocks += ["", grid]
    blocks += parted([*dataset.notes, *left_out(unusable(dataset, None))])
    if invert or (dataset.unknowns and any(each.analysis and each.analysis.is_run for each in results)):
        blocks += ["", "Samples:", group_tables.sample_grid(results)]
    return joined(blocks, spell)


def fit_notes(fit: Fit) -> list[str]:
    sharing = group_tables.sharing_of(fit)
    return [fit.inference_note, *([group_tables.sharing_text(sharing)] if sharing else []), *fit.warnings]


def parted(blocks: Sequence[Block]) -> list[Block]:
    """The blocks that are not empty, after a blank line."""
    kept = [block for block in blocks if block]
    return ["", *kept] if kept else []


def joined(blocks: Sequence[Block], spell: Spell = str) -> str:
    return "\n".join(grid_text(block, spell) if isinstance(block, Grid) else block for block in blocks)


def columns_used(dataset: Dataset) -> str:
    choice = dataset.choice

    def named(name: str) -> str:
        column = dataset.table.find(name)
        return f"{name} ({column.unit})" if column and column.unit else name

    terms = [named(name) for name in choice.x[:_MOST_PREDICTORS]]
    if len(choice.x) > _MOST_PREDICTORS:
        terms.append(f"{len(choice.x) - _MOST_PREDICTORS:,} more")
    text = f"{named(dataset.y_name)} ~ {' + '.join(terms)}"
    return f"{text}, weighted by {choice.weights}" if choice.weights else text


def options_used(spec: Spec, but: str = "") -> str:
    """The loss and the flags that differ from the defaults, for a table of several fits."""
    changed = {name: value for name, value in spec.changed().items() if name not in ("loss", but)}
    return " ".join([spec.loss, *flags_of(changed)])


def edited_warning(sample: Sample) -> list[str]:
    if count := int(np.count_nonzero(sample.edited)):
        return [f"EDITED DATA: {counted(count, 'what-if point')}, so this is not a fit to the file."]
    return []


def remedy(analysis: Analysis) -> str:
    """The flags that mend what the verdict found, if anything needs mending."""
    if analysis.fit.status == "not_converged":
        return ""
    spec, changes = analysis.workspace.spec, remedies.named(analysis.verdict.remedy, analysis.dataset)
    needed = {
        name: value for name, value in changes.items() if name not in OPTIONS or spec.value(name) != value
    }
    words = [shlex.join(flags_of(needed)), *(f"without --{name}" for name in needed if needed[name] is None)]
    return " ".join(["Try", *filter(None, words)]) if needed else ""


def exclusion_hint(analysis: Analysis) -> list[Block]:
    """The flag that leaves out the rows that the verdict lists, since it takes lines and not rows."""
    if analysis.fit.status == "not_converged":
        return []
    sample = analysis.sample
    cells = [_line_cell(sample, i) for i in sample.fitted_points[analysis.verdict.rows[:MOST]].tolist()]
    if not (places := [cell.text for cell in cells if cell is not None]):
        return []
    flag = shlex.join(["--exclude", ",".join(places)])
    return [f"To leave out {'this row' if len(places) == 1 else 'these rows'}, name the line: {flag}"]


def data_notes(sample: Sample) -> list[str]:
    """Every way in which the rows fitted differ from the file's."""
    return [
        *sample.dataset.notes,
        *left_out(unusable(sample.dataset, sample.group)),
        *_cut("Excluded", exclusions(sample)),
        *_cut("Given another role", role_changes(sample)),
        *_cut("Edited", edits(sample)),
    ]


def left_out(dropped: Sequence[Dropped]) -> list[str]:
    """Rows with the same reason share a line."""
    if not dropped:
        return []
    rows: dict[str, list[Dropped]] = {}
    for row in dropped[:_MOST_WORDED]:
        rows.setdefault(row.reason, []).append(row)
    shown = list(rows.items())[:MOST]
    items = [f"  {_places(each)}: {reason}" for reason, each in shown]
    if more := len(dropped) - sum(len(each) for _, each in shown):
        items.append(f"  and {more:,} more")
    return [f"Left out, {counted(len(dropped), 'row')}:", *items]


def _places(rows: Sequence[Dropped]) -> str:
    if any(row.part for row in rows):
        return listed([place_name(row.line, row.part) for row in rows], 6)
    return on_lines([row.line for row in rows])


def place_name(line: int, part: str = "", about: Sequence[str] = ()) -> str:
    """As `--exclude` takes it, and then whatever else identifies the row."""
    name = f"line {line}@{part}" if part else f"line {line}"
    return f"{name} ({', '.join(filter(None, about))})" if any(about) else name


def exclusions(sample: Sample) -> list[str]:
    found = [(_point_name(sample, i), sample.reason(i)) for i in np.flatnonzero(~sample.included).tolist()]
    found += [
        (place_name(each.line, each.part, [each.role, each.label]), why) for each, why in sample.set_aside
    ]
    return [f"{place}: {reason}" if reason else place for place, reason in found]


def role_changes(sample: Sample) -> list[str]:
    changes = [change for change in changes_in(sample) if isinstance(change, RoleChange)]
    return [f"{place_name(each.mark.line, each.mark.part)}: {each.role}" for each in changes]


def edits(sample: Sample) -> list[str]:
    def point(x: Sequence[float], y: float) -> str:
        return f"({', '.join(brief(value, 6) for value in (*x, y))})"

    edited = np.flatnonzero(sample.edited).tolist()
    found, unchanged = [], Sample.of(sample.dataset, group=sample.group) if edited else sample
    for i in edited:
        now = point(*sample.position(i))
        if i < len(sample.rows):
            was = point(*unchanged.position(i))
            found.append(f"{_point_name(sample, i)}: moved from {was} to {now}")
        else:
            found.append(f"point {sample.number(i)}: added at {now}")
    return found


def verdict_grids(analysis: Analysis, most: int = MOST) -> list[Grid]:
    """What bears the verdict out: a high-breakdown fit that disagrees, and the rows that it names."""
    grids = [alternative(analysis, other)] if (other := analysis.verdict.alternative) else []
    return [*grids, suspects(analysis, most)] if len(analysis.verdict.rows) else grids


def alternative(analysis: Analysis, other: Fit) -> Grid:
    """Our coefficients beside those of the high-breakdown fit."""
    fit = analysis.fit
    columns, notes = estimate_columns([fit, other], analysis.dataset)
    if other.n < fit.n:
        notes.append(f"The {other.spec.loss} fit is to a sample of {other.n:,} rows.")
    return Grid.of(
        [("fit", [f"this ({fit.spec.loss})", f"high-breakdown ({other.spec.loss})"]), *columns], notes
    )


def suspects(analysis: Analysis, most: int = MOST) -> Grid:
    """The rows that the verdict names, worst first, with the lines that `--exclude` takes."""
    sample, points, rows = analysis.sample, analysis.points, analysis.verdict.rows
    shown = sample.fitted_points[rows[:most]].tolist()
    return Grid.of(
        [
            ("row", [sample.number(i) for i in shown]),
            ("label", [sample.label(i) for i in shown]),
            ("line", [_line_cell(sample, i) for i in shown]),
            (analysis.dataset.y_name, [float(sample.y[i]) for i in shown]),
            ("residual", [float(points.residuals[i]) for i in shown]),
            ("weight", [Shown(points.relative[i], f"{points.relative[i]:.3f}") for i in shown]),
        ],
        [f"and {len(rows) - most:,} more"] if len(rows) > most else [],
    )


def _line_cell(sample: Sample, i: int) -> Shown | None:
    return run_page.line_cell(sample.line(i), sample.part(i))


def _point_name(sample: Sample, i: int) -> str:
    return place_name(sample.line(i), sample.part(i), [f"row {sample.number(i)}", sample.label(i)])


def _cut(title: str, items: list[str]) -> list[str]:
    if not items:
        return []
    more = [f"and {len(items) - MOST:,} more"] if len(items) > MOST else []
    return [f"{title}, {counted(len(items), 'row')}:", *(f"  {item}" for item in items[:MOST] + more)]
