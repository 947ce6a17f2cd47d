import re

import pytest

import engine
from tests.driving import awaited, opened
from tuiapp.views.catalogue import all_views


@pytest.mark.parametrize("view", all_views(), ids=lambda view: view.name)
@awaited
async def test_each_view_and_each_of_its_plots_draws(huber, plates, view):
    arguments = [plates, "--by", "plate"] if view.name == "groups" else [huber]
    async with opened(*arguments) as user:
        await user.press(*([] if view.name == "groups" else ["M"]), "P")
        await user.choose("v", view.title)
        assert user.dashboard.view.name == view.name
        for _ in range(user.dashboard.view.pages()):
            if "plot" in user.dashboard.view.panes():
                assert len(re.findall(r"\S┤", user.text)) >= 2 and user.chart is not None
            else:
                assert "estimate" in user.text
            await user.press("t")


@awaited
async def test_a_sweep_previews_and_adopts(huber):
    async with opened(huber, size=(120, 40)) as user:
        text = await user.press("s")
        assert all(mark in text for mark in ("min", "1se", "auto", "noise", "efficiency"))
        await user.press("down", "down")
        shown = re.search(r"Fit at δ ([\d.]+)", user.text)[1]
        assert user.session.workspace.spec.delta == "auto"
        assert "IRLS log" in await user.press("enter")
        assert user.fit.delta == pytest.approx(float(shown), rel=0.01)


@awaited
async def test_leaving_a_sweep_cancels_it(huber):
    async with opened(huber, "--loss", "mm") as user:
        await user.send("s")
        await user.delivered()
        assert "studying" in user.session.tasks.current
        await user.send("escape")
        await user.delivered()
        assert not user.session.tasks.current


@awaited
async def test_the_verdict_offers_the_key_that_mends_it(huber):
    async with opened(huber) as user:
        assert "m use tukey" in user.text
        assert "6 outliers (rows 2, 6, 17, 20, 28, 39)" in await user.press("m")


@awaited
async def test_pins_and_all_losses(huber):
    async with opened(huber, size=(120, 40)) as user:
        text = await user.press("P", "m", "T")
        assert re.search(r"A huber.* 2\.369", text) and re.search(r"now tukey.* 2\.071", text)
        text = await user.press("c")
        assert re.search(r"l2 +4\.168", text) and re.search(r"l1 +2\.211", text)
        assert re.search(r"▸A l2 ", await user.press("S"))
        await user.press("down", "enter")
        assert user.fit.spec.loss == "l1"


@awaited
async def test_bands_are_drawn_or_explained(huber):
    async with opened(huber, size=(120, 40)) as user:
        assert "95% new point" in await user.press("%")
        assert "ridge shrinks" in await user.press("%", ">", "%")


@awaited
async def test_the_simulator(huber):
    async with opened(huber, size=(120, 40)) as user:
        assert "truth" in await user.press("M")
        await user.press("right", *["down"] * 4, "right", "N", "N")
        scenario = user.session.workspace.source.scenario
        assert (scenario.n, scenario.outliers, len(user.dashboard.state.scene.ghosts)) == (70, 5, 2)
        assert user.fit.coef == pytest.approx(engine.fit(*scenario.sample()).coef)
        assert "data.csv" in await user.press(*"uuuuu")


@awaited
async def test_groups_and_read_back(plates):
    async with opened(plates, "--by", "plate", "--weights", "1/x") as user:
        assert "1 left out" in user.text and "OVRFLW" in await user.press("i", "pagedown")
        assert re.search(r"P1 C1 +0\.212 +8\.275 +7\.\d+ +9\.\d+", await user.press("b"))
        assert "251.7%" in await user.press("t")
        await user.press("B")
        await user.type("1,5")
        assert re.search(r"typed +1\.500 +72\.2", await user.press("enter"))
        assert "P2 C1" in await user.press("}")
        assert re.search(r"▸P1 .*\n.*P2 ", await user.press("g"))
        assert "plate P1" in await user.press("enter")
