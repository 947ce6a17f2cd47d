"""The first screen: stepping, settings, help and zoom, by keys."""

import asyncio
import re

import pytest

from engine.losses import LOSSES
from tests.driving import awaited, opened
from tuiapp.commands.table import BY_KEY, COMMANDS


@pytest.mark.parametrize("size", [(80, 24), (160, 50)])
@pytest.mark.parametrize("lesson", [None, "huber"])
@awaited
async def test_every_pane_is_on_screen(huber, size, lesson):
    async with opened(*([] if lesson else [huber]), size=size, lesson=lesson) as user:
        wanted = [
            "huber",
            "δ",
            "λ",
            "weights",
            "model",
            "least squares",
            "slope",
            "intercept",
            "objective",
        ]
        wanted += ["change", "residual", "weight", "x →", "↑ y", "? help", "q quit"]
        if size[0] > 80:
            wanted += [*LOSSES, "degree", "penalty", "+δ", "scale", "beyond δ", "min w"]
        assert [word for word in wanted if word not in user.text] == []
        assert ("iter 0 of" if lesson else "iter 29 of 29") in user.text


@awaited
async def test_steps_move_every_pane_and_leave_the_axes(huber):
    def ticks(text):
        return re.findall(r"[-\d.]+┤", text)

    async with opened(huber, "--delta", 0.3) as user:
        start = await user.press("r")
        assert "iter 0 of 19 · y = 4.168 x + 2.427" in start
        second = await user.press("n", "down")
        assert "iter 2 of 19 · y = 2.960 x + 1.709" in second
        assert re.search(
            rf" 39 +{user.session.shown.residuals[38]:.3f} +{user.session.shown.weights[38]:.3f}", second
        )
        assert ticks(start) == ticks(second) != []
        assert "iter 1 of" in await user.press("p")
        assert "iter 19 of 19" in await user.press("e", "n")


@awaited
async def test_play_runs_to_the_end_and_pauses(huber):
    async with opened(huber, "--delta", 3) as user:
        assert "playing at 30/s" in await user.press(*"ffff", "space")
        assert "playing" not in await user.press("space")
        await user.press("space")
        while user.session.playhead.playing:
            await asyncio.sleep(0.01)
        assert user.session.shown is user.fit


@awaited
async def test_a_change_keeps_the_end_or_the_iteration(huber):
    async with opened(huber, "--delta", 0.7) as user:
        assert "iter 15 of 15 · y = 2.580 x" in await user.press("+")
        assert "iter 2 of 19 · y = 2.960 x" in await user.press("r", "n", "n", "-", "-", "-")


@awaited
async def test_typing_a_value(huber):
    async with opened(huber) as user:
        assert "auto 0.586" in user.text
        await user.press("d")
        assert "y = 2.229 x + 1.100" in await user.type("0.3")
        text = await user.type("x")
        assert "δ must be a positive number" in text and "0.3x" in text and "y = 2.229 x" in text
        assert "y = 2.369 x" in await user.press("escape")
        await user.press("L")
        await user.type("1e-2")
        assert re.search("penalty +ridge", await user.press("enter"))
        assert user.fit.lam == 0.01
        await user.press("u")
        assert user.fit.lam == 0


@awaited
async def test_in_a_text_box_letters_are_text(huber):
    async with opened(huber) as user:
        assert "'sq'" in await user.choose("d", "sq")
        assert (user.app.return_code, user.dashboard.view.name) == (None, "fit")
        await user.press("ctrl+u")
        await user.paste("e+1\n")
        await user.press("home", "1", "enter")
        assert (user.fit.delta, user.dialog) == (10, None)


@awaited
async def test_an_ignored_setting_is_dimmed_and_a_refused_one_keeps_the_last_fit(huber):
    def dimmed(user):
        return next(s.style.dim for row in user.rows for s in row if s.text.lstrip("│ ").startswith("δ"))

    async with opened(huber) as user:
        assert not dimmed(user)
        await user.press("O")
        assert dimmed(user) and user.fit.spec.loss == "l1"
        text = await user.press("O", "O")
        assert "hinge needs two values of y" in text and "last good fit · y = 4.168 x" in text
        assert "hinge needs two values" in await user.press("w")
        assert user.dialog is None


@pytest.mark.parametrize("loss", LOSSES)
@awaited
async def test_every_loss_steps_with_every_penalty(huber, loss):
    if LOSSES[loss].classifies:
        huber.write_text("x,y\n" + "".join(f"{i},{int(i % 7 + i > 14)}\n" for i in range(25)))
    async with opened(huber, "--loss", loss, "--lam", 0.01) as user:
        for penalty in ("ridge", "lasso", "elasticnet"):
            assert "iter 1 of" in await user.press("r", "n")
            assert (user.fit.spec.penalty, user.fit.status) == (penalty, "converged")
            await user.press("K")


@awaited
async def test_the_accelerated_log_is_shorter_and_ends_alike(huber):
    async with opened(huber, "--delta", 0.3) as user:
        textbook = user.session.steps
        assert "accelerated" in await user.press("a")
        assert len(user.session.steps) < len(textbook)
        assert user.session.steps[-1].coef == pytest.approx(textbook[-1].coef)


@awaited
async def test_zoom_help_and_palette(huber):
    async with opened(huber) as user:
        text = await user.press("z")
        assert "beyond δ" in text and "Weights" not in text
        await user.press("z", ":")
        await user.type("loss: tukey")
        assert "y = 2.071 x" in await user.press("enter")
        await user.resize(160, 50)
        text = await user.press("?", "?")
        assert [command.title for command in COMMANDS if command.title not in text] == []


def test_no_key_has_two_meanings_or_is_one_that_terminals_lose():
    assert len(BY_KEY) == sum(len(command.keys) for command in COMMANDS)
    assert not {"ctrl+b", "ctrl+h", "ctrl+i", "ctrl+m", "shift+enter"} & set(BY_KEY)


@awaited
async def test_digits_change_pane_and_never_a_setting(huber):
    async with opened(huber) as user:
        await user.press("5", "1", "c", "5")
        assert (user.dashboard.pane.id, user.session.history.past) == ("settings", ())
        await user.press("enter", "1", "enter")
        assert user.fit.delta == 1
