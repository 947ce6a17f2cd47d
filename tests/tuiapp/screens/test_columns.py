"""The column chooser, the table picker, and the other answers about how a file is read."""

import re
from pathlib import Path

import numpy as np
import pytest

from tests.driving import awaited, opened
from tuiapp.cli import main
from tuiapp.workspace import storage
from tuiapp.workspace.state import Source, Workspace

DOSES = np.geomspace(1, 1000, 8)


@pytest.fixture
def replicates(huber):
    rows = [(x, *(3 * np.log10(x) + np.sin(i + 3 * np.arange(3)) / 20)) for i, x in enumerate(DOSES)]
    huber.write_text("conc,rep1,rep2,rep3\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    return huber


@awaited
async def test_replicates_side_by_side_and_an_expression(replicates):
    async with opened(replicates) as user:
        await user.press("y", "up", "Y", "up", "Y", "up", "e", "home")
        await user.type("log10(")
        await user.press("end", "enter")
        assert "^" in user.text and user.dialog.heading == "Expression"
        await user.press("end", ")", "enter", "enter")
        assert (user.fit.n, user.fit.terms) == (24, ("log10(conc)",))
        assert user.fit.coef[0] == pytest.approx(3, rel=0.01)
        assert "log10(conc)" in await user.press("C")


@pytest.mark.parametrize("marked", [[], ["x"]])
@awaited
async def test_w_on_the_predictor_weights_by_it_and_leaves_it_the_predictor(huber, marked):
    huber.write_text("x,y\n" + "".join(f"{x},{2 * x + np.sin(x)}\n" for x in DOSES))
    async with opened(huber) as user:
        await user.press("C", *marked, "w", "w", "enter")
        assert user.session.run.workspace.choice.weights == "1/x2" and user.fit.terms == ("x",)


@awaited
async def test_a_file_with_two_tables_asks_which_with_a_preview(huber):
    def table(title, header, slope):
        return f"{title}\n{header}\n" + "".join(f"{x},{slope * x + x % 2 / 10}\n" for x in range(1, 9))

    huber.write_text(table("Caffeine", "conc,area", 300) + "\n" + table("Theobromine", "dose,height", 7))
    async with opened(huber) as user:
        assert "2 tables" in user.text and "300.1" in user.text and "height" not in user.text
        assert "height" in await user.press("down")
        assert "height ~ dose" in await user.press("enter")
        assert "area ~ conc" in await user.press("C", "t", "up", "enter")


@awaited
async def test_the_encoding_and_the_header_line_can_be_said(huber):
    rows = "".join(f"{x},{2 * x + x % 2}\n" for x in range(1, 9))
    huber.write_bytes(f"доза,ответ\n{rows}".encode("cp1251"))
    async with opened(huber) as user:
        await user.choose(":", "encoding")
        assert "ответ ~ доза" in await user.choose("ctrl+u", "cp1251")
    huber.write_text(f"10,20\n{rows}")
    async with opened(huber) as user:
        assert user.fit.n == 9
        await user.choose(":", "header")
        assert "20 ~ 10" in await user.choose("ctrl+u", "1")


@awaited
async def test_a_plates_layout_is_picked_from_a_file(huber):
    def grid(title, value):
        rows = [
            ",".join([letter, *(str(value(i, j)) for j in range(12))]) for i, letter in enumerate("ABCDEFGH")
        ]
        return "\n".join([title, ",".join(["", *map(str, range(1, 13))]), *rows]) + "\n"

    huber.write_text(grid("od", lambda i, j: round(0.1 * (i + 1) + np.sin(i * 12 + j) / 100, 4)))
    Path("map.csv").write_text(grid("conc", lambda i, j: 5 * (i + 1)))
    async with opened(huber) as user:
        assert "layout" in user.text
        await user.choose("ctrl+u", "map")
        assert (user.fit.n, round(user.fit.coef[0], 2)) == (96, 0.02)


def write_log(path, header="when,mass,room T", day=lambda i: i + 1):
    rows = [f"2026-03-{day(i):02},{100 + i / 10 + np.sin(i) / 50},{21 + np.cos(i)}\n" for i in range(20)]
    path.write_text(f"{header}\n" + "".join(rows))


@pytest.mark.parametrize(
    ("keys", "title"),
    [
        ([], "mass ~ when"),
        (["escape", "C", "down", "y"], "room T ~ when"),
        (["x", "down", "y"], "room T ~ mass"),
    ],
)
@awaited
async def test_dates_beside_two_numbers_are_asked_about_and_proposed_as_x(huber, keys, title):
    write_log(huber)
    async with opened(huber) as user:
        assert re.search(r"\(x\) +when", user.text)
        assert title in await user.press(*keys, "enter")
        assert user.dialog is None and "C columns" in user.text


@pytest.mark.parametrize("log", [{"day": lambda _: 1}, {"header": "when,x,y"}])
@awaited
async def test_one_date_for_all_rows_or_a_column_called_x_leaves_no_doubt(huber, log):
    write_log(huber, **log)
    async with opened(huber) as user:
        assert user.dialog is None and user.fit.n == 20


@awaited
async def test_stored_work_that_names_no_columns_opens_on_the_default_ones(huber):
    write_log(huber)
    storage.save("work.json", Workspace(Source(str(huber))), "", False, [])
    async with opened("--workspace", "work.json") as user:
        assert user.dialog is None and "room T ~ mass" in user.text


def test_the_command_line_keeps_its_default_and_names_the_unused_dates(huber, capsys):
    write_log(huber)
    main(["fit", str(huber)])
    said = " ".join("".join(capsys.readouterr()).split())
    assert "room T ~ mass" in said and "The dates in when are not used" in said
    assert "add -x when with -y mass or -y 'room T'." in said
    main(["fit", str(huber), "-x", "mass"])
    assert "not used" not in "".join(capsys.readouterr())


@awaited
async def test_two_columns_have_the_chooser_in_the_help_but_not_on_a_narrow_footer(huber):
    async with opened(huber) as user:
        assert "C columns" not in user.text
        assert "Choose the columns" in await user.press("?")


@pytest.fixture
def rates(huber):
    rows = [f"{T},{np.exp(20 - 8000 / T + np.sin(T) / 100)}\n" for T in range(280, 400, 10)]
    huber.write_text("T (K),k (1/s)\n" + "".join(rows))
    return huber


@pytest.mark.parametrize("typed", ["1/T", "1/T (K)"])
@awaited
async def test_the_expression_box_speaks_of_this_files_columns(rates, typed):
    async with opened(rates) as user:
        assert "Such as log10(`T (K)`), 1/`T (K)`" in await user.press("C", "e")
        await user.choose("ctrl+u", typed)
        assert "did you mean '1/`T (K)`'?" in user.words and "?." not in user.text


@awaited
async def test_a_bent_fit_has_a_plot_against_its_predictor_where_it_is_straight(rates):
    async with opened(rates, "-y", "ln(`k (1/s)`)", "-x", "1/`T (K)`", size=(120, 40)) as user:
        assert user.chart.x.name == "T (K)"
        assert "t 3/3" in await user.press("%", "t", "t")
        chart, x = user.chart, np.array([0.0026, 0.003, 0.0034])
        assert chart.x.name == "1/`T (K)`" and chart.points.x[0] == 1 / 280
        assert chart.traces[-1].shape(x) == pytest.approx(20 - 8000 * x, abs=0.02)
        await user.press("t")
        assert user.chart.x.name == "T (K)"
    for x in ("T (K)", "log10(`T (K)`)"):
        async with opened(rates, "-x", x) as user:
            assert "t 1/2" in user.text


@pytest.mark.parametrize("size", [(80, 24), (160, 40)])
@awaited
async def test_a_line_in_time_has_its_rate_and_interval_in_the_status_line(huber, size):
    write_log(huber)
    async with opened(huber, "-x", "when", "-y", "mass", size=size) as user:
        rate = user.fit.params["when"]
        low, high = map(float, re.search(r"per day.*95%: (\S+) to (\S+)\)", user.text).groups())
        assert (low, high) == pytest.approx((rate.low, rate.high), abs=(high - low) / 10)
        assert "95%:" not in await user.press("r")


@awaited
async def test_replicates_side_by_side_are_told_apart(replicates):
    async with opened(replicates, "-x", "conc", "-y", "rep1", "-y", "rep2", "-y", "rep3") as user:
        rows = re.findall(r"\n +(\d) +(rep\d) ", user.text)
        assert len(set(rows)) == len(rows) > 4
        assert re.search(r"row \d rep\d, line", await user.press("!"))


@awaited
async def test_the_year_first_is_an_answer_to_the_question_of_date_order(huber):
    huber.write_text("when,T\n" + "".join(f"24-03-{i:02},{i / 10 + np.sin(i) / 99}\n" for i in range(1, 20)))
    async with opened(huber) as user:
        assert "ymd" in user.text
        await user.press(*"ymd", "enter")
        assert user.fit.coef[0] == pytest.approx(0.1, rel=0.02)
        assert user.session.workspace.source.options.date_order == "ymd"


@awaited
async def test_a_calibration_with_its_times_of_acquisition_opens_on_its_standards(huber):
    rows = [f"2026-03-02 09:{5 * i:02},{2**i},{30 * 2**i + np.sin(i)}\n" for i in range(6)]
    huber.write_text("acquired,conc,area\n" + "".join(rows))
    async with opened(huber) as user:
        assert user.dialog is None and "area ~ conc" in user.text
