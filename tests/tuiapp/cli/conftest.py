import json
from pathlib import Path
from typing import NamedTuple

import pytest

import tuiapp
from tuiapp.cli import main


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        def refuse(constant):
            raise AssertionError(f"{constant} is not JSON")

        return json.loads(self.out, parse_constant=refuse)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        code = main([str(word) for word in words])
        return Result(code, *capsys.readouterr())

    return run


@pytest.fixture
def data():
    return Path(tuiapp.__file__).parent / "lessons" / "data"


@pytest.fixture
def plate(tmp_path):
    """Two plates of standards and unknowns, P1 with a bad well on line 7; and a plate of one row."""
    lines = ["plate;well;conc;od"]
    for name, slope in ("P1", 0.02), ("P2", 0.03):
        for i, conc in enumerate([1, 2, 5, 10, 20, 30, 50, 60, 80, 100, None, None]):
            od = (
                0.05
                + slope * (conc or 40 * (i - 9))
                + 0.004 * (i * 7 % 5 - 2)
                + 0.6 * ((name, i) == ("P1", 5))
            )
            lines.append(f"{name};A{i + 1};{conc or ''};{od:.4f}".replace(".", ","))
    path = tmp_path / "plate.csv"
    path.write_text("\n".join([*lines, "P2;B1;5;OVRFLW", "P3;A1;1;0,07", ""]))
    return path
