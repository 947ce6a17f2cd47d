"""A file that is rewritten while it is open."""

import pytest

from tests.tuiapp.session.headless import opened


@pytest.fixture
def user(line):
    return opened("a.csv", "--watch")


@pytest.fixture
def rewrite(user, line):
    header, *rows = line.read_text().splitlines()

    def rewrite(change, header=header):
        # A new file, so that two writes within one tick of the clock cannot look alike.
        line.with_suffix(".new").write_text("\n".join([header, *change(rows), ""]))
        line.with_suffix(".new").replace(line)
        user.poll()

    return rewrite


def test_marks_on_missing_rows_return_whatever_is_done_meanwhile(user, rewrite):
    user.exclude("a10", "late")
    user.session.move(user.point("a11"), (11.0,), 0.0)
    rewrite(lambda rows: rows[:6])
    assert user.notices == ["absent_marks"] and user.excluded == {}
    assert "the exclusion of line 11, the move of line 12" in user.session.remark[0]
    user.exclude("a4", "early")
    user.session.save("work.json")
    rewrite(lambda rows: rows)
    for each in user, opened("--workspace", "work.json"):
        assert each.excluded == {"a4": "early", "a10": "late"} and each.notices == []
        assert each.session.run.sample.y[10] == 0


def test_a_row_can_be_excluded_while_the_file_is_empty(user, rewrite):
    user.session.cursor = 3
    rewrite(lambda rows: [])
    assert user.session.refusal
    user.session.exclude(user.session.point(), "meanwhile")
    rewrite(lambda rows: rows[::-1])
    assert user.excluded == {"a4": "meanwhile"}


def test_a_row_that_gains_a_column_keeps_its_mark_and_the_fit_its_columns(user, rewrite):
    user.exclude("a4", "bubble")
    before = user.fit.coef
    rewrite(lambda rows: [f"{row},{20 + i % 3}" for i, row in enumerate(rows)], "id,x,y,temp")
    assert user.excluded == {"a4": "bubble"} and user.fit.coef == before
    later = opened("a.csv")
    assert later.session.refusal.kind == "need-columns"
    later.session.resume(later.session.announcing)
    assert later.excluded == {"a4": "bubble"}


def test_the_cursor_and_an_open_dialog_follow_their_row(user, rewrite):
    user.session.cursor = 3
    asked_about = user.session.point()
    rewrite(lambda rows: ["new,0,0.1", *rows])
    assert user.session.cursor == 4
    rewrite(lambda rows: rows[:3] + rows[4:])
    assert user.session.cursor is None
    rewrite(lambda rows: rows[::-1])
    assert user.session.cursor == 8
    user.session.exclude(asked_about, "typed slowly")
    assert user.excluded == {"a4": "typed slowly"}


def test_a_deleted_file_is_said_until_it_is_back(user, rewrite, line):
    user.session.say("An older remark.")
    line.unlink()
    user.poll()
    assert user.notices == ["file_missing"] and user.session.remark is None
    user.exclude("a4")
    rewrite(lambda rows: rows[:8])
    assert (user.notices, user.fit.n) == ([], 7)


def test_half_a_last_line_waits(user, line):
    line.write_text(line.read_text() + "a13,13,2")
    user.poll()
    assert (user.notices, user.fit.n) == (["unfinished_line"], 12)


def test_a_pin_stays_the_fit_of_the_rows_that_were_there(user, rewrite):
    pinned = user.fit.coef
    user.session.toggle_pin()
    rewrite(lambda rows: rows[:7])
    (pin,) = user.settle().run.pinned
    assert pin.fit.coef == pinned != user.fit.coef and pin.name == "huber, before the file changed"
    later = opened("a.csv")
    later.session.resume(later.session.announcing)
    assert later.settle().run.pinned[0].name == "huber, refitted to the changed file"


def test_a_line_from_a_flag_means_the_row_that_was_there_at_first(line):
    user = opened("a.csv", "--watch", "--exclude", "5")
    line.write_text(line.read_text().replace("a1,", "new,0,0\na1,"))
    user.poll()
    assert user.excluded == {"a4": ""} and "line 5 is now 6" in user.session.remark[0]


def test_marks_that_are_forgotten_stay_on_offer(user, rewrite):
    user.exclude("a10", "since corrected")
    rewrite(lambda rows: rows[:6])
    user.session.forget_absent()
    assert user.notices == [] and user.session.offers[0].detail == "line 11: since corrected"
