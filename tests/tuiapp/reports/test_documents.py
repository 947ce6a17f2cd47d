import csv
import io
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt

from engine.analysis.simulation import Scenario
from engine.errors import InputError
from tuiapp.reports.analysis import analyse
from tuiapp.reports.exports import BY_NAME, EXPORTS
from tuiapp.reports.grid import Grid, cell_text, grid_text
from tuiapp.reports.plain import to_ascii
from tuiapp.tables.dataset import select
from tuiapp.workspace.loading import load_table
from tuiapp.workspace.state import Source, Workspace

X = np.arange(1.0, 21)
Y = 2 * X + np.sin(9 * X) + 30 * (X == 7)
MARKUP = "<b>*a*</b> | `c` $\\frac$ [d](e) _f_"


def test_points_keep_formulas_as_text_and_their_own_headings(analysed):
    columns = {"=x": X, "weight": Y, "well": ["@sum", *["+1a"] * 19]}
    analysis = analysed(columns, "--exclude", "3:-bad", "--add", "4,-8")
    rows = list(csv.DictReader(io.StringIO(BY_NAME["csv"].render(analysis).decode())))
    assert (rows[0]["'=x"], rows[0]["label"], rows[1]["reason"]) == ("1.0", "'@sum", "'-bad")
    assert [(row["used"], row["state"]) for row in (rows[1], rows[-1])] == [("0", "excluded"), ("1", "added")]
    assert rows[-1]["weight"] == "-8.0" and float(rows[6]["reweigh_weight"]) < 0.1
    assert all(float(r["fitted"]) + float(r["residual"]) == pytest.approx(float(r["weight"])) for r in rows)


def test_the_report_is_complete_and_names_stay_text(analysed):
    columns = {MARKUP: [*X, ""], "y": [*Y, 11], "well": [MARKUP + "```"] * 21}
    analysis = analysed(columns, "--exclude", f"3:{MARKUP}```")
    html = MarkdownIt().enable("table").render(BY_NAME["report"].render(analysis).decode())
    for part in ["95% low", "Verdict", "Unknowns", "Recovery", analysis.dataset.table.sha256, "--exclude"]:
        assert part in html
    assert not any(tag in html for tag in ("<b>", "<em>", "<a "))
    assert html.count("<code") == 2 and "<td>&lt;b&gt;*a*&lt;/b&gt; | `c` $\\frac$ [d](e) _f_</td>" in html


def test_edited_data_is_marked_in_every_export(analysed):
    analysis = analysed({"x": X, "y": Y}, "--loss", "l2", "--move", "4:3,9")
    marks = {
        "csv": b"moved",
        "json": b'"edited": true',
        "command": b"--move 4:3,9",
        "png": b"PNG",
        "pdf": b"PDF",
    }
    for export in EXPORTS:
        assert marks.get(export.name, b"EDITED") in export.render(analysis)


@pytest.mark.parametrize(
    ("columns", "flags"),
    [
        ({MARKUP: [*X, ""], "温度": [*Y, 9]}, "--weights 1/x --exclude 2"),
        ({"day": [f"2024-03-{day:02.0f}" for day in X], "y": Y}, ""),
        ({"x": X, "y": 2 * X}, "--loss l1"),
        ({"x": X, "y": np.where(X % 3, "up", "down")}, "-y y --loss logistic"),
        ({"x": X, "z": X % 4, "y": X % 3 // 2}, "-y y --loss hinge --lam 0.1"),
    ],
)
def test_figures_and_reports_of_awkward_fits(analysed, columns, flags):
    analysis = analysed(columns, *flags.split())
    words = "".join(ElementTree.fromstring(BY_NAME["svg"].render(analysis)).itertext())
    assert analysis.dataset.y_name in words
    assert all(BY_NAME[name].render(analysis) for name in ("report", "csv", "json"))


def test_a_simulated_sample_has_a_report_but_no_command():
    workspace = Workspace(Source(scenario=Scenario(outliers=3)))
    analysis = analyse(workspace, select(load_table(workspace.source), workspace.choice))
    assert b"outliers=3" in BY_NAME["report"].render(analysis)
    with pytest.raises(InputError, match="simulated"):
        BY_NAME["command"].render(analysis)


def test_nothing_is_exported_without_an_answer(analysed):
    analysis = analysed({"x": X, "y": Y})
    analysis.fit.status = "not_converged"
    for export in EXPORTS:
        with pytest.raises(InputError, match="did not converge"):
            export.render(analysis)


def test_grids_line_up_and_sort_by_value():
    grid = Grid.of(
        [("name", ["a", "温"]), ("δ", [10.5, 0.25]), ("none", [None, None]), ("note", ["", "low"])]
    )
    assert grid_text(grid).splitlines() == ["name       δ  note", "a     10.500", "温     0.250  low"]
    assert [cell_text(cell) for cell in sorted(row[1] for row in grid.rows)] == ["0.250", "10.500"]


def test_to_ascii():
    assert to_ascii("δ ≤ λ², 温") == "delta <= lambda^2, ?"
