"""Random keys and resizes on awkward data. REWEIGH_KEYS sets how many keys each file gets."""

import asyncio
import os
import random

import numpy as np
import pytest

from engine.fitting import Job
from tests.driving import awaited, opened
from tuiapp.commands.table import BY_KEY
from tuiapp.reports.wording import equation
from tuiapp.screens.files import FilePicker
from tuiapp.views.catalogue import all_views
from tuiapp.widgets.lines import Lines

KEYS = int(os.environ.get("REWEIGH_KEYS", 90))
SEED = int(os.environ.get("REWEIGH_SEED", 0))
SIZES = [(1, 1), (2, 30), (30, 2), (9, 5), (40, 12), (64, 18), (80, 24), (80, 24), (120, 40), (160, 50)]
RNG = np.random.default_rng(0)
#: Quitting and suspending would end the test.
COMMON = [key for key in BY_KEY if key not in ("q", "ctrl+c", "ctrl+z")]
COMMON += [*["enter", "down", "escape", "n", "!", "v", "t"] * 3, *"6789é世"]
WITHIN_A_VIEW = [*"nnpttz!xIy%S+o1234", "down", "down", "up", "right", "left", "enter", "tab", "pagedown"]


def rows(*columns):
    return "".join(",".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


X = np.arange(1.0, 25)
DOSES = np.repeat([0, *np.geomspace(0.1, 1000, 7)], 3)
SIGNAL = 0.1 + 2 * DOSES / (DOSES + 9) + RNG.normal(0, 0.02, 24)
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
    "curves": ("drug,dose,od\n" + rows("AB" * 12, DOSES, SIGNAL), ["--by", "drug", "--model", "4pl"]),
    "flat curve": ("dose,od\n" + rows(DOSES, RNG.normal(1, 0.02, 24)), ["--model", "4pl"]),
    "formula": ("t,y\n" + rows(X, np.exp(-X / 5) + RNG.normal(0, 0.01, 24)), ["--model", "a*exp(-k*t)"]),
    "run": (
        "type,id,conc,area\n"
        + rows(["std"] * 18, range(18), X[:18], X[:18] + RNG.normal(0, 0.1, 18))
        + "qc,Q,5,3\nqc,Q,5,5\nblank,B,0,0.01\nunknown,S,,7\nunknown,S,,70\n",
        ["-y", "area", "-x", "log10(conc)"],
    ),
}


@pytest.fixture
def path(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "data.csv").write_text(FILES[name][0], encoding="utf-8")
    yield path
    assert path.read_text(encoding="utf-8") == FILES[name][0]


async def hit(user, rng, key):
    # A file dialog, or a path, would wander out of the test's folder.
    if isinstance(user.dialog, FilePicker) or (user.dialog and (key in "./~" or rng.random() < 0.15)):
        key = "escape"
    if rng.random() < 0.03:
        await user.pilot.resize_terminal(*rng.choice(SIZES))
    await user.send(key)
    await user.delivered()
    await asyncio.sleep(rng.choice([0, 0.002, 0.002, 0.02]))
    assert user.app.return_code is None
    assert [pane.refusal for pane in user.dashboard.query(Lines) if pane.refusal] == []
    assert not user.app.pen.ascii or user.text.isascii()


async def check_the_answer(user):
    """What is on screen is the engine's answer. A refusal is undone until there is one, or none is left."""
    await user.resize(250, 40)
    while user.dialog:
        await user.press("escape")
    await user.press("escape", "escape", "e")
    session = user.session
    session.refit()  # in case a key cancelled it
    await user.settle()
    while session.refusal is not None:
        while user.dialog:
            await user.press("escape")
        await user.press("9")  # any key clears a remark
        assert user.app.pen.spell(" ".join(str(session.refusal).split()))[:40] in user.words
        if not session.history.past:
            return False
        await user.press("u")
    await user.press("e")
    data, spec = session.run.sample.data, session.workspace.spec
    if not spec.share:
        fit = Job(data, spec).fit()
        assert session.shown.fitted == pytest.approx(fit.fitted, rel=1e-6, abs=1e-9 * np.ptp(data.y))
    assert user.app.pen.spell(equation(session.shown, session.run.sample.dataset))[:40] in user.text
    return True


@pytest.mark.parametrize("name", FILES)
@awaited
async def test_random_keys(name, path):
    rng = random.Random(f"{SEED}{name}")
    async with opened(path, *FILES[name][1], ascii=rng.random() < 0.3) as user:
        opens_with_an_answer = user.session.refusal is None
        for _ in range(KEYS):
            await hit(user, rng, rng.choice(COMMON))
        assert await check_the_answer(user) or not opens_with_an_answer


@pytest.mark.parametrize("name", ["two rows", "names", "classes", "curves", "run"])
@awaited
async def test_random_keys_in_every_view(name, path):
    """Also in views that do not apply, as when an undo takes away what one was opened for."""
    rng = random.Random(f"{SEED}{name}")
    async with opened(path, *FILES[name][1], ascii=rng.random() < 0.3) as user:
        for view in all_views():
            while user.dialog:
                await user.press("escape")
            with user.dashboard.acting():
                user.dashboard.show(view.name)
            await user.settle()
            own = [key.key for key in user.dashboard.view.own_keys()]
            for _ in range(KEYS // 30):
                await hit(user, rng, rng.choice([*WITHIN_A_VIEW, *own]))
        assert await check_the_answer(user)
