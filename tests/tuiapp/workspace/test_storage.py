import json
import random
import shutil
from contextlib import suppress
from datetime import datetime

import numpy as np
import pytest

from engine.analysis.simulation import Scenario
from engine.errors import InputError
from engine.spec import Spec
from tuiapp.tables.options import Choice, ReadOptions
from tuiapp.workspace import formats
from tuiapp.workspace.formats import Saved
from tuiapp.workspace.state import Changes, Edit, Exclusion, Mark, Pin, RoleChange, Source, Workspace
from tuiapp.workspace.storage import Exists, load, save, write_file

CHANGES = Changes(
    (Exclusion(Mark(3, "ab", 2, "B3/rep2", 1), "a bubble"),),
    (Edit(Mark(4, "cd"), (1.0,), 2.0), Edit(None, (np.float32(3),), 4.0, "P1")),
    (RoleChange(Mark(5, "ef"), "qc"),),
)
OPTIONS = ReadOptions(decimal="comma", table="2", header_line=3, encoding="cp1251", layout="/data/map.csv")
CHOICE = Choice("od", ("log10(conc)",), "1/x", "plate", ("od2",), "type", "name", "dilution")
CURVE = Spec(
    model="a*exp(-k*t) + c",
    guess="k=1",
    fix="c=0",
    bounds="k=0:",
    share="k",
    weights="auto",
    intervals="bootstrap",
)
FULL = Workspace(
    Source("-", OPTIONS, Scenario(outliers=3)),
    CHOICE,
    Spec(loss="tukey", penalty="lasso", lam=0, degree="cv"),
    CHANGES,
    (Pin(CURVE, CHANGES, CHOICE, "P2", OPTIONS, Scenario(seed=2), "then"),),
    "P1",
    (15.0, 20.0),
    (True, False),
)


def test_everything_comes_back(tmp_path):
    save(tmp_path / "work.json", FULL, "hash")
    saved = load(tmp_path / "work.json")
    assert (saved.workspace, saved.sha256) == (FULL, "hash")


def test_a_workspace_finds_its_data_whether_or_not_that_moved_with_it(tmp_path):
    data = tmp_path / "here" / "data.csv"
    data.parent.mkdir()
    data.touch()
    options = ReadOptions(layout=shutil.copy(data, str(data.parent / "map.csv")))
    save(
        data.parent / "work.json",
        Workspace(Source(str(data), options), pins=(Pin(Spec(), options=options),)),
        "",
    )
    shutil.copytree(data.parent, tmp_path / "there")
    shutil.copy(data.parent / "work.json", tmp_path)
    moved = load(tmp_path / "there/work.json").workspace
    assert moved.source.files == (str(tmp_path / "there/data.csv"), str(tmp_path / "there/map.csv"))
    assert moved.pins[0].options == moved.source.options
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
