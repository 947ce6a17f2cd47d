import re

import pytest

from tests.driving import awaited, opened
from tuiapp.lessons.catalogue import TITLES
from tuiapp.lessons.guide import LESSONS


def test_the_catalogue_lists_every_lesson():
    assert list(TITLES) == list(LESSONS)


@pytest.mark.parametrize("ascii", [False, True])
@pytest.mark.parametrize("name", LESSONS)
@awaited
async def test_every_page_shows_whole_at_80_by_24(name, ascii):
    pages = LESSONS[name]()
    async with opened(lesson=name, ascii=ascii) as user:
        for place, page in enumerate(pages, 1):
            assert f"Lesson {name}, {place} of {len(pages)}" in user.text
            assert user.app.pen.spell(page.say()) in user.words
            assert user.chart is not None and user.session.refusal is None
            await user.press(".")
        assert "last page" in user.text
        assert f"{len(pages) - 1} of {len(pages)}" in await user.press(",")


@awaited
async def test_the_huber_lesson_shows_the_delta_table():
    async with opened(lesson="huber") as user:
        text = await user.press(".", ".")
        for row in ("2.185 1.059 28 0.0674", "2.580 1.340 6 0.4215", "4.168 2.427 0 5.8933"):
            assert re.search(row.replace(" ", " +"), text)
        assert "79%, from 95%" in " ".join((await user.press(".")).split())
