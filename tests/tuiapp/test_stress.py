"""Random keys and resizes on awkward data. REWEIGH_KEYS sets how many keys each file gets."""

import asyncio
import os
import random

import numpy as np
import pytest

import engine
from engine.results.equations import equation
from tests.driving import awaited, opened
from tuiapp.commands.table import BY_KEY

KEYS = int(os.environ.get("REWEIGH_KEYS", 150))
SEED = int(os.environ.get("REWEIGH_SEED", 0))
SIZES = [(1, 1), (2, 30), (30, 2), (9, 5), (40, 12), (64, 18), (80, 24), (80, 24), (120, 40), (160, 50)]
RNG = np.random.default_rng(0)


def rows(*columns):
    return "".join(",".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


X = np.arange(1.0, 25)
FILES = {
    "two rows": ("x,y\n1,2\n2,5\n", []),
    "constant y": ("x,y\n" + rows(X, X * 0 + 7), []),
    "constant x": ("x,y\n" + rows(X * 0, X), []),
    "huge": ("x,y\n" + rows(X * 1e300, X * -7e306), []),
    "vast and tiny": ("x,y\n" + rows(X * 1e-90, (X + RNG.normal(size=24)) * 1e90), []),
    "names": ("温度[/b],[red]\x1b[31m光🙂,井\n" + rows(X, X + RNG.normal(size=24), ["[b]孔\x07"] * 24), []),
    "classes": ("a,b,c\n" + rows(*RNG.normal(size=(2, 24)), X % 2), ["-y", "c", "--loss", "logistic"]),
    "many": ("a,b,c,d\n" + rows(*RNG.standard_cauchy((4, 24))), []),
    "dates": ("day,y\n" + rows([f"2026-03-{day:02.0f}" for day in X], X % 2), []),
    "plates": (
        "p,x,y\n" + rows("AB" * 12, X, X + RNG.normal(size=24)) + "A,,3\nC,1,1\n",
        ["--by", "p", "--weights", "1/x"],
    ),
}


@pytest.mark.parametrize("name", FILES)
@awaited
async def test_random_keys(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    content, flags = FILES[name]
    (path := tmp_path / "data.csv").write_text(content, encoding="utf-8")
    rng = random.Random(f"{SEED}{name}")
    keys = [*BY_KEY, *["enter", "down", "escape", "n", "!", "v", "t"] * 3, *"6789é世"]
    async with opened(path, *flags, ascii=rng.random() < 0.3) as user:
        for _ in range(KEYS):
            key, board = rng.choice(keys), user.board
            # Quitting would end the test, and the file dialogs would wander out of its folder.
            if key in ("q", "ctrl+c", "ctrl+o") or (board.dialog and key in "./~"):
                continue
            if board.dialog and (rng.random() < 0.15 or "held-out" in getattr(board.dialog, "title", "")):
                key = "escape"
            if rng.random() < 0.03:
                await user.pilot.resize_terminal(*rng.choice(SIZES))
            await user.send(key)
            await asyncio.sleep(rng.choice([0, 0.002, 0.002, 0.02]))
            assert user.app.return_code is None
            assert not board.pen.ascii or user.text.isascii()
        board.dialog = None
        await user.pilot.resize_terminal(200, 40)
        for key in ("escape", "escape", "e"):
            await user.send(key)
        if user.session.refusal is not None:
            user.session.refit()
        await user.settle()
        if user.session.refusal is None:
            data = user.session.run.sample.data
            fit = engine.fit(data.X, data.y, weights=data.weights, **user.session.workspace.spec.to_dict())
            assert user.session.shown.fitted == pytest.approx(fit.fitted, rel=1e-9)
            assert board.pen.spell(equation(user.session.shown))[:40] in user.text
    assert path.read_text(encoding="utf-8") == content
