import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def huber(tmp_path, monkeypatch):
    """A copy of the Huber data, in a folder that is also the working one."""
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copy(ROOT / "tuiapp/lessons/data/huber_train.csv", tmp_path / "data.csv"))


@pytest.fixture
def plates(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copy(ROOT / "docs/plate.csv", tmp_path))
