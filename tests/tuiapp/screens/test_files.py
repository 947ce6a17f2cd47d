"""Opening, exporting, saving and resuming, by keys."""

import asyncio
import json
import re
from pathlib import Path

import pytest

from tests.driving import awaited, opened


@awaited
async def test_the_opener_previews_and_the_picker_asks_for_y(huber):
    Path("three.csv").write_text(
        "dose,age,effect\n" + "".join(f"{i},{i * i % 7},{2 * i + i % 2}\n" for i in range(12))
    )
    async with opened(huber) as user:
        await user.press("ctrl+o")
        assert re.search("dose +age +effect", await user.type("thr"))
        assert "Columns of three.csv" in await user.press("enter")
        assert "effect ~ dose" in await user.press("y", "up", "up", "x", "enter")
    async with opened("three.csv") as user:
        assert "Resume earlier work" in user.text
        assert "effect ~ dose" in await user.press("enter")


@awaited
async def test_an_ambiguous_file_is_asked_about(huber):
    huber.write_text("x\ty\n1\t1,200\n2\t2,300\n3\t3,100\n4\t4,400\n")
    async with opened(huber) as user:
        assert "more than one way" in user.text
        await user.press("down", "enter")
        assert user.session.run.sample.y[0] == 1.2


@awaited
async def test_exports_ask_before_overwriting_and_never_touch_the_data(huber):
    before = huber.read_bytes()
    async with opened(huber) as user:
        await user.choose("w", "json")
        assert "Wrote data-fit.json" in await user.press("enter", "enter")
        await user.press("m")
        await user.choose("w", "json")
        assert "already exists" in await user.press("enter", "enter")
        assert round(json.loads(Path("data-fit.json").read_text())["coef"][0], 3) == 2.369
        await user.press("down", "enter")
        assert round(json.loads(Path("data-fit.json").read_text())["coef"][0], 3) == 2.071
        await user.press("w", "enter", "enter", "ctrl+u")
        await user.type("data.csv")
        assert "never changed" in await user.press("enter")
        await user.press("escape", "!", "x")
        await user.choose("w", "command")
        await user.press("down", "enter")
        assert "--loss tukey" in user.app.clipboard and "--exclude 40" in user.app.clipboard
    assert huber.read_bytes() == before


@awaited
async def test_a_named_workspace_opens_again(huber):
    async with opened(huber) as user:
        await user.press("m", "!", "x", "P", "ctrl+s", "enter")
        workspace, coef = user.session.workspace, user.fit.coef
    async with opened("--workspace", "data-fit-workspace.json") as user:
        assert (user.session.workspace.pins, user.fit.coef) == (workspace.pins, coef)


@awaited
async def test_resuming_follows_a_row_that_moved(huber):
    async with opened(huber) as user:
        await user.press("!", "x")
        coef = user.fit.coef
    head, *rows = huber.read_text().splitlines(keepends=True)
    huber.write_text("".join([head, *reversed(rows)]))
    async with opened(huber) as user:
        assert "The data has changed since" in user.words
        assert "line 40 is now 3" in await user.press("R")
        assert user.fit.coef == pytest.approx(coef)


@awaited
async def test_work_is_saved_again_after_a_lesson(huber):
    async with opened(huber) as user:
        await user.choose(":", "lesson scale")
        await user.press("u", "escape", "m")
    async with opened(huber) as user:
        assert "Earlier work on this data: y ~ x, tukey" in user.text


@awaited
async def test_a_state_folder_that_cannot_be_written_is_reported(huber, tmp_path):
    (tmp_path / "state").write_text("")
    async with opened(huber) as user:
        assert "your work is not being saved" in await user.press("+")
        (tmp_path / "state").unlink()
        assert "not being saved" not in await user.press("+")


@awaited
async def test_watching_refits_and_keeps_a_flags_exclusion_on_its_row(huber):
    head, *rows = huber.read_text().splitlines(keepends=True)
    async with opened(huber, "--watch", "--exclude", 3) as user:
        huber.write_text("".join([head, "0,1\n", *rows, "1,3\n"]))
        while len(user.session.run.sample) < 42:
            await asyncio.sleep(0.05)
        await user.settle()
        sample = user.session.run.sample
        assert (user.fit.n, sample.y[~sample.included]) == (41, pytest.approx([11.905375634467349]))


@awaited
async def test_watching_waits_for_the_end_of_a_line(huber):
    async with opened(huber, "--watch") as user:
        for piece, rows, waiting in (("0,1\n7,1", 41, True), ("5.1\n", 42, False)):
            with huber.open("a") as file:
                file.write(piece)
            while len(user.session.run.sample) < rows:
                await asyncio.sleep(0.05)
            await user.settle()
            assert (user.fit.n, "unfinished" in user.text) == (rows, waiting)
        assert user.session.run.sample.y[-1] == 15.1


@awaited
async def test_rows_that_a_weight_rule_cannot_take_are_excluded_by_one_key(huber):
    huber.write_text("x,y\n-2,0.1\n-1,0.2\n1,1.1\n2,2.3\n4,3.9\n8,8.2\n")
    async with opened(huber, "--weights", "1/x") as user:
        assert "lines 2, 3" in user.text and "m exclude" in user.text and "--exclude" not in user.text
        assert "2 excluded" in await user.press("m")
        assert user.fit.n == 4


async def reread(user, holds):
    for _ in range(400):
        if holds():
            return await user.settle()
        await asyncio.sleep(0.05)
    raise AssertionError("the change to the file was not noticed")


@awaited
async def test_under_watch_the_cursor_stays_on_its_row_and_a_deleted_file_is_said(huber):
    head, *rows = huber.read_text().splitlines(keepends=True)
    async with opened(huber, "--watch") as user:
        await user.press("!")
        y = user.session.run.sample.y[user.session.cursor]
        huber.write_text("".join([head, "0,1\n", *rows]))
        await reread(user, lambda: len(user.session.run.sample) == 41)
        assert "row 40, line 41" in await user.press("x")
        sample = user.session.run.sample
        assert sample.y[~sample.included] == [y]
        huber.unlink()
        await reread(user, lambda: "has gone" in user.words)


@awaited
async def test_work_on_one_file_is_there_after_a_visit_to_another(huber):
    Path("other.csv").write_bytes(huber.read_bytes()[:600])
    async with opened(huber) as user:
        await user.choose("!", "Xspilt")
        assert "other.csv" in await user.choose("ctrl+o", "other")
        assert "1 exclusion" in await user.choose("ctrl+o", "data")
        await user.press("+", "R")
        assert "1 excluded" in user.text and user.session.workspace.changes.exclusions[0].reason == "spilt"


@awaited
async def test_offers_are_told_apart_and_a_resume_puts_what_it_replaces_on_offer(huber):
    for reason in ("spilt", "bubble"):
        async with opened(huber) as user:
            await user.choose("!", f"X{reason}")
    async with opened(huber) as user:
        await user.choose("!", "!Xlate")
        assert "bubble" in await user.press("R") and "spilt" not in user.text
        assert "spilt" in await user.press("down")
        await user.press("enter")
        await user.choose("R", "late")
        assert [each.reason for each in user.session.workspace.changes.exclusions] == ["late"]


@awaited
async def test_opening_the_same_file_reads_it_again(huber):
    async with opened(huber) as user:
        huber.write_text("x,y\n" + "".join(f"{x},{5 * x + x % 2}\n" for x in range(9)))
        assert "y = 5.000 x" in await user.choose("ctrl+o", "data")
