"""What is on screen at 80×24, and what gives up its room."""

import re

import numpy as np
import pytest

from tests.driving import awaited, opened
from tuiapp.widgets.table import sort_key


def plot_rows(user):
    """The rows that points can be drawn in."""
    plot = user.dashboard.plot.region
    return sum(bool(re.search("[│┤]", row[plot.x :])) for row in user.text.split("\n")[plot.y : plot.bottom])


def write(path, **columns):
    rows = zip(*columns.values(), strict=True)
    path.write_text(",".join(columns) + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))


@awaited
async def test_the_plot_keeps_twelve_rows_beside_the_losses_and_under_a_lesson(huber):
    async with opened(huber) as user:
        assert plot_rows(user) >= 12
        assert "hinge" in await user.press("4") and plot_rows(user) >= 12
        await user.press("!")
        assert plot_rows(user) >= 12
    async with opened(lesson="huber") as user:
        assert plot_rows(user) >= 12
        assert "with the weights of iteration 0" in await user.press("r", "n")


@awaited
async def test_the_log_gives_its_room_to_the_plot_under_least_squares(huber):
    async with opened(huber) as user:
        before = plot_rows(user)
        assert "IRLS log" not in await user.press("O", "O")
        assert plot_rows(user) > before
        assert "IRLS log" in await user.press("o")
        assert user.app.focused.id == "log"


@pytest.mark.parametrize("ascii", [False, True])
@pytest.mark.parametrize("width", [64, 80, 120])
@awaited
async def test_a_long_verdict_and_its_key_are_whole_and_stepping_does_not_move_the_plot(huber, width, ascii):
    x = np.arange(1.0, 21)
    y = 2 * x + np.sin(x * 7) / 5 + 60 * (x > 17)
    write(huber, well=[f"long label no {i}" for i in range(20)], x=x, y=y)
    async with opened(huber, size=(width, 24), ascii=ascii) as user:
        verdict = user.app.pen.spell(user.session.answer().verdict_text)
        assert len(verdict) > 80 and f"{verdict} m {user.session.remedy}" in user.words
        at_end = user.dashboard.plot.region
        await user.press("r")
        assert user.dashboard.plot.region == at_end


@awaited
async def test_a_chosen_point_shows_the_arithmetic_of_its_weight(huber):
    async with opened(huber, "--delta", 0.3) as user:
        assert "w = δ/|r| = 0.3/9.10 = 0.033" in await user.press("!")
        assert "w = δ/|r| = 0.3/5.85 = 0.051" in await user.press("r")


@awaited
async def test_with_prior_weights_the_working_goes_through_the_weighted_residual(huber):
    x = np.geomspace(1, 1000, 10)
    write(huber, x=x, y=50 * x * (1 + np.sin(np.arange(10) * 2) / 50) + 40 * (x == 1))
    async with opened(huber, "--weights", "1/x2") as user:
        await user.press("!")
        found = re.search(
            r"prior weight p = (\S+) .* × (\S+) = (\S+); w = δ/\|r\| = (\S+)/(\S+) = (\S+)", user.words
        )
        prior, residual, weighted, delta, size, weight = map(float, found.groups())
        assert prior == pytest.approx(x[user.session.cursor] ** -2 / np.mean(x**-2), rel=0.01)
        assert abs(weighted) == size
        assert weighted == pytest.approx(np.sqrt(prior) * residual, rel=0.01)
        assert weight == pytest.approx(delta / size, rel=0.05)
        assert "√p·r" in user.text


@awaited
async def test_the_log_has_a_curves_parameters(huber):
    dose = np.geomspace(0.01, 100, 12)
    write(huber, dose=dose, signal=0.1 + 2 / (1 + 3 / dose) + np.sin(np.arange(12) * 2) / 50)
    async with opened(huber, "--model", "4pl") as user:
        assert re.search(r"k +bottom +top +ec50 +hill", user.text)
        assert f"{user.fit.params['ec50'].value:.3f}" in user.text


@awaited
async def test_a_small_screen_shows_the_focused_pane_alone(huber):
    async with opened(huber, size=(50, 16)) as user:
        assert "IRLS log" in user.text and "Weights" not in user.text
        for title in ("Weights", "Loss", "Settings", "y ~ x"):
            assert title in await user.press("tab")
            assert user.app.focused.region.width == 50


def test_text_sorts_by_the_alphabet_with_numbers_in_their_order():
    cells = ["tukey", None, "P10", "l2", 3.0, "hampel", "P2", "Zinc", -1]
    assert sorted(cells, key=sort_key) == [-1, 3.0, "hampel", "l2", "P2", "P10", "tukey", "Zinc", None]
