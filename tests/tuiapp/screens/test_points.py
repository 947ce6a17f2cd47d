import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import engine
from tests.driving import awaited, opened
from tuiapp.widgets.ranking import Ranking


def columns(path):
    return np.loadtxt(path, delimiter=",", skiprows=1).T


@awaited
async def test_excluding_the_suspects_one_by_one(huber):
    x, y = columns(huber)
    async with opened(huber) as user:
        text = await user.press("!")
        assert all(fact in text for fact in ("row 39", "outlier", "line 40", "leverage", "by iteration"))
        assert "6 excluded" in await user.press("x", *"!x" * 5)
        clean = np.argsort(x)[:-6]
        assert user.fit.coef == pytest.approx(engine.fit(x[clean], y[clean]).coef)
        assert "5 excluded" in await user.press("x")
        assert "6 excluded" in await user.press("u")
        assert "5 excluded" in await user.press("U")


@awaited
async def test_what_ifs_are_marked_and_leave_the_file_alone(huber):
    (x, y), before = columns(huber), huber.read_bytes()
    async with opened(huber) as user:
        assert "EDITED" in await user.press("!", "shift+down", "shift+down")
        y[38] -= 0.08 * np.ptp(y)
        await user.press("A")
        assert "Give 2 numbers" in (await user.type("3"), await user.press("enter"))[1]
        await user.type(" -4")
        assert "row +1" in await user.press("enter")
        assert user.fit.coef == pytest.approx(engine.fit([*x, 3], [*y, -4]).coef)
        assert "EDITED" in await user.press("i")
        assert "EDITED" not in await user.press("u", "u")
    assert huber.read_bytes() == before


@awaited
async def test_the_cursor_links_the_plot_and_the_table(huber):
    x, _ = columns(huber)
    async with opened(huber) as user:
        text = await user.press("1", "left", "left")
        left = np.argsort(x)[-7]
        assert f"row {left + 1}," in text and f"▸ {left + 1:2}" in text and "[" in text
        assert "by row" in await user.press("S")


@awaited
async def test_search_and_a_reason(plates):
    async with opened(plates) as user:
        await user.press("/")
        await user.type("a5")
        assert "row 5 P1 A5" in await user.press("enter")
        await user.press("X")
        await user.type("air bubble, quite plain")
        assert "excluded: air bubble, quite plain" in await user.press("enter")


@awaited
async def test_zoom_pan_and_log_axes(huber):
    async with opened(huber) as user:
        whole = user.chart.x
        await user.press("I", "ctrl+right")
        part = user.chart.x
        assert part.high - part.low == pytest.approx((whole.high - whole.low) / 2)
        await user.press("0", "Y")
        assert user.chart.y.high < 4
        assert "15 at or below 0 not shown" in await user.press("y")
        assert user.chart.y.log


@given(st.lists(st.integers(0, 9), min_size=1, max_size=40), st.integers(0, 40), st.integers(1, 9))
def test_a_window_of_the_ranking_is_that_part_of_a_stable_sort(keys, start, count):
    ranking, order = Ranking(np.array(keys, dtype=float)), np.argsort(keys, kind="stable").tolist()
    assert ranking.window(start, count).tolist() == order[start : start + count]
    assert [ranking.rank(point) for point in order] == list(range(len(keys)))


def write_run(path, qc):
    rows = [f"standard,{x},{10 * x + np.sin(x) / 10}" for x in (1, 2, 4, 8, 16, 32, 64)]
    path.write_text(
        "\n".join(["type,conc,area", *rows, f"qc,20,{qc}", f"qc,20,{qc + 1}", "unknown,,55"]) + "\n"
    )


@awaited
async def test_a_failed_run_is_said_first_whatever_else_is_on_show(huber):
    write_run(huber, qc=158)
    async with opened(huber) as user:
        verdict = user.session.answer().verdict_text[:20]
        assert user.words.index("RUN FAILED") < user.words.index("QCs") < user.words.index(verdict)
        for key in ("r", "!", "c", "i"):
            assert "RUN FAILED" in await user.press(key)
    write_run(huber, qc=200)
    async with opened(huber) as user:
        assert "FAILED" not in user.text


@awaited
async def test_a_rows_role_is_changed_from_its_point_or_from_the_runs_table(huber):
    write_run(huber, qc=200)
    async with opened(huber) as user:
        await user.choose("/", "3")
        await user.choose("enter", "qc")
        assert (user.fit.n, sorted(qc.x for qc in user.session.run.sample.dataset.qcs)) == (6, [4, 20, 20])
        await user.press("b", "t", "t")
        await user.choose("enter", "standard")
        assert user.fit.n == 7


@awaited
async def test_under_an_expression_a_point_is_shown_typed_and_dragged_in_its_columns_units(huber):
    copies = np.geomspace(10, 1e6, 6)
    huber.write_text(
        "copies,ct\n" + "".join(f"{x},{38 - 3.3 * np.log10(x) + i % 2 / 9}\n" for i, x in enumerate(copies))
    )
    async with opened(huber, "-y", "ct", "-x", "log10(copies)") as user:
        assert "x 1000 " in await user.choose("/", "3")
        await user.press("shift+right")
        assert user.session.run.sample.x[2] == pytest.approx(1000 * 10**0.2)
        assert "copies ct" in await user.press("A")
        await user.choose("ctrl+u", "500 29")
        assert user.session.run.sample.X[-1, 0] == pytest.approx(np.log10(500))


@pytest.mark.parametrize("first", [0.1, 280])
@awaited
async def test_a_point_is_dragged_the_way_of_the_arrow_on_a_reciprocal_axis(huber, first):
    huber.write_text("T,k\n" + "".join(f"{first + 10 * i},{2 + i + i % 2 / 9}\n" for i in range(6)))
    async with opened(huber, "-y", "1/k", "-x", "1/T") as user:

        async def moved(key):
            before = user.session.run.sample
            await user.press(key)
            after = user.session.run.sample
            return np.sign([after.X[0, 0] - before.X[0, 0], after.y[0] - before.y[0]]).tolist()

        await user.choose("/", "1")
        await user.press("t", "t")
        assert await moved("shift+right") == [1, 0]
        assert await moved("shift+left") == [-1, 0]
        assert await moved("shift+up") == [0, 1]
        await user.press("t")
        assert await moved("shift+right") == [-1, 0]
