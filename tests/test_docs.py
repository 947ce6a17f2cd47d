import re
from pathlib import Path

import pytest

from docs.tables import filled
from tests.driving import awaited, opened

ROOT = Path(__file__).resolve().parents[1]
PAGES = {path.name: path for path in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))}


@pytest.mark.parametrize("name", PAGES)
def test_tables_are_current_and_links_lead_somewhere(name):
    text = PAGES[name].read_text("utf-8")
    assert filled(text) == text, "run python -m docs.tables"
    assert [
        link for link in re.findall(r"\]\(([\w./-]+)[#)]", text) if not (PAGES[name].parent / link).exists()
    ] == []


@pytest.mark.parametrize("name", ["README.md", "python.md"])
def test_python_examples_run(name):
    names = {}
    exec("".join(re.findall(r"(?s)```python\n(.*?)```", PAGES[name].read_text("utf-8"))), names)
    assert names["fit"].status == "converged"


def tour(number):
    return re.findall(r"```sh\nreweigh (.*)\n", PAGES["tour.md"].read_text("utf-8"))[number].split()


@awaited
async def test_the_tours_plate_job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path, *flags = tour(0)
    async with opened(ROOT / path, *flags) as user:
        await user.press(
            "i", "!", "X", *"bubble", "enter", "b", "t", "}", "g", "w", *"report", *["enter"] * 3
        )
    report = (tmp_path / "plate-fit.md").read_text("utf-8")
    assert all(words in report for words in ("bubble", "P1 C1", "P2 C3", "OVRFLW"))


@awaited
async def test_the_tours_house_job():
    path, *flags = tour(1)
    async with opened(ROOT / path, *flags) as user:
        await user.press("c", "down", "down", "down", "enter", "P", "!")
        area, price = (
            user.session.run.sample.X[user.session.cursor, 0],
            user.session.run.sample.y[user.session.cursor],
        )
        assert user.fit.spec.loss == "tukey" and area > 4000 and price < 200_000
