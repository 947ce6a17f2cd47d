import csv
import io
import json
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text

from engine.analysis.simulation import Scenario
from engine.errors import InputError
from tuiapp.reports import text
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
    for part in ["95% low", "Verdict", "Samples", "Recovery", analysis.dataset.table.sha256, "--exclude"]:
        assert part in html
    assert not any(tag in html for tag in ("<b>", "<em>", "<a "))
    assert html.count("<code") == 2 and "<td>&lt;b&gt;*a*&lt;/b&gt; | `c` $\\frac$ [d](e) _f_</td>" in html


def test_edited_data_is_marked_in_every_export(analysed):
    analysis = analysed({"x": [*X, ""], "y": [*Y, 9]}, "--loss", "l2", "--move", "4:3,9")
    marks = {
        "csv": b"moved",
        "json": b'"edited": true',
        "command": b"--move 4:3,9",
        "png": b"PNG",
        "pdf": b"PDF",
    }
    for export in EXPORTS:
        if export.applies(analysis):
            assert marks.get(export.name, b"EDITED") in export.render(analysis)


@pytest.mark.parametrize(
    ("columns", "flags"),
    [
        ({MARKUP: [*X, ""], "温度": [*Y, 9]}, "--weights 1/x --exclude 2"),
        ({"day": [f"2024-03-{day:02.0f}" for day in X], "y": Y}, ""),
        ({"x": X, "y": 2 * X}, "--loss l1"),
        ({"x": X, "y": np.where(X % 3, "up", "down")}, "-y y --loss logistic"),
        ({"x": X, "z": X % 4, "y": X % 3 // 2}, "-y y --loss hinge --lam 0.1"),
        ({"x": X - 1, "y": Y}, "--model michaelis --log xy"),
        ({"x": -X, "y": -Y}, "--log xy"),
        ({"x": X, "y": Y % 1}, "--model 4pl"),
        ({"x": X, "y": Y}, "-y log(y) -x log10(x) --weights 1/y"),
    ],
)
def test_figures_and_reports_of_awkward_fits(analysed, columns, flags):
    analysis = analysed(columns, *flags.split())
    words = "".join(ElementTree.fromstring(BY_NAME["svg"].render(analysis)).itertext())
    assert analysis.dataset.y_name in words
    assert all(BY_NAME[name].render(analysis) for name in ("report", "csv", "json", "html"))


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


@pytest.mark.parametrize(("degree", "terms"), [(1, ["per day"]), (2, ["days", "days^2"])])
def test_a_fit_in_time_starts_at_its_first_reading(analysed, degree, terms):
    days = (X - 1) / 2
    ph = 7 - 0.02 * days + 0.001 * np.sin(9 * X)
    times = [f"2024-03-{1 + day // 1:02.0f} {8 + 24 * (day % 1):02.0f}:00" for day in days]
    analysis = analysed({"time": times, "pH": ph}, "--loss", "l2", "--degree", str(degree))
    table = next(block for block in text.fit_blocks(analysis) if isinstance(block, Grid))
    assert [row[0] for row in table.rows] == ["at 2024-03-01 08:00", *terms]
    assert [float(cell_text(row[1])) for row in table.rows] == pytest.approx(
        np.polyfit(days, ph, degree)[::-1], rel=1e-4
    )
    assert "from 2024-03-01 08:00" in text.fit_text(analysis)
    assert json.loads(BY_NAME["json"].render(analysis))["intercept"] == pytest.approx(
        analysis.fit.predict([0])[0]
    )


def test_the_high_breakdown_answer_is_shown_where_it_disagrees(analysed):
    x, y = np.r_[X, 60 + X[:6]], np.r_[2 * X + np.sin(9 * X), X[:6]]
    analysis = analysed({"x": x, "y": y})
    ours, theirs = (row[1] for row in text.verdict_grids(analysis)[0].rows)
    assert ours < 0 and theirs == pytest.approx(2, abs=0.05)
    assert json.loads(BY_NAME["json"].render(analysis))["verdict"]["alternative"]["coef"] == [theirs]


@pytest.fixture
def drawn(monkeypatch):
    """The Figure that an export saves, with its layout done."""

    def drawn(analysis):
        pages = []
        monkeypatch.setattr(
            Figure, "savefig", lambda page, *_, **__: (page.draw_without_rendering(), pages.append(page))
        )
        BY_NAME["png"].render(analysis)
        return pages[0]

    return drawn


def test_a_figure_keeps_the_log_axes_and_shows_a_zero_dose(analysed, drawn):
    dose = np.repeat([0, 0.1, 1, 10, 100, 1000], 2)
    columns = {"dose": dose, "y": 1 + dose / (5 + dose) + 0.01 * np.sin(np.arange(12))}
    usual = drawn(analysed(columns, "--model", "4pl")).axes[0]
    assert (usual.get_xscale(), usual.get_yscale()) == ("symlog", "linear") and usual.get_xlim()[0] < 0
    chosen = drawn(analysed(columns, "--model", "4pl", "--log", "y")).axes[0]
    assert (chosen.get_xscale(), chosen.get_yscale()) == ("linear", "log")


def test_nothing_in_a_figure_is_overprinted(analysed, drawn):
    y = 1e6 * (Y + 30 * (X == 8) - 1.5 * (X == 8))
    page = drawn(
        analysed(
            {"x": 1e7 * X, "a long name for the peak's area": y, "well": [f"long well {x:.0f}" for x in X]}
        )
    )
    top, bottom = page.axes
    offsets = [top.yaxis.get_offset_text(), bottom.yaxis.get_offset_text(), bottom.xaxis.get_offset_text()]
    assert all(offset.get_text() for offset in offsets) and top.texts
    titles = [child for child in top.get_children() if isinstance(child, Text) and child.get_text()]
    parts = [
        *page.texts,
        *titles,
        *offsets,
        top.yaxis.label,
        bottom.yaxis.label,
        bottom.xaxis.label,
        *page.legends,
    ]
    boxes = [part.get_window_extent() for part in parts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes)


def test_chinese_names_get_a_font_that_has_them(analysed, drawn):
    if not shutil.which("fc-list") or not subprocess.run(["fc-list", ":lang=zh"], capture_output=True).stdout:
        pytest.skip("no Chinese font is installed")
    label = drawn(analysed({"浓度": X, "吸光度": Y})).axes[0].yaxis.label
    fonts = [
        font_manager.get_font(font_manager.findfont(FontProperties(family=[name])))
        for name in label.get_fontfamily()
    ]
    assert all(any(font.get_char_index(ord(letter)) for font in fonts) for letter in "吸光度")


def test_a_figure_says_what_the_data_do_not_determine(analysed):
    analysis = analysed({"x": X, "y": X + 0.1 * np.sin(9 * X)}, "--model", "michaelis")
    words = "".join(ElementTree.fromstring(BY_NAME["svg"].render(analysis)).itertext())
    assert "The data do not determine" in words
