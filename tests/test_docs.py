import re
from pathlib import Path

import pytest

from docs.tables import filled
from tests.driving import awaited, opened
from tuiapp.cli import main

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


def tour(heading):
    """A section's commands, each as its arguments, and the keys in its table."""
    section = PAGES["tour.md"].read_text("utf-8").split(f"## {heading}")[1].split("\n## ")[0]
    commands = [
        [str(ROOT / word) if (ROOT / word).is_file() else word for word in line.split()]
        for line in re.findall(r"```sh\nreweigh (.*)\n", section)
    ]
    named = {"↑": ["up"], "Enter": ["enter"]}
    written = re.findall("`(.*?)`", " ".join(re.findall(r"(?m)^\| (`.*?) \|", section)))
    return commands, [key for each in written for key in named.get(each, each)]


@awaited
async def test_the_tours_elisa_gives_one_report_by_keyboard_and_by_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (arguments, command), keys = tour("An ELISA")
    async with opened(*arguments, ahead=keys) as user:
        assert "Run passed: 13 of 14 standards and 6 of 6 QCs" in user.text
    assert main(command) == 0
    by_keys, by_command = (Path(name).read_text("utf-8") for name in ("elisa-fit.html", "elisa.html"))
    tables = re.findall("(?s)<table.*?</table>", by_keys)
    assert len(tables) >= 4 and tables == re.findall("(?s)<table.*?</table>", by_command)
    assert all(words in by_keys for words in ("Run passed", "bubble", "SPL13", "--accept 20,25", "<img"))


@awaited
async def test_the_tours_plate_job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (arguments,), keys = tour("Several plates")
    async with opened(*arguments) as user:
        await user.press(*keys)
    report = (tmp_path / "plate-fit.md").read_text("utf-8")
    assert all(words in report for words in ("bubble", "P1 C1", "P2 C3", "OVRFLW"))


@awaited
async def test_the_tours_house_job():
    (arguments,), _ = tour("Choosing a model")
    async with opened(*arguments) as user:
        await user.press("c", "down", "down", "down", "enter", "P", "!")
        area, price = (
            user.session.run.sample.X[user.session.cursor, 0],
            user.session.run.sample.y[user.session.cursor],
        )
        assert user.fit.spec.loss == "tukey" and area > 4000 and price < 200_000
