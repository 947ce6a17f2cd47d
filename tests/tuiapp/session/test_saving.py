"""Each way in which work could be lost, and how it is got back."""

import errno
import os
from pathlib import Path

import pytest

from engine.errors import InputError
from tests.tuiapp.session.headless import opened
from tuiapp.tables.options import Choice
from tuiapp.workspace import storage


def resume(user, detail):
    (offer,) = [each for each in user.settle().offers if each.detail == detail]
    user.session.resume(offer)


def test_work_is_on_offer_after_another_file_has_been_opened(user):
    user.exclude("a4", "bubble")
    user.session.open("b.csv")
    assert user.excluded == {} and user.session.offers == []
    user.session.open("./a.csv")
    assert user.settle().announcing.detail == "line 5: bubble"
    user.exclude("a9", "later")
    user.session.set("loss", loss="l1")
    resume(user, "line 5: bubble")
    assert user.excluded == {"a4": "bubble"}
    assert [offer.detail for offer in opened("a.csv").session.offers] == ["line 5: bubble", "line 10: later"]


def test_work_that_a_resume_replaces_is_offered_in_turn(user):
    user.exclude("a4", "first")
    second = opened("a.csv")
    second.exclude("a7", "second")
    resume(second, "line 5: first")
    second.exclude("a8", "third")
    resume(second, "line 8: second")
    assert second.excluded == {"a7": "second"}


def test_offers_made_in_one_second_can_be_told_apart(line):
    for label in "a1", "a2", "a3":
        opened("a.csv").exclude(label)
    offers = opened("a.csv").session.offers
    assert [offer.detail for offer in offers] == ["line 4", "line 3", "line 2"]
    assert len({offer.title for offer in offers}) == 3 and offers[0].title.startswith(
        "y ~ x, huber, 1 exclusion ("
    )


def test_another_dashboards_work_is_offered_as_soon_as_it_is_made(user):
    opened("a.csv").exclude("a4", "theirs")
    assert [offer.detail for offer in user.session.offers] == ["line 5: theirs"]


def test_an_exclusion_is_on_disk_before_it_is_on_screen(user, monkeypatch):
    start = user.session.tasks.start
    monkeypatch.setattr(
        user.session.tasks, "start", lambda lane, *rest: lane == "saving" or start(lane, *rest)
    )
    user.session.exclude(user.point("a4"), "bubble")
    while user.session.run.sample.whole:
        user.step()
    assert [offer.detail for offer in opened("a.csv").session.offers] == ["line 5: bubble"]


def test_what_was_undone_or_restored_is_not_offered(user):
    user.exclude("a4")
    user.exclude("a5")
    user.session.undo()
    user.session.toggle_exclusion(user.point("a4"))
    user.settle()
    assert opened("a.csv").session.offers == []


@pytest.mark.parametrize("how", ["pin", "columns"])
def test_decisions_that_another_change_drops_stay_on_offer(user, how):
    user.session.toggle_pin()
    user.session.move(user.point("a4"), (4.0,), 8.0)
    if how == "pin":
        user.session.return_to_pin(0)
    else:
        user.session.choose_columns(Choice("x", ("y",)))
    assert not user.settle().workspace.changes.edits
    assert "line 5 moved to (4, 8)" in [offer.detail for offer in opened("a.csv").session.offers]


def test_exclusions_from_flags_are_kept_when_they_are_replaced(line):
    user = opened("a.csv", "--exclude", "5:from a flag")
    user.session.open("b.csv")
    user.settle()
    assert [offer.detail for offer in opened("a.csv").session.offers] == ["line 5: from a flag"]


def test_a_full_disk_is_said_and_loses_nothing_that_can_still_be_saved(user, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        user.exclude("a4", "bubble")
        assert user.notices == ["not_saved"]
        user.session.open("b.csv")
        user.session.open("a.csv")
        assert user.settle().announcing.detail == "line 5: bubble"
        with pytest.raises(InputError, match="no space left"):
            user.session.flush()
    user.session.finish()
    assert opened("a.csv").session.announcing.detail == "line 5: bubble"


def test_piped_data_is_known_by_its_content(line):
    opened("-", piped=line.read_bytes()).exclude("a4")
    assert opened("-", piped=line.read_bytes()).session.announcing.detail == "line 5"
    assert opened("-", piped=Path("b.csv").read_bytes()).session.offers == []


def test_a_lesson_is_not_saved(user, tmp_path):
    user.session.show_lesson(user.session.workspace, first=True)
    user.exclude("a4")
    assert not (tmp_path / "state").exists()


def test_opening_the_open_file_reads_it_again_and_keeps_the_work(user, line):
    user.exclude("a4", "bubble")
    line.write_text(line.read_text() + "a13,13,26\n")
    user.session.open("a.csv")
    assert (user.fit.n, user.excluded) == (12, {"a4": "bubble"})


def test_opening_a_workspace_reads_its_data_again(user, line):
    user.session.save("work.json")
    line.write_text(line.read_text() + "a13,13,26\n")
    user.session.open("work.json")
    assert user.fit.n == 13 and "has changed" in user.session.remark[0]


def test_no_file_that_was_read_can_be_exported_to(user):
    user.session.save("work.json")
    again = opened("--workspace", "work.json").session
    again.open("b.csv")
    for name in "work.json", "a.csv", "b.csv":
        with pytest.raises(InputError) as refusal:
            storage.write_file(name, b"", True, again.inputs)
        assert refusal.value.kind == "input_file"
    with pytest.raises(storage.Exists):
        again.check_save("work.json")


def test_a_workspace_of_piped_data_never_reads_the_keyboard(user, line):
    opened("-", piped=line.read_bytes()).session.save("piped.json")
    user.session.open("piped.json")
    assert user.settle().refusal.kind == "not_piped"
