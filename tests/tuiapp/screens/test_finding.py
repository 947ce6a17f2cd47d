"""The palette, the help, and the dialogs behind the settings."""

import re

import numpy as np
import pytest

from tests.driving import awaited, opened
from tuiapp.commands.table import palette_items
from tuiapp.reports.exports import EXPORTS
from tuiapp.screens.dialogs import matching
from tuiapp.session.fields import all_fields
from tuiapp.views.catalogue import all_views

#: What people type, and part of what should come first.
SEARCHES = {
    "1/x": "Weights: 1/x",
    "weighting": "Set weights",
    "origin": "Intercept: no",
    "confidence": "95% bands",
    "bootstrap": "Intervals: bootstrap",
    "lambda": "λ",
    "tukey": "Loss: tukey",
    "ec50": "model",
    "4pl": "Model: 4pl",
    "formula": "Set model",
    "quadratic": "Set degree",
    "png": "Export: Figure as PNG",
    "encoding": "Set encoding",
    "outlier": "suspicious",
    "log axis": "Log axes",
    "logarithm": "Choose the columns",
}


@awaited
async def test_the_palette_knows_peoples_words(huber):
    async with opened(huber) as user:
        items = palette_items(user.dashboard)
        first = {typed: next((item.text for item in matching(items, typed)), "") for typed in SEARCHES}
        assert {typed: text for typed, text in first.items() if SEARCHES[typed] not in text} == {}
        await user.choose(":", "origin")
        assert user.fit.intercept == 0


@awaited
async def test_the_palette_has_every_setting_view_and_export_that_applies(plates):
    async with opened(plates, "--by", "plate") as user:
        session = user.session
        wanted = [f"Set {field.label}" for field in all_fields() if field.applies(session)]
        wanted += [f"View: {view.title}" for view in all_views() if view.applies(session)]
        wanted += [f"Export: {each.title}" for each in EXPORTS if each.applies(session.answer())]
        texts = [item.text for item in palette_items(user.dashboard)]
        assert len(wanted) > 30 and set(wanted) <= set(texts)


@awaited
async def test_help_opens_on_the_few_keys_that_matter_here(huber):
    async with opened(huber) as user:
        text = await user.press("?")
        assert "Next iteration" in text and "Play slower" not in text and len(user.dialog.here) == 13
        assert "Play slower" in await user.press("?")
        assert "Command palette" in await user.press(*["space"] * 4)
        text = await user.press("escape", "s", "?")
        assert "Next plot of this view" in text and "Next iteration" not in text


@pytest.fixture
def decay(huber):
    t = np.arange(20.0)
    y = 1 + 5 * np.exp(-0.3 * t) + np.sin(t * 2) / 100
    huber.write_text("t,y\n" + "".join(f"{a},{b}\n" for a, b in zip(t, y, strict=True)))
    return huber


@awaited
async def test_the_model_row_offers_named_curves_and_then_their_parameters(decay):
    async with opened(decay) as user:
        assert "guess" not in user.text
        await user.press("5", "down", "down", "down", "enter")
        assert "exp(-rate" in (await user.type("decay")).replace(" ", "")
        await user.press("enter")
        assert user.fit.params["rate"].value == pytest.approx(0.3, rel=0.01)
        assert re.search(r"Now: plateau=\S+ amplitude=", await user.press("down", "enter"))
        await user.type("plateau=1")
        await user.press("enter")
        assert user.fit.params["plateau"].value == 1 and "guess" in user.text


@awaited
async def test_a_bad_formula_is_marked_where_it_is_wrong_and_can_be_mended_there(decay):
    async with opened(decay) as user:
        await user.choose(":", "set model")
        await user.type("a*exp(-k**t@) + c")
        rows = (await user.press("enter")).split("\n")
        caret = next(place for place, row in enumerate(rows) if row.strip("│ ") == "^")
        assert rows[caret - 1][rows[caret].index("^")] == "@"
        await user.press("delete", "left", "backspace", "enter")
        assert user.fit.params["k"].value == pytest.approx(0.3, rel=0.01)
