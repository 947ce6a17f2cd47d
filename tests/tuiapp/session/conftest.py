import pytest

from tests.tuiapp.session.headless import opened


@pytest.fixture
def line(tmp_path, monkeypatch):
    """a.csv and b.csv in the working folder: labelled rows near a line, with row 4 of a.csv far off it."""
    monkeypatch.chdir(tmp_path)
    for name, slope in ("a", 2), ("b", 3):
        rows = [
            f"{name}{x},{x},{slope * x + 0.1 * (x * 7 % 5) + 9 * (name == 'a' and x == 4):g}"
            for x in range(1, 13)
        ]
        (tmp_path / f"{name}.csv").write_text("\n".join(["id,x,y", *rows, ""]))
    return tmp_path / "a.csv"


@pytest.fixture
def user(line):
    return opened("a.csv")
