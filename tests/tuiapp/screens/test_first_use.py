"""What a newcomer does first, and what the screen must then say."""

import re

import numpy as np
import pytest

from tests.driving import awaited, opened
from tests.tuiapp.conftest import ROOT
from tuiapp.screens.advice import sentence

BY_COMPOUND = "-y", "viability", "-x", "dose", "--by", "compound", "--model", "4pl"


@pytest.fixture
def doses(huber):
    noise = np.random.default_rng(0).normal
    rows = [
        f"{name},{dose},{5 + 95 / (1 + dose / ec50) + noise(0, 2):.1f}\n"
        for name, ec50 in (("Reference", 30), ("AB-1234567", 100))
        for dose in (1, 3, 10, 30, 100, 300, 1000, 3000) * 2
    ]
    huber.write_text("compound,dose,viability\n" + "".join(rows))
    return huber


def status(user):
    return next(line for line in user.text.splitlines() if " iter " in line)


@awaited
async def test_choosing_a_parameter_to_share_toggles_it(doses):
    async with opened(doses, *BY_COMPOUND) as user:
        await user.choose(":", "share top")
        assert "The groups share top, bottom." in await user.choose(":", "share bottom")
        await user.choose(":", "set share")
        assert "top is shared" in user.text and "bottom is shared" in user.text
        await user.press(*"top", "enter")
        assert user.session.workspace.spec.share == ("bottom",)


@pytest.mark.parametrize("rule", ["1/x", "1/y2"])
@awaited
async def test_an_excluded_point_has_its_weighted_residual(huber, rule):
    x = np.repeat([1.0, 3, 10, 30, 100], 3)
    y = 50 * x * (1 + np.random.default_rng(0).normal(0, 0.02, len(x)))
    y[4] *= 1.4
    np.savetxt(huber, np.c_[x, y], "%g", ",", header="x,y", comments="")
    async with opened(huber, "--weights", rule) as user:
        await user.press("!", "x")
        points = user.session.run.sample.points(user.fit)
        factors = points.scaled / points.residuals
        assert factors[4] == pytest.approx(factors[3]) and factors[3] != pytest.approx(1, abs=0.05)
        shown = re.search(r"(\S+) +excl\.", user.text)[1]
        assert float(shown) == pytest.approx(points.scaled[4], rel=0.01)
        if rule == "1/y2":
            await user.press("r", "t", "3", *["down"] * len(x))
            assert re.search(r" - +excl\.", user.text)


@awaited
async def test_the_offer_to_resume_lasts_until_it_is_taken(huber):
    async with opened(huber) as user:
        await user.press("!", "x")
        assert "resume" not in status(user)
    async with opened(huber) as user:
        await user.press("!", "o")
        assert "R resume" in status(user)
        await user.press("R")
        assert "1 excluded" in status(user) and "resume" not in status(user)


@awaited
async def test_the_verdict_follows_a_change_among_the_settings(doses):
    async with opened(doses, "-y", "viability", "-x", "dose") as user:
        assert "model: " in await user.press("5", "down", "down", "down")
        await user.choose("enter", "a + b*log(dose)")
        assert user.session.answer().verdict_text[:30] in user.words and "model: " not in user.text
        assert "weights: " in await user.press("up")


@awaited
async def test_typing_an_expression_replaces_the_name(doses):
    async with opened(doses, "-y", "viability", "-x", "dose") as user:
        await user.press("C", "down")
        await user.choose("e", "1/dose")
        await user.press("enter")
        assert user.fit.terms == ("1/dose",)


@awaited
async def test_a_narrow_status_line_keeps_the_ec50(doses):
    async with opened(doses, *BY_COMPOUND) as user:
        await user.press("!", "x")
        assert re.search(r"ec50 \d.* ─+ 1 excluded", status(user))


@awaited
async def test_labels_come_before_the_bars_of_the_weights(doses):
    async with opened(doses, "-y", "viability", "-x", "dose", "--model", "4pl", size=(140, 40)) as user:
        assert "AB-1234567" in user.text and "AB-…" not in user.text


@awaited
async def test_flags_that_do_not_fit_go_under_their_rows():
    async with opened(ROOT / "docs/elisa.txt", "-y", "OD450", "-x", "conc", "--model", "4pl") as user:
        await user.resize(64, 60)
        await user.press("b")
        flags = [row[-1] for row in user.dashboard.view.result.tables["Samples"].rows if row[-1]]
        assert flags and all(f"flags: {flag}" in user.words for flag in flags)


@awaited
async def test_the_lesson_shows_the_row_that_it_discusses():
    async with opened(lesson="huber") as user:
        text = await user.press(*"." * 7)
        assert "Fit at δ 10" in text and re.search(r"▸ 10 ", text) and re.search(r"0\.1 +min", text)
        assert " training " in text and " held-out " in text
        assert "That was the last page" in await user.press(".", ".")


def test_a_name_that_begins_a_sentence_keeps_its_case():
    assert sentence("pH has no values") == "pH has no values."
    assert sentence("the verdict finds nothing to mend") == "The verdict finds nothing to mend."


@awaited
async def test_no_arrow_in_ascii_reads_as_another_key():
    async with opened(lesson="huber", ascii=True) as user:
        await user.press(*"." * 7)
        assert "Up/Down show each fit" in user.words
        await user.resize(80, 18)
        assert "Down more" in await user.press("i")


@awaited
async def test_the_settings_take_the_room_of_absent_weights(plates):
    async with opened(plates, "--by", "plate", size=(120, 40)) as user:
        assert "intercept yes" not in user.text
        assert "intercept yes" in await user.press("g")
