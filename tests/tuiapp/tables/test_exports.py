"""Real files from instruments, which the project does not hold."""

import json
from pathlib import Path

import numpy as np
import pytest

import engine
from tuiapp.cli import main
from tuiapp.tables.dataset import select
from tuiapp.tables.options import Choice, ReadOptions
from tuiapp.tables.reading import read_table

SHARED = Path(__file__).resolve().parents[4] / "shared"
EXPORTS = SHARED / "exports"
pytestmark = pytest.mark.skipif(not EXPORTS.is_dir(), reason="../shared/exports is not there")


def cases(folder, part):
    listed = json.loads((folder / "cases.json").read_text("utf-8")) if folder.is_dir() else []
    return [pytest.param(folder, case, id=case["id"]) for case in listed if part in case["id"]]


@pytest.mark.parametrize(("folder", "case"), [*cases(EXPORTS, "file-"), *cases(SHARED / "curves", "-terms")])
def test_cases(capsys, folder, case):
    assert main(["fit", str(folder / case["data"]), *case["args"], "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    for path, wanted in case["expect"].items():
        found = record
        for key in path.split("."):
            found = found[int(key) if isinstance(found, list) else key]
        assert found == (
            pytest.approx(wanted["value"], abs=wanted["atol"]) if isinstance(wanted, dict) else wanted
        )


@pytest.mark.parametrize(
    ("name", "tables"),
    [
        ("Norris.dat", [("Estimate", 2), ("Freedom", 2), ("x", 36)]),
        ("gen5_lowry.txt", [("660", 96), ("R2", 1)]),
        ("gen5_kinetic_std.txt", [("Mean V [420]", 96), ("H12", 13), ("R2", 1)]),
        ("quantstudio_sections.txt", [("Well", 96), ("Delta Rn", 240), ("Pass.Ref", 96)]),
        ("short.lvm", [("Response (Trigger)", 10)]),
        ("softmax_kinetic.txt", [("Value", 4), ("0:30", 72)]),
        ("visionlite_rate.csv", [("A", 13)]),
    ],
)
def test_every_table_is_listed_and_reachable(name, tables):
    for number, (column, rows) in enumerate(tables, 1):
        table = read_table(str(EXPORTS / name), ReadOptions(table=str(number)))
        assert [listing.rows for listing in table.listings] == [rows for _, rows in tables]
        assert np.isfinite(table.column(column).values).sum() >= rows - 1


def test_a_plate_gives_the_concentrations_that_the_instrument_printed():
    choice = Choice("660", ("Conc/Dil",))
    data = select(read_table(str(EXPORTS / "gen5_lowry.txt"), choice=choice), choice)
    fit = engine.fit(data.X, data.y, loss="l2")
    printed = data.table.column("Conc").values[[row.row for row in data.unknowns]]
    readings = np.array([row.y for row in data.unknowns])
    assert len(printed) == 83
    np.testing.assert_allclose((readings - fit.intercept) / fit.coef[0], printed, atol=5e-4)
