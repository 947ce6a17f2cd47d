"""The column chooser, the table picker, and the other answers about how a file is read."""

from pathlib import Path

import numpy as np
import pytest

from tests.driving import awaited, opened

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
