"""The published, hard and lab cases, through the command line with only the options that each names."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from tuiapp.reports.command import flags_of

OWN = Path(__file__).parent / "cases"
SHARED = Path(__file__).resolve().parents[4] / "shared"


def cases(folder):
    if not folder.exists():
        return [pytest.param(None, marks=pytest.mark.skip(reason=f"../shared/{folder.name} is absent"))]
    found = json.loads((folder / "cases.json").read_text("utf-8"))
    return [pytest.param(case | {"data": folder / case["data"]}, id=case["id"]) for case in found]


def words(case):
    options = {name: value for name, value in case["options"].items() if value is not True}
    predictors = [word for name in case["x"] for word in ("-x", name)]
    return ["fit", case["data"], "-y", case["y"], *predictors, *flags_of(options)]


@pytest.mark.parametrize("case", cases(SHARED / "reference") + cases(OWN / "hard"))
def test_case(run, case):
    textbook = ["--intervals", "classical"] if "stderr" in case["expect"] else []
    result = run(*words(case), "--json", *textbook)
    if "error" in case["expect"]:
        assert result.code == 2 and case["expect"]["error"] in result.err
        return
    assert (result.code, result.err) == (0, "")
    for key, want in case["expect"].items():
        assert (np.abs(np.subtract(result.json[key], want)) <= case["atol"][key]).all(), key


@pytest.mark.parametrize("case", cases(OWN / "lab") + cases(SHARED / "curves"))
def test_lab_case(run, case):
    result = run("fit", case["data"], *case["args"], "--json")
    if "refusal" in case:
        assert result.code == 2 and case["refusal"] in result.err
        return
    assert result.code == case.get("exit", 0), result.err
    for path, want in case["expect"].items():
        got = result.json
        for key in path.split("."):
            got = got[int(key) if isinstance(got, list) else key]
        if not isinstance(want, dict):
            assert got == want, path
        elif "value" in want:
            assert abs(got - want["value"]) <= want["atol"], path
        else:
            assert want["min"] <= got <= want["max"], path


@pytest.fixture
def hard(run):
    by_name = {case.id: case.values[0] for case in cases(OWN / "hard")}
    return lambda name, *more: run(*words(by_name[name]), *more)


def test_an_exact_fit_says_so_and_names_its_outlier(hard):
    record = hard("exact-line-one-outlier", "--json").json
    assert record["status"] == "exact_fit" and "exact" in record["warnings"][0]
    assert record["outliers"]["rows"] == [5]
    assert "but for row 5" in hard("exact-line-one-outlier").out
    points = hard("exact-line-one-outlier", "--export", "csv").out.splitlines()
    weights = np.genfromtxt(points, delimiter=",", names=True)["weight"]
    assert np.isfinite(weights).all() and weights.argmin() == 4


def test_a_floored_scale_is_reported(hard):
    assert re.search("floored.*resolution", hard("quantised-readings").out)


def test_the_printed_equation_of_timestamps_reproduces_the_fit(hard):
    slope, intercept = re.search(r"temp = (\S+) epoch_ms - (\S+)", hard("epoch-ms-x").out).groups()
    points = np.genfromtxt(hard("epoch-ms-x", "--export", "csv").out.splitlines(), delimiter=",", names=True)
    miss = float(slope) * points["epoch_ms"] - float(intercept) - points["fitted"]
    assert np.abs(miss).max() < hard("epoch-ms-x", "--json").json["scale"]


def test_collinear_columns_are_named(hard):
    assert "temp_f is collinear with temp_c" in hard("collinear-columns").err


def test_huber_under_leverage_is_told_the_cure(hard):
    assert "Try --loss tukey" in hard("leverage-cluster", "--loss", "huber").out


def test_dropped_rows_are_listed(hard):
    assert len(hard("missing-cells", "--json").json["dropped"]) == 3
    assert re.search("Left out, 3 rows.*OVRFLW", hard("missing-cells").out, re.DOTALL)


@pytest.mark.parametrize("name", ["slow-convergence", "irls-two-cycle"])
def test_stubborn_fits_converge(hard, name):
    assert hard(name, "--json").json["status"] == "converged"
