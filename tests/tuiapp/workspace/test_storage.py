import errno
import json
import os
import random
import shutil
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np
import pytest

from engine.analysis.simulation import Scenario
from engine.errors import InputError
from engine.spec import Spec
from tuiapp.tables.options import Choice, ReadOptions
from tuiapp.workspace import formats, storage
from tuiapp.workspace.state import Changes, Edit, Exclusion, Mark, Pin, Source, Workspace
from tuiapp.workspace.storage import Autosave, Exists, Saved, load, save, write_file

CHANGES = Changes(
    (Exclusion(Mark(3, "ab", 2), "a bubble"),),
    (Edit(Mark(4, "cd"), (1.0,), 2.0), Edit(None, (np.float32(3),), 4.0, "P1")),
)
FULL = Workspace(
    Source("-", ReadOptions(decimal="comma"), Scenario(outliers=3)),
    Choice("od", ("conc",), "1/x", "plate"),
    Spec(loss="tukey", penalty="lasso", lam=0, degree="cv"),
    CHANGES,
    (Pin(Spec(delta=0.3), CHANGES),),
    "P1",
)
SOURCE = Source("data.csv")


def work(delta):
    return Workspace(SOURCE, spec=Spec(delta=delta))


def offered(source=SOURCE, sha256="hash"):
    return [saved.workspace.spec.delta for saved in Autosave(source, sha256).offers()]


def test_everything_comes_back(tmp_path):
    save(tmp_path / "work.json", FULL, "hash")
    saved = load(tmp_path / "work.json")
    assert (saved.workspace, saved.sha256) == (FULL, "hash")
    assert saved.workspace.changes.exclusions[0].mark.copies == 2


def test_a_workspace_finds_its_data_whether_or_not_that_moved_with_it(tmp_path):
    data = tmp_path / "here" / "data.csv"
    data.parent.mkdir()
    data.touch()
    save(data.parent / "work.json", Workspace(Source(str(data))), "hash")
    shutil.copytree(data.parent, tmp_path / "there")
    shutil.copy(data.parent / "work.json", tmp_path)
    assert load(tmp_path / "there/work.json").workspace.source.path == str(tmp_path / "there/data.csv")
    assert load(tmp_path / "work.json").workspace.source.path == str(data)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b'{"coef": []}', "not a Reweigh workspace"),
        (b'{"format": "reweigh workspace", "version": 3}', "version 3"),
        (b" " * (formats.MAX_BYTES + 1), "MiB"),
    ],
    ids=range(5),
)
def test_refusals_name_the_cause(tmp_path, content, cause):
    (tmp_path / "work.json").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        load(tmp_path / "work.json")


def test_any_damage_gives_a_workspace_or_a_refusal():
    rng = random.Random(0)
    good = formats.encode(Saved(FULL, "hash", datetime.now()), "/")
    junk = [None, True, -1, 10**400, 1e308, float("nan"), "", "\0\ud800", "cv", [], [[]], {}, {"path": 1}]

    def slots(node):
        for key in range(len(node)) if isinstance(node, list) else list(node):
            yield node, key
            if isinstance(node[key], list | dict):
                yield from slots(node[key])

    for _ in range(1500):
        record, content = json.loads(good), bytearray(good)
        node, key = rng.choice(list(slots(record)))
        node[key] = rng.choice(junk)
        if rng.random() < 0.2:
            del node[key]
        content[rng.randrange(len(content))] = rng.randrange(256)
        for damaged in json.dumps(record).encode(), bytes(content):
            with suppress(InputError):
                saved = formats.decode(damaged, "/")
                hash(saved.workspace)
                formats.encode(saved, "/")


def test_write_file_asks_and_protects(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write_file("~/data", b"one")
    with pytest.raises(Exists):
        write_file("~/data", b"two")
    (tmp_path / "soft").symlink_to("data")
    (tmp_path / "hard").hardlink_to(tmp_path / "data")
    for name in "data", "soft", "hard", ".", "a\0":
        with pytest.raises(InputError) as refusal:
            write_file(tmp_path / name, b"two", True, [str(tmp_path / "data")])
        assert not isinstance(refusal.value, Exists)
    (tmp_path / "data").chmod(0o640)
    write_file(tmp_path / "soft", b"two", overwrite=True)
    assert (tmp_path / "data").read_bytes() == b"two" and (tmp_path / "data").stat().st_mode & 0o777 == 0o640


def test_autosave_is_private_and_keyed_by_source():
    autosave = Autosave(SOURCE, "hash")
    assert autosave.offers() == [] and not autosave.folder.parent.exists()
    autosave.write(work(1), "hash")
    paths = [autosave.folder.parent, autosave.folder, *autosave.folder.iterdir()]
    assert [path.stat().st_mode & 0o777 for path in paths] == [0o700, 0o700, 0o600]
    assert offered(Source(os.path.abspath("data.csv")), "changed") == [1] and offered(Source("other")) == []
    Autosave(Source(), "hash").write(work(2), "hash")
    assert offered(Source()) == [2] and offered(Source(), "other") == []


def test_two_writers_keep_their_own_work():
    first, second, third = (Autosave(SOURCE, "hash") for _ in range(3))
    for autosave, delta in (first, 1), (second, 2), (first, 3), (second, 4), (third, 3):
        autosave.write(work(delta), "hash")
    assert offered() == [3, 4]
    assert [saved.workspace for saved in second.offers()] == [work(3)]


def test_a_damaged_copy_falls_back_to_the_last_good_one():
    autosave = Autosave(SOURCE, "hash")
    autosave.write(work(1), "hash")
    autosave.write(work(2), "hash")
    next(autosave.folder.glob("*.1.json")).write_text("{")
    later = Autosave(SOURCE, "hash")
    assert later.offers()[0].workspace == work(1) and "not JSON" in later.problems[0]


def test_a_full_disk_leaves_the_last_good_copy(monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    autosave = Autosave(SOURCE, "hash")
    autosave.write(work(1), "hash")
    monkeypatch.setattr(os, "fsync", full)
    for delta in 2, 3:
        with pytest.raises(InputError, match=r"not being saved.*no space left"):
            autosave.write(work(delta), "hash")
    assert offered() == [1] and len(list(autosave.folder.iterdir())) == 1


def test_an_unusable_folder_gives_a_message(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "file"))
    assert offered() == []
    with pytest.raises(InputError, match="not being saved"):
        Autosave(SOURCE, "hash").write(work(1), "hash")


@pytest.mark.parametrize(("days", "kept"), [(2, 15), (40, storage.ALWAYS)])
def test_only_old_work_and_repeats_are_cleared_away(days, kept):
    autosave = Autosave(SOURCE, "hash")
    autosave.folder.mkdir(parents=True)
    for i in range(30):
        saved = Saved(work(1 + i // 2), "hash", datetime.now() - timedelta(days, i))
        (autosave.folder / f"{i}.0.json").write_bytes(formats.encode(saved, str(autosave.folder)))
    autosave.write(work(99), "hash")
    assert offered() == [99, *range(1, kept + 1)] and len(list(autosave.folder.iterdir())) == kept + 1
