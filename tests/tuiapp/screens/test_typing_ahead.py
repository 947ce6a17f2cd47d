"""Keys that are typed before the screen has caught up mean what they would have meant."""

import json
from pathlib import Path

import pytest

from tests.driving import awaited, opened

THREE = "dose,age,effect\n" + "".join(f"{i},{i * i % 7},{2 * i + i % 2}\n" for i in range(12))
#: Through a prompt, a menu, the palette, a view's table and the settings.
SCRIPT = [
    *("d", *"0.3", "enter", "!", "X", *"quite wrong", "enter", "!", "x"),
    *(":", *"loss: tukey", "enter", "c", "down", "enter"),
    *("5", "down", "down", "enter", *"auto", "enter", "v", *"converg", "enter", "r", "n"),
]


@awaited
async def test_a_burst_does_what_the_same_keys_do_one_by_one(huber, monkeypatch):
    async with opened(huber) as user:
        await user.press(*SCRIPT)
        slowly, screen = user.session.workspace, user.text
    assert (slowly.spec.loss, slowly.spec.weights) == ("l1", "auto")
    assert [each.reason for each in slowly.changes.exclusions] == ["quite wrong", ""]
    monkeypatch.setenv("XDG_STATE_HOME", str(huber.parent / "other"))  # with no earlier work on offer
    async with opened(huber, ahead=SCRIPT) as user:
        assert (user.session.workspace, user.text) == (slowly, screen)


@awaited
async def test_keys_reach_the_column_chooser_that_the_file_has_yet_to_ask_for(huber):
    Path("three.csv").write_text(THREE)
    answer = ["y", "up", "up", "x", "enter", "r"]
    async with opened(huber, ahead=["ctrl+o", *"three", "enter", *answer]) as user:
        assert "effect ~ dose" in user.text and "iter 0 of" in user.text
    Path("again.csv").write_text(THREE)
    async with opened("again.csv", ahead=answer) as user:
        assert user.session.run.sample.dataset.names == ("dose",)


@awaited
async def test_an_export_typed_ahead_is_of_the_fit_that_was_asked_for(huber):
    async with opened(
        huber, ahead=["m", "w", *"json", "enter", "enter", "ctrl+u", *"q.json", "enter"]
    ) as user:
        assert "Wrote q.json" in user.text
    assert json.loads(Path("q.json").read_text())["coef"][0] == pytest.approx(2.071, abs=1e-3)


@pytest.mark.parametrize("opener", ["d", "/", "v", ":", "?", "C", "ctrl+o", "w"])
@pytest.mark.parametrize("closer", ["escape", "ctrl+c"])
@awaited
async def test_the_key_after_a_dialog_closes_goes_to_the_dashboard(huber, opener, closer):
    async with opened(huber) as user:  # while the file is still being read, Ctrl+C quits
        await user.send(opener, closer, "r", "n")
        await user.settle()
        assert user.dialog is None and "iter 1 of" in user.text


@awaited
async def test_pasted_text_is_never_commands(huber):
    async with opened(huber) as user:
        before = user.text
        assert await user.paste("xq+\nsq") == before
        await user.press("!", "X")
        await user.paste("[b]spilt[/b], requeue\n")
        assert "excluded: [b]spilt[/b], requeue" in await user.press("enter")
