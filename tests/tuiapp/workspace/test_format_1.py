"""Workspaces and automatic saves that version 0.1 wrote, with its answers. They were made in /tmp/lab."""

import json
import shutil
from pathlib import Path

import pytest

from tests.tuiapp.session.headless import opened
from tuiapp.workspace import storage
from tuiapp.workspace.autosave import key_of
from tuiapp.workspace.loading import load
from tuiapp.workspace.settings import with_options
from tuiapp.workspace.state import Source

STORED = Path(__file__).parent / "format_1"
ANSWERS = json.loads((STORED / "answers.json").read_text())


@pytest.fixture(autouse=True)
def lab(tmp_path, monkeypatch):
    """The stored files, with the automatic saves of plate.csv in the folder of its new path."""
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    state = tmp_path / "state" / "reweigh"
    (state / key_of(Source("/tmp/lab/plate.csv"), None)).rename(state / key_of(Source("plate.csv"), None))


def check(user, name):
    fit, answer = user.fit, ANSWERS[name]
    assert [fit.intercept, *fit.coef, fit.n] == pytest.approx(
        [answer["intercept"], *answer["coef"], answer["n"]]
    )
    assert [pin.fit.coef[0] for pin in user.session.run.pinned] == pytest.approx(
        [c for (c,) in answer["pins"]]
    )
    assert user.notices == []


def test_exclusions_edits_pins_and_the_group_open_whole():
    user = opened("--workspace", "plate.json")
    check(user, "plate")
    assert user.excluded == {"P2 A3": "air bubble"} and user.session.remark is None
    user.session.step_group(-1)
    names = [pin.name for pin in user.settle().run.pinned]
    assert names == ["huber, weights 1/x, plate P2", "tukey, weights 1/x, plate P2, 1 excluded"]


def test_a_scenario_opens_whole():
    user = opened("--workspace", "simulated.json")
    check(user, "simulated")
    assert list(user.excluded.values()) == ["lifted"]


def test_saved_again_it_is_format_2_and_the_same():
    opened("--workspace", "plate.json").session.save("again.json")
    assert json.loads(Path("again.json").read_text())["version"] == 2
    check(opened("--workspace", "again.json"), "plate")


def test_automatic_saves_are_offered_and_outlast_new_work():
    opened("plate.csv").exclude("P1 A1", "new")
    user = opened("plate.csv")
    _, second, first = user.session.offers
    assert second.detail == "line 6: splashed" and not first.data_changed
    for offer, name in (first, "plate"), (second, "plate-second"):
        user.session.resume(offer)
        check(user, name)


def test_an_automatic_save_of_a_scenario_is_offered():
    user = opened("plate.csv")
    user.session.simulate()
    (offer,) = user.settle().offers
    user.session.resume(offer)
    check(user, "simulated")


def test_marks_follow_their_rows_in_a_file_that_has_changed_since():
    header, *rows = Path("plate.csv").read_text().splitlines()
    Path("plate.csv").write_text("\n".join([header, *rows[::-1], ""]))
    assert opened("--workspace", "plate.json").excluded == {"P2 A3": "air bubble"}


@pytest.mark.parametrize(
    ("name", "lines", "options"),
    [
        ("clock-past-midnight", [20], {}),
        ("date-and-time-columns", [5], {}),
        ("level-named-na", [2, 3, 4], {}),
        ("minutes-then-hours", [4], {}),
        ("replicates-x-once", [6], {}),
        ("stacked-tables", [11], {"table": "1"}),
        ("western", [4], {}),
    ],
)
def test_exclusions_land_on_their_rows_where_a_file_is_now_read_better(name, lines, options):
    workspace, dataset, _ = load(with_options(storage.load(f"{name}.json").workspace, options))
    assert [each.mark.line for each in workspace.changes.exclusions] == lines
    assert set(lines) <= set(dataset.lines.tolist())
