"""One use of each dependency. CI also runs this on the installed package, at its lowest bounds."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import engine
from engine.estimator import RobustRegressor
from tests.driving import awaited, opened

X = np.linspace(1, 10, 40)
FRAME = pd.DataFrame({"x": X, "y": 1 + 2 * X + np.sin(X * 99) / 5 + 9 * (X > 9.6)})
SLOPE = engine.fit(X, FRAME.y).coef[0]


@pytest.fixture
def run(tmp_path):
    """Python in a folder that holds data.csv and none of the source."""
    FRAME.to_csv(tmp_path / "data.csv", index=False)

    def python(*words):
        done = subprocess.run([sys.executable, *words], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return python


@pytest.mark.parametrize("name", ["book.xlsx", "legacy.csv", "large.csv"])
def test_files_are_read(run, tmp_path, name):
    frame = FRAME.rename(columns={"x": "Größe"})
    if name == "book.xlsx":
        frame.to_excel(tmp_path / name, index=False)
    else:
        copies = 500 if name == "large.csv" else 1
        pd.concat([frame] * copies).to_csv(tmp_path / name, index=False, encoding="cp1252")
    record = json.loads(run("-m", "tuiapp", "fit", name, "--json"))
    assert record["terms"] == ["Größe"] and record["coef"] == pytest.approx([SLOPE])


def test_exports_and_completion_are_written(run, tmp_path):
    run("-m", "tuiapp", "fit", "data.csv", "--invert", "9", "-o", "fit.png", "-o", "fit.html")
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")
    assert "data.csv" in (tmp_path / "fit.html").read_text("utf-8")
    assert "--loss" in run("-m", "tuiapp", "completion", "bash")


def test_an_exported_logistic_lasso_is_a_lasso(run, tmp_path):
    FRAME.assign(u=np.cos(X * 7), y=(X + 4 * np.sin(X * 9) > 5) * 1).to_csv(tmp_path / "two.csv", index=False)
    fit = [
        "-m",
        "tuiapp",
        "fit",
        "two.csv",
        "-y",
        "y",
        "--loss",
        "logistic",
        "--penalty",
        "lasso",
        "--lam",
        "0.08",
    ]
    ours = json.loads(run(*fit, "--json"))["coef"]
    script = run(*fit, "--export", "sklearn") + "\nprint('coef', *coef)"
    theirs = [float(word) for word in run("-c", script).rpartition("coef")[2].split()]
    assert 0 in ours and theirs == pytest.approx(ours, abs=1e-4)


def test_the_estimator_fits():
    assert RobustRegressor().fit(FRAME[["x"]], FRAME.y).coef_ == pytest.approx([SLOPE])


@awaited
async def test_the_dashboard_steps_and_opens_its_dialogs(run, tmp_path):
    async with opened(tmp_path / "data.csv") as user:
        assert f"{SLOPE:.3f}" in await user.press("r", "n", "e")
        for key in ("?", "ctrl+p", "ctrl+o", "v"):
            await user.press(key)
            assert user.dialog is not None
            await user.press("escape")
        await user.choose("ctrl+p", "origin")
        assert user.dialog is None
