import errno
import os
from datetime import datetime, timedelta

import pytest

from engine.errors import InputError
from engine.spec import Spec
from tuiapp.workspace import autosave
from tuiapp.workspace.autosave import AutosaveFolder, key_of
from tuiapp.workspace.formats import Saved
from tuiapp.workspace.state import Changes, Exclusion, Mark, Source, Workspace


def work(delta, days=0, excluded=()):
    changes = Changes(tuple(Exclusion(Mark(line, f"row {line}")) for line in excluded))
    when = datetime.now().astimezone() - timedelta(days)
    return Saved(Workspace(Source("data.csv"), spec=Spec(delta=delta), changes=changes), "hash", when)


def deltas():
    return [saved.workspace.spec.delta for saved in AutosaveFolder("key").read()[0].values()]


@pytest.fixture
def folder():
    return AutosaveFolder("key")


def test_it_is_private_and_made_only_when_needed(folder):
    assert folder.read() == ({}, []) and not folder.path.parent.exists()
    folder.write("a", work(1))
    paths = [folder.path.parent, folder.path, *folder.path.iterdir()]
    assert [path.stat().st_mode & 0o777 for path in paths] == [0o700, 0o700, 0o600]


def test_the_same_data_has_the_same_key(tmp_path):
    (tmp_path / "link").symlink_to(os.path.abspath("data.csv"))
    assert key_of(Source("data.csv"), None) == key_of(Source(str(tmp_path / "link")), None)
    sources = [(Source("data.csv"), None), (Source("other.csv"), None), (Source(), b"1"), (Source(), b"2")]
    assert len({key_of(*each) for each in sources}) == 4


def test_each_slot_gives_its_newest_copy(folder):
    for slot, delta in ("a", 1), ("b", 2), ("a", 3), ("b", 4), ("a", 5):
        folder.write(slot, work(delta))
        assert folder.read()[0][slot].workspace.spec.delta == delta
    assert deltas() == [5, 4] and list(folder.read(but="a")[0]) == ["b"]


def test_a_damaged_copy_falls_back_to_the_last_good_one(folder):
    folder.write("a", work(1))
    folder.write("a", work(2))
    (folder.path / "a.1.json").write_text("{")
    assert deltas() == [1] and folder.read()[1] == ["it is not JSON, or is cut short"]


def test_a_full_disk_leaves_the_last_good_copy(folder, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    folder.write("a", work(1))
    monkeypatch.setattr(os, "fsync", full)
    for delta in 2, 3:
        with pytest.raises(InputError, match=r"not being saved.*no space left"):
            folder.write("a", work(delta))
    assert deltas() == [1] and len(list(folder.path.iterdir())) == 1


def test_an_unusable_folder_gives_a_message(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "file"))
    assert deltas() == []
    with pytest.raises(InputError, match="not being saved"):
        AutosaveFolder("key").write("a", work(1))


def write_long_ago(folder, slot, saved):
    folder.write(slot, saved)
    os.utime(folder.path / f"{slot}.0.json", (saved.when.timestamp(),) * 2)


@pytest.mark.parametrize(("days", "kept"), [(0, 30), (2, 15), (40, autosave.ALWAYS)])
def test_only_repeats_and_old_settings_are_cleared_away(folder, days, kept):
    for i in range(30):
        write_long_ago(folder, f"s{i}", work(1 + i // 2, days + i / 100))
    folder.prune()
    assert len(deltas()) == kept and deltas()[0] == 1


def test_the_last_copy_of_a_decision_is_never_cleared_away(folder):
    for i in range(20):
        write_long_ago(folder, f"s{i}", work(1 + i, 100 + i, excluded=[2, 3]))
    write_long_ago(folder, "covered", work(50, 500, excluded=[2]))
    write_long_ago(folder, "own", work(60, 900, excluded=[2, 4]))
    (folder.path / "newer.0.json").write_text('{"format": "reweigh workspace", "version": 3}')
    os.utime(folder.path / "newer.0.json", (0, 0))
    folder.prune()
    assert deltas() == [*range(1, autosave.ALWAYS + 1), 60] and (folder.path / "newer.0.json").exists()
