import re
from pathlib import Path

import numpy as np
import pytest

import engine
from tests.driving import awaited, opened
from tuiapp import lessons
from tuiapp.views.catalogue import all_views

DATA = Path(lessons.__file__).parent / "data"


def check_plot(user):
    """It has two labels up, two across, and something drawn between them."""
    lines = [line[: user.dashboard.plot.region.right] for line in user.text.split("\n")]
    rows = [row for row, line in enumerate(lines) if re.search(r"\S┤", line)]
    assert len(rows) >= 2, user.text
    left = lines[rows[0]].index("┤")
    body = [row for row, line in enumerate(lines) if line[left] in "┤│"]
    assert sum(bool(re.search("[⠁-⣿●◐○×]", lines[row][left:])) for row in body) >= 3, user.text
    labels = next(line[max(0, left - 3) :] for line in lines[body[-1] + 1 :] if "└" not in line)
    assert len(set(re.findall(r"-?\d\S*", labels))) >= 2, user.text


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
                check_plot(user)
            else:
                assert re.search(r"\nx +\d\.\d+ ", user.text.replace("\n ", "\n"))
            await user.press("t")


@awaited
async def test_tiny_x_beside_long_y_labels_keeps_both_scales(tmp_path):
    rows = [
        f"{x:.5f},{10000000.002 + 0.3 * x + 1e-4 * (i % 3):.6f}"
        for i, x in enumerate(np.linspace(-4e-3, 4e-3, 15))
    ]
    (path := tmp_path / "trim.csv").write_text("\n".join(["trim,freq", *rows]))
    async with opened(path) as user:
        check_plot(user)
        assert "freq − 10000000" in user.text and "+0.002┤" in user.text


@awaited
async def test_points_cross_the_delta_lines_as_one_steps(huber):
    def beyond_the_lines(text):
        """The cells of the row of +δ and of those above it."""
        lines = text.split("\n")
        (row,) = [row for row, line in enumerate(lines) if "+δ┤" in line]
        top = next(row for row, line in enumerate(lines) if "Residuals, δ = 0.3" in line)
        return "".join(line[lines[row].index("┤") :] for line in lines[top + 1 : row + 1])

    async with opened(huber, "--delta", 0.3) as user:
        assert "Residuals" not in user.text
        start, end = beyond_the_lines(await user.press("t", "r")), beyond_the_lines(await user.press("e"))
        assert len(re.findall("[▲●◐○×]", start)) > len(re.findall("[▲●◐○×]", end)) >= 5 and "▲" in end
        await user.press("t")
        await user.resize(120, 40)
        assert user.text.index("y ~ x") < user.text.index("Residuals, δ = 0.3")


@awaited
async def test_doses_open_on_a_log_axis_with_the_zero_dose():
    async with opened(DATA / "doses.csv", "--model", "4pl") as user:
        assert re.search(r" 0 +0\.1 +1 +10 +100 ", user.text) and user.chart.hidden == 0
    async with opened(DATA / "doses.csv") as user:
        assert not user.chart.x.log


@awaited
async def test_an_expression_is_plotted_in_its_columns_own_units():
    async with opened(DATA / "standards.csv", "-y", "log10(signal)", "-x", "log10(conc)") as user:
        chart = user.chart
        assert (chart.x.name, chart.x.log, chart.points.x.max()) == ("conc", True, 1000)
        assert chart.traces[-1].shape(np.array([100.0])) == pytest.approx(np.log10(200), abs=0.02)


@awaited
async def test_a_shape_is_compared_and_adopted():
    async with opened(DATA / "doses.csv") as user:
        text = await user.choose("v", "shapes")
        assert re.search(r"▸4pl +4 .*the simplest", text) and "response as 4pl" in text
        assert re.search(r"▸line +2 .*4pl fits better", await user.press(*["up"] * 4))
        await user.press(*["down"] * 4, "enter")
        assert user.fit.params["ec50"].value == pytest.approx(10, rel=0.1)


@awaited
async def test_groups_are_overlaid_with_their_intervals_and_the_test_of_sharing(tmp_path):
    x, noise = np.arange(1.0, 9), np.random.default_rng(0).normal(0, 0.1, (2, 8))
    rows = [
        f"{name},{at},{slope * at + e}"
        for name, slope, own in zip("AB", (1, 2), noise, strict=True)
        for at, e in zip(x, own, strict=True)
    ]
    (path := tmp_path / "two.csv").write_text("\n".join(["drug,x,y", *rows]))
    async with opened(path, "--by", "drug", "--loss", "l2") as user:
        text = await user.press("g")
        slope = engine.fit(x, 2 * x + noise[1], loss="l2").params["x"]
        shown = re.search(r"[▸ ]B +(\S+) +(\S+) +(\S+) ", text.split("Groups")[1]).groups()
        assert list(map(float, shown)) == pytest.approx([slope.value, slope.low, slope.high], abs=1e-3)
        assert "● A" in text and "■ B" in text and text.count("■") >= 8
        assert re.search(r"B +difference in \w+ +(0\.9|1\.0)", await user.press("t"))
    async with opened(path, "--by", "drug", "--share", "x") as user:
        await user.press("g")
        assert re.search(r"against that: F\(1, \d+\) = \d+, p < 0.001", user.words)


@awaited
async def test_a_failed_run_is_said_first_and_a_role_can_be_changed(tmp_path):
    rows = [
        f"standard,S{x},{x},{2 * x + (-1) ** i * 0.002 * x}" for i, x in enumerate((1, 2, 5, 10, 20, 50, 100))
    ]
    rows += ["QC,low,4,8.05", "QC,high,80,126", "QC,high,80,127", "unknown,U1,,61"]
    (path := tmp_path / "run.csv").write_text("\n".join(["type,name,conc,area", *rows]))
    async with opened(path, "-x", "conc", "-y", "area", size=(100, 40)) as user:
        assert re.search("│.*Q", user.text) and re.search(r"[│┤].*\?", user.text)
        text = await user.press("b")
        assert "RUN FAILED" in text.split("\n")[1]
        assert text.index("Samples") < text.index("QCs  ") < text.index("Standards  ")
        text = await user.press("t", "t")
        assert "Q QC" in text and "? unknown" in text and re.search(r"high .* 7[89]\.\d% +FAIL", text)
        await user.press("down")
        await user.choose("enter", "Make it an unknown")
        assert len(user.session.run.sample.qcs) == 2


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


@pytest.mark.parametrize("view", ["Sweep over degree", "Curve shapes", "All losses"])
@awaited
async def test_beside_other_fits_the_status_line_says_which_it_gives(huber, view):
    async with opened(huber) as user:
        assert "─ fit in use · y = " in await user.choose("v", view)
        assert "fit in use ·" not in await user.press("escape")


def write_compounds(path, ec50s):
    doses, noise = np.repeat([0, *1000 / 3.0 ** np.arange(9)], 2), np.random.default_rng(0)
    rows = [
        f"{name},{x},{2 * x / (x + ec50) + noise.normal(0, 0.02)}\n"
        for name, ec50 in ec50s.items()
        for x in doses
    ]
    path.write_text("compound,conc (nM),od\n" + "".join(rows))


@awaited
async def test_a_curve_is_found_by_its_parameter_and_two_groups_are_compared_at_once(huber):
    write_compounds(huber, {"A": 10, "B": 40})
    async with opened(huber, "--by", "compound") as user:
        await user.press(":")
        assert "Model: 5pl" in await user.type("ec50") and "Model: decay" not in user.text
        await user.choose("ctrl+u", "ec50 4pl model:")
        assert re.search(r" 0 +(0\.1 +)?1 +10 ", user.text)
        await user.press("g")
        ratio = re.search(r"B against A: ratio of ec50 (\S+) \(95%", user.words)
        assert float(ratio[1]) == pytest.approx(4, rel=0.1)


@awaited
async def test_more_groups_get_a_cue_and_an_undetermined_reference_is_said(huber):
    write_compounds(huber, {"A": 10, "B": 40, "C": 20})
    async with opened(huber, "--by", "compound", "--model", "4pl") as user:
        assert "t compares each group with A." in await user.press("g")
    write_compounds(huber, {"A": np.inf, "B": 40, "C": 20})
    async with opened(huber, "--by", "compound", "--model", "4pl", "--share", "top,bottom,hill") as user:
        assert "No group is compared by ec50" in await user.press("g") and "ec50 undetermined" in user.text
