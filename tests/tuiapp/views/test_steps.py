"""The worked step and the path downhill, read from the screen as a student would."""

import re
from pathlib import Path

import numpy as np
import pytest

from tests.driving import awaited, opened
from tuiapp import lessons

DATA = Path(lessons.__file__).parent / "data"
NUMBER = r"\(?(-?\d[\d.]*(?:e-?\d+)?)\)?"


def numbers(user, pattern):
    """The numbers at each # of a line of the working, which may be broken before an equals sign."""
    left = user.dashboard.plot.region.right
    text = " ".join(" ".join(line[left:] for line in user.text.split("\n")).split())
    found = re.search(re.escape(pattern).replace(r"\#", NUMBER), text)
    assert found, user.text
    return [float(each) for each in found.groups()]


def table(user, first_cell, count):
    """The rows of the working that have this first cell and then so many numbers."""
    left = user.dashboard.plot.region.right
    rows = (
        re.match(rf"\s*(?:{first_cell})" + rf" +{NUMBER}" * count + r"(?! +-?\d)(?![\d.])", line[left:])
        for line in user.text.split("\n")
    )
    return np.array([row.groups() for row in rows if row], dtype=float)


@pytest.mark.parametrize("loss", ["huber", "tukey"])
@awaited
async def test_the_next_line_follows_from_the_points_on_screen(tmp_path, loss):
    (path := tmp_path / "five.csv").write_text("x,y\n1,1.2\n2,1.9\n3,3.3\n4,9\n5,4.8\n")
    async with opened(path, "--loss", loss) as user:
        await user.choose("v", "worked")
        await user.press("r")
        x, y, r, w, pull = table(user, r"\d", 5).T
        median, s = numbers(user, "median|r|/0.6745 = #/0.6745 = #")
        tuning, scale, delta = numbers(user, "·s = #·# = #")
        assert (median, s, scale, delta) == pytest.approx(
            (np.median(abs(r)), median / 0.6745, s, tuning * s), rel=5e-3
        )
        formula = (
            np.minimum(1, delta / abs(r)) if loss == "huber" else (1 - np.minimum(1, (r / delta) ** 2)) ** 2
        )
        assert w == pytest.approx(formula, abs=2e-3) and pull == pytest.approx(w * r, abs=5e-3)
        assert numbers(user, "Σwx/Σw = #/#") == pytest.approx([w @ x, w.sum()], rel=2e-3)
        assert numbers(user, "Σwy/Σw = #/#") == pytest.approx([w @ y, w.sum()], rel=2e-3)
        await user.press("n")
        shown = re.search(rf"iter 1 of \d+ · y = {NUMBER} x (.) {NUMBER}", user.text)
        line = [float(shown[1]), float(shown[2] + shown[3])]
        assert np.polyfit(x, y, 1, w=np.sqrt(w)) == pytest.approx(line, abs=3e-3)


@pytest.mark.parametrize("options", [[], ["--loss", "l1"], ["--weights", "1/x2"], ["--lam", 0.5]])
@awaited
async def test_the_next_line_follows_from_the_sums_on_screen(huber, options):
    async with opened(huber, *options) as user:
        await user.choose("v", "worked")
        await user.press("r", "n", "n")
        (wx, w), (wy, _) = numbers(user, "Σwx/Σw = #/#"), numbers(user, "Σwy/Σw = #/#")
        xy, *xx = numbers(user, "penalised = #/(# + #)" if "--lam" in options else "Σw·dx² = #/#")
        slope, after = xy / sum(xx), user.session.steps[2]
        assert (slope, (wy - slope * wx) / w) == pytest.approx((after.coef[0], after.intercept), rel=3e-3)


@awaited
async def test_the_next_curve_follows_from_the_sums_on_screen():
    async with opened(DATA / "doses.csv", "--model", "4pl", size=(120, 40)) as user:
        await user.choose("v", "worked")
        await user.press("r", "n", "n")
        names = "bottom|top|ln ec50|hill"
        (now, right, solved), matrix = table(user, names, 3).T, table(user, names, 4)
        assert now + np.linalg.solve(matrix, right) == pytest.approx(solved, rel=2e-4)
        solved[2] = np.exp(solved[2])
        assert solved == pytest.approx(user.session.steps[2].coef, rel=2e-4)


@awaited
async def test_a_step_goes_in_halves_and_the_pulls_come_to_balance(huber):
    async with opened(huber, "--delta", 0.3) as user:
        await user.choose("v", "worked")
        assert "the answer" in user.text and "■=■" in user.text
        await user.press("r")
        titles, lines, gaps = [], [], []
        for _ in range(5):
            titles.append(re.search(r"Iteration (\d → \d: \w+)", user.text)[1])
            lines.append([trace.shape(np.ones(1))[0] for trace in user.chart.traces if trace.gap == 1])
            down, up = numbers(user, "↓ #") + numbers(user, "# ↑")
            gaps.append(down - up)
            await user.press("n")
        assert titles == [
            "0 → 1: reweigh",
            "0 → 1: refit",
            "1 → 2: reweigh",
            "1 → 2: refit",
            "2 → 3: reweigh",
        ]
        assert lines[1] == lines[0] + lines[2]  # the old line stays beside the new, which is then held
        assert gaps[1] == gaps[3] == 0 and 0 not in gaps[::2]
        assert "1 → 2: refit" in await user.press("p", "p")


@awaited
async def test_the_chosen_point_is_the_one_worked_out(huber):
    async with opened(huber, "--delta", 0.3) as user:
        await user.choose("v", "worked")
        assert "row 39: w = δ/|r| = 0.3/9.10 = 0.033" in user.text
        await user.press("1", "left", "down", "down", "down", "down", "down", "down", "down")
        row = user.session.run.sample.number(user.session.cursor)
        assert f"row {row}: " in user.text and re.search(rf"▸ *{row} ", user.text)


@awaited
async def test_a_line_in_time_is_worked_from_the_first_reading(tmp_path):
    rows = [
        f"2024-03-{day:02},{7 - 0.01 * day + (day % 3) / 500 + (day == 5) / 10:.3f}" for day in range(1, 12)
    ]
    (path := tmp_path / "drift.csv").write_text("\n".join(["date,pH", *rows]))
    async with opened(path) as user:
        await user.choose("v", "worked")
        assert numbers(user, "per day = Σw·dx·dy/Σw·dx² = #/# = #")[2] == pytest.approx(-0.01, abs=1e-3)
        assert numbers(user, "at start = # − #·# = #")[3] == pytest.approx(6.99, abs=0.01)
        text = await user.choose("v", "downhill")
        assert "↑ at start" in text and "per day →" in text


@awaited
async def test_the_path_runs_from_least_squares_to_the_answer(huber):
    async with opened(huber, "--delta", 0.3) as user:
        await user.choose("v", "downhill")
        await user.press("r")
        assert user.chart.spot == pytest.approx((4.168, 2.427), abs=1e-3) and "[0]" in user.text
        assert "[2]" in await user.press("n", "n") and "[◆]" in await user.press("e")
        assert user.chart.spot == pytest.approx((2.229, 1.100), abs=1e-3)


@awaited
async def test_the_lassos_answer_is_on_a_corner_and_any_two_coefficients_can_be_chosen():
    async with opened(DATA / "ames_train.csv", "-y", "price", "--penalty", "lasso", "--lam", 8000) as user:
        assert "diamond" in await user.choose("v", "downhill")
        a, b = user.chart.spot
        (diamond,) = [trace.shape for trace in user.chart.traces if trace.label == "equal penalty"]
        assert b == 0 and diamond.function(np.array([a / 2]), np.array([-a / 2])) == pytest.approx(
            diamond.levels
        )
        await user.press("t", "2", "down", "down", "enter", "down", "enter")
        assert (user.chart.x.name, user.chart.y.name) == ("lot_area·sd", "basement_area·sd")
