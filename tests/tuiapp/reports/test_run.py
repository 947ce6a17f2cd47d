"""A calibration run, from the file to each report."""

import csv
import io
import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

from engine.errors import InputError
from tuiapp.reports import figure, text
from tuiapp.reports.exports import BY_NAME
from tuiapp.reports.grid import cell_text
from tuiapp.reports.groups import fit_groups
from tuiapp.reports.log_axes import usual_log_axes
from tuiapp.reports.run_page import page

LEVELS = np.repeat([1.0, 2, 5, 20, 100, 500, 1000], 2)
QCS = np.repeat([3.0, 40, 800], 2)
FLAGS = "-y", "area", "-x", "conc", "--weights", "1/x2", "--dilution", "dilution"
SCRIPT = '=<script>alert(1)</script> & "q"'


def run(high_qcs=1.0, river="river"):
    """Standards on lines 2 to 15, QCs on 16 to 21, then the unknowns."""
    unknowns = {river: (8, 1), "effluent": (600, 50), "tap": (0.001, 1), "weak": (0.6, 1), "spill": (1500, 2)}
    amounts = np.r_[LEVELS, QCS[:4], high_qcs * QCS[4:], np.repeat([x for x, _ in unknowns.values()], 2)]
    return {
        "sample": [*(f"S{x:g}" for x in LEVELS), *(f"Q{x:g}" for x in QCS), *np.repeat(list(unknowns), 2)],
        "type": ["std"] * 14 + ["qc"] * 6 + ["unk"] * 10,
        "conc": [*LEVELS, *QCS, *[""] * 10],
        "dilution": [*[1] * 20, *np.repeat([factor for _, factor in unknowns.values()], 2)],
        "area": list(np.round(30 + 1000 * amounts * (1 + 0.02 * np.sin(2.4 * np.arange(30))), 1)),
    }


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(source.decode().partition("</style>")[2])

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        if data.strip():
            self.texts.append(data)


def test_the_page_has_samples_then_qcs_then_standards(analysed):
    found = page(analysed(run(), *FLAGS))
    assert list(found.tables) == ["Samples", "QCs", "Standards"] and not found.failed
    assert found.headline == "Run passed: 14 of 14 standards and 6 of 6 QCs."
    samples = found.tables["Samples"]
    results = {row[0]: (row[samples.headings.index("conc")], row[-1]) for row in samples.rows}
    assert (results["river"][0], results["effluent"][0]) == pytest.approx((8, 30_000), rel=0.03)
    assert cell_text(results["tap"][0]).startswith("< 0.0") and results["tap"][1] == "not detected"
    assert (cell_text(results["weak"][0]), cell_text(results["spill"][0])) == ("< 1", "> 2000")
    assert found.marks["qc"][2] == [16, 17, 18, 19, 20, 21] and samples.keys[0] == (22, "")


def test_a_failed_run_is_said_first_in_every_report(analysed):
    analysis = analysed(run(high_qcs=0.79), *FLAGS)
    said = "RUN FAILED: 0 of 2 QCs at 800 passed (recovery 78.0%, 80.7%), but half must pass."
    rendered = {
        name: BY_NAME[name].render(analysis) for name in ("report", "html", "json", "samples", "svg", "r")
    }
    assert text.fit_text(analysis).startswith(said)
    assert rendered["report"].decode().split("\n\n")[1] == f"**{said}**"
    assert Page(rendered["html"]).texts[3] == said  # after the title, the heading and the date
    assert next(iter(json.loads(rendered["json"]).values()))["passed"] is False
    assert {row[0] for row in csv.reader(io.StringIO(rendered["samples"].decode()))} == {"run", "FAILED"}
    assert said in " ".join("".join(ElementTree.fromstring(rendered["svg"]).itertext()).split())
    assert rendered["r"].decode().splitlines()[2] == f"# {said}"


def test_a_failed_run_leads_the_report_of_all_groups(opened):
    good, bad = run(), run(high_qcs=0.79)
    columns = {name: good[name] + bad[name] for name in good} | {"day": ["Mon"] * 30 + ["Tue"] * 30}
    workspace, dataset = opened(columns, *FLAGS, "--by", "day")
    results = list(fit_groups(workspace, dataset))
    assert text.groups_text(results, workspace, dataset).startswith("day Tue: RUN FAILED")
    assert Page(BY_NAME["html"].render_groups(results)).texts[3].startswith("day Tue: RUN FAILED")
    rows = list(csv.DictReader(io.StringIO(BY_NAME["samples"].render_groups(results).decode())))
    assert {(row["group"], row["run"]) for row in rows} == {("Mon", "passed"), ("Tue", "FAILED")}


def test_excluding_what_failed_does_not_pass_the_run(analysed):
    analysis = analysed(run(high_qcs=0.79), *FLAGS, "--exclude", "20,21:bad vial")
    assert analysis.run_failed and page(analysis).tables["QCs"].rows[-1][-1] == "FAIL, excluded"
    assert sum("bad vial" in line for line in text.exclusions(analysis.sample)) == 2
    assert [reason.kind for reason in analysed(run(), *FLAGS, "--exclude", "2,4,6,8").acceptance.reasons] == [
        "standards"
    ]


def test_a_reading_that_overflowed_fails(analysed):
    columns = run()
    for row in (13, 18, 19, 21, 28, 29):
        columns["area"][row] = "OVRFLW"
    analysis = analysed(columns, *FLAGS)
    assert (analysis.acceptance.standards.count, analysis.acceptance.qcs.count) == ((13, 14), (4, 6))
    river, *_, spill = csv.DictReader(io.StringIO(BY_NAME["samples"].render(analysis).decode()))
    assert (river["run"], river["readings"], river["flags"]) == ("FAILED", "1", "1 reading unusable")
    assert (spill["label"], spill["result"], spill["flags"]) == ("spill", "", "2 readings unusable")
    assert page(analysis).tables["Samples"].rows[-1][-1] == "2 readings unusable"


def test_what_if_points_do_not_pass_a_run_in_silence(analysed):
    assert analysed(run(), *FLAGS, "--add", "50,50030").run_text.startswith("With the what-if points")


def test_an_excluded_replicate_leaves_its_sample(analysed):
    river = json.loads(BY_NAME["json"].render(analysed(run(), *FLAGS, "--exclude", "22")))["samples"][0]
    assert (river["readings"], river["lines"], river["cv"]) == (1, [23], None)


def test_json_keeps_each_unknown_undiluted(analysed):
    record = json.loads(BY_NAME["json"].render(analysed(run(), *FLAGS)))
    assert record["samples"][1]["x"] == pytest.approx(
        50 * np.mean([each["x"] for each in record["unknowns"][2:4]])
    )
    assert (
        record["samples"][4]["more_than"] == 2000
        and record["limits"]["lod"] == record["samples"][2]["less_than"]
    )


def test_the_page_is_self_contained_and_names_stay_text(analysed):
    analysis = analysed(run(river=SCRIPT), *FLAGS, "--exclude", f"3:{SCRIPT}")
    found = Page(BY_NAME["html"].render(analysis))
    assert "script" not in found.tags and [link[:18] for link in found.links] == ["data:image/svg+xml"]
    assert SCRIPT in found.texts and f"SHA-256: {analysis.dataset.table.sha256}" in found.texts
    assert BY_NAME["command"].render(analysis).decode().strip() in found.texts
    rows = list(csv.DictReader(io.StringIO(BY_NAME["samples"].render(analysis).decode())))
    assert rows[0]["label"] == f"'{SCRIPT}" and float(rows[0]["result"]) == float(rows[0]["conc read back"])
    assert rows[4]["result"] == "> 2000"


def test_the_samples_have_named_columns_and_the_flags_of_the_page(analysed):
    columns = run()
    river, _, tap, _, spill = csv.DictReader(
        io.StringIO(BY_NAME["samples"].render(analysed(columns, *FLAGS)).decode())
    )
    readings = columns["area"][20:22]
    assert float(river["mean area"]) == pytest.approx(np.mean(readings))
    assert float(river["CV (%)"]) == pytest.approx(100 * np.std(readings, ddof=1) / np.mean(readings))
    assert (tap["flags"], spill["flags"]) == ("not detected; below range", "above range")


def test_only_a_run_that_spans_decades_opens_on_log_axes(analysed):
    def axes(columns):
        analysis = analysed(columns, "-y", "area", "-x", "conc")
        return usual_log_axes(analysis.sample, analysis.fit.spec)

    assert axes(run()) == (True, True)
    for shift in (-2000, 100_000):
        assert axes(run() | {"area": [y + shift for y in run()["area"]]}) == (False, False)
    assert axes({"conc": LEVELS, "area": run()["area"][:14]}) == (False, False)


def test_none_of_it_shows_on_a_plain_file(analysed):
    analysis = analysed({"x": LEVELS, "y": run()["area"][:14]})
    words = text.fit_text(analysis) + BY_NAME["report"].render(analysis).decode()
    assert not any(word in words for word in ("LOD", "Run ", "RUN", "Lack of fit", "Samples"))
    assert not {"run", "samples", "limits"} & json.loads(BY_NAME["json"].render(analysis)).keys()
    assert not BY_NAME["samples"].applies(analysis)
    with pytest.raises(InputError, match="no samples"):
        BY_NAME["samples"].render(analysis)


def exported(analysis):
    return list(csv.DictReader(io.StringIO(BY_NAME["samples"].render(analysis).decode())))


def with_blank(columns, area):
    blank = {"sample": "solvent", "type": "blank", "conc": "", "dilution": 1, "area": area}
    return {name: [*cells, blank[name]] for name, cells in columns.items()}


def test_a_sample_with_excluded_readings_says_so_and_keeps_its_place(analysed):
    analysis = analysed(with_blank(run(), 30), *FLAGS, "--exclude", "22,23,24,30,32")
    river, effluent, *_, spill = exported(analysis)
    assert (river["label"], river["result"], river["flags"]) == ("river", "", "2 readings excluded")
    assert (effluent["readings"], effluent["flags"]) == ("1", "1 reading excluded")
    assert spill["flags"] == "above range; 1 reading excluded"
    tables = page(analysis).tables
    assert tables["Samples"].rows[-1][-1].startswith("1 reading excluded, above range (estimate 30")
    assert tables["Blanks"].rows[0][-1] == "excluded"
    first = json.loads(BY_NAME["json"].render(analysis))["samples"][0]
    assert (first["readings"], first["x"], first["flags"]) == (0, None, ["2 readings excluded"])


def test_replicates_that_disagree_are_flagged(analysed):
    columns = run()
    columns["area"][21] *= 1.5
    analysis = analysed(columns, *FLAGS)
    assert [row["label"] for row in exported(analysis) if "disagree" in row["flags"]] == ["river"]
    assert page(analysis).tables["Samples"].rows[0][-1] == "replicates disagree"


def test_qcs_out_of_range_and_a_detected_blank_are_cautions_beside_a_pass(analysed, opened):
    columns = {name: cells[:12] + cells[14:] for name, cells in with_blank(run(), 900).items()}
    analysis = analysed(columns, *FLAGS)
    said = (
        "Run passed: 12 of 12 standards and 6 of 6 QCs. 2 QCs read outside the standards' range "
        "(lines 18, 19). A blank was detected (line 30), at 87% of the lowest standard."
    )
    assert page(analysis).headline == said and said in BY_NAME["report"].render(analysis).decode()
    assert [row[-1] for row in page(analysis).tables["QCs"].rows] == [""] * 4 + ["above range"] * 2
    record = json.loads(BY_NAME["json"].render(analysis))["run"]
    assert (record["passed"], record["reasons"], len(record["cautions"])) == (True, [], 2)
    assert record["qcs"]["each"][-1]["flags"] == ["above the standards' range"]
    workspace, dataset = opened(columns | {"day": ["Mon"] * 29}, *FLAGS, "--by", "day")
    assert text.groups_text(list(fit_groups(workspace, dataset)), workspace, dataset).startswith(
        f"day Mon: {said}"
    )


def test_a_report_links_rows_to_lines_owns_up_to_outliers_and_suggests_no_flags(analysed):
    columns = run()
    columns["area"][6] *= 1.4
    analysis = analysed(columns, "-y", "area", "-x", "conc")
    report = BY_NAME["report"].render(analysis).decode()
    assert text.remedy(analysis) and "Try " not in report
    assert 'row 7 "S20" on line 8' in report and "with 1 outlier left out; F(5, 6)" in report


def test_a_figure_holds_samples_near_the_standards_and_counts_the_others(analysed):
    from matplotlib.figure import Figure

    columns = run()
    columns["area"][28:] = [3e6, 3e6]
    drawing = Figure()
    figure._draw(drawing, [analysed(columns, *FLAGS)], ())
    top = drawing.axes[0]
    (marks,) = [each.get_offsets() for each in top.collections if each.get_label() == "read back"]
    places = (top.transData + top.transAxes.inverted()).transform(marks)
    assert len(places) == 4 and ((places > 0.02) & (places < 0.98)).all()
    assert "beyond the axes: 1 sample" in top.get_title("left")
