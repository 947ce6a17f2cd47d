import io
import json
import sys

import numpy as np
import pytest

from engine.irls import loop

KEYS = {"terms", "intercept", "coef", "stderr", "scale", "delta", "lam", "degree", "objective", "iterations"}
KEYS |= {"status", "n", "dropped", "warnings"}
P1 = ("--by", "plate", "--group", "P1")


def test_the_sweep_prints_the_table_of_the_lesson(run, data):
    words = ["sweep", data / "huber_train.csv", "--over", "delta", "--values", "0.1,0.3,1,3,10"]
    words += ["--test", data / "huber_test.csv"]
    rows = [
        [cell for cell in line.split() if cell not in ("min", "1se")][:5]
        for line in run(*words).out.splitlines()
    ]
    assert rows[4:9] == [
        ["0.1", "2.185", "1.059", "28", "0.0674"],
        ["0.3", "2.229", "1.100", "10", "0.0885"],
        ["1", "2.580", "1.340", "6", "0.4215"],
        ["3", "3.599", "2.023", "6", "3.1520"],
        ["10", "4.168", "2.427", "0", "5.8933"],
    ]
    trials = run(*words, "--json").json
    assert {"value", "intercept", "coef", "beyond", "train_mse", "cv_error", "test_mse"} <= trials[0].keys()
    assert sum(trial["minimum"] for trial in trials) == sum(trial["one_se"] for trial in trials) == 1


@pytest.mark.parametrize(("over", "shown"), [("degree", "order of magnitude"), ("lam", "non-zero")])
def test_other_sweeps(run, data, over, shown):
    assert shown in run("sweep", data / "huber_train.csv", "--over", over, "--values", "1,2,3").out


def test_steps(run, data):
    words = ["steps", data / "huber_train.csv", "--delta", "0.3"]
    steps = run(*words, "--json").json
    assert [round(step["coef"][0], 6) for step in steps[:4]] == [4.168269, 3.484965, 2.959982, 2.611949]
    assert "3.484965" in run(*words).out
    faster = run(*words, "--json", "--accelerated").json
    assert len(faster) < len(steps) and faster[-1]["coef"] == pytest.approx(steps[-1]["coef"])


def test_text_names_the_columns_and_every_change(run, plate):
    out = run("fit", plate, *P1, "--exclude", "3:a bubble", "--move", "4:5,0.2", "--add", "-1,0.03").out
    for part in ["od ~ conc", "EDITED DATA: 2", "line 3 (row 2, P1 A2): a bubble", "added at (-1, 0.03)"]:
        assert part in out
    assert '"P1 A6"' in out and "OVRFLW" not in out and "Add --invert" in out


def test_standard_input(run, plate, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(plate.read_bytes())))
    assert run("fit", "-", "--json").json["coef"] == run("fit", plate, "--json").json["coef"]


def test_ascii(run, data):
    for words in ["fit"], ["steps"], ["sweep", "--over", "degree"], ["fit", "--help"]:
        assert run(*words, data / "huber_train.csv", "--ascii").out.isascii()


def test_typed_readings_may_be_negative_or_have_exponents(run, plate):
    record = run("fit", plate, *P1, "--json", "--invert", "-1e-2", "-.5", "1E0").json
    assert [each["y"] for each in record["inverted"]] == [-0.01, -0.5, 1]
    assert [each["line"] for each in record["unknowns"]] == [12, 13]


def test_without_readings_the_blank_rows_are_read_back(run, plate):
    found = run("fit", plate, *P1, "--json", "--invert").json["inverted"]
    assert [each["low"] < x < each["high"] for each, x in zip(found, (40, 80), strict=True)] == [True, True]


def test_a_failed_group_stops_no_other(run, plate):
    result = run("fit", plate, "--by", "plate", "--json", "--invert", 1)
    assert result.code == 1 and all(each.keys() >= KEYS for each in result.json)
    first, second, third = result.json
    assert [first["group"], second["group"], third["group"]] == ["P1", "P2", "P3"]
    assert first["coef"] == run("fit", plate, *P1, "--json").json["coef"]
    assert [row["line"] for row in second["dropped"]] == [24, 25, 26]
    assert third["coef"] is None and "too few rows" in third["error"]
    table = run("fit", plate, "--by", "plate", "--invert").out
    assert (
        table.index("\nP3")
        < table.index("\nP1")
        < table.index("\nP2")
        < table.index("A12", table.index("\nP2"))
    )


def test_the_centred_polynomial_reproduces_a_cubic_in_timestamps(run, tmp_path):
    t = np.linspace(-1, 1, 30)
    x, y = 1.7e12 + 1e6 * t, t**3 - t + 1e-3 * np.sin(40 * t)
    np.savetxt("stamps.csv", np.c_[x, y], delimiter=",", header="x,y", comments="")
    centred = run("fit", "stamps.csv", "--degree", 3, "--json").json["centred"]
    fitted = np.polyval([*centred["coef"][::-1], centred["intercept"]], (x - centred["x0"]) / centred["h"])
    assert np.abs(fitted - y).max() < 3e-3


def test_a_fit_that_did_not_converge_is_not_an_answer(run, data, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "MAX_ITERATIONS", 2)
    words = ["fit", data / "huber_train.csv"]
    result = run(*words, "--json", "--invert", 1)
    assert (result.code, result.json["status"], result.json["coef"]) == (1, "not_converged", None)
    assert "y =" not in run(*words).out
    assert run(*words, "-o", "fit.md").code == 1 and not (tmp_path / "fit.md").exists()
    assert run("steps", words[1]).code == 1


def test_files_are_replaced_only_by_force_and_the_data_never(run, plate, tmp_path):
    before = plate.read_bytes()
    assert run("fit", plate, "-o", "fit.json").code == 0
    assert json.loads((tmp_path / "fit.json").read_text()).keys() >= KEYS
    refused = run("fit", plate, "-o", "new.md", "-o", "fit.json")
    assert refused.code == 2 and "--force" in refused.err and not (tmp_path / "new.md").exists()
    assert run("fit", plate, "-o", "fit.json", "--force").code == 0
    for flag in "-o", "--save":
        assert run("fit", plate, flag, "./plate.csv", "--force").code == 2
    assert plate.read_bytes() == before


def test_exports_of_all_groups(run, plate):
    words = ["fit", plate, "--by", "plate", "--export"]
    assert len(run(*words, "csv").out.splitlines()) == 21
    assert "## plate P2" in run(*words, "report").out
    assert len(run(*words, "json").json) == 3
    assert "--group" in run(*words, "r").err


def test_a_workspace_follows_its_rows_and_yields_to_flags(run, plate):
    saved = run("fit", plate, *P1, "--loss", "l2", "--exclude", "7:bad", "--save", "work.json", "--json").json
    assert run("fit", "--workspace", "work.json", "--json").json == saved
    plate.write_text("# a new first line\n" + plate.read_text())
    result = run("fit", "--workspace", "work.json", "--json", "--loss", "l1")
    assert result.json["excluded"] == [{"line": 8, "reason": "bad"}] and "line 7 is now 8" in result.err
    assert result.json["options"]["loss"] == "l1"


def test_a_saved_workspace_keeps_its_columns_unless_a_flag_takes_one(run, plate):
    run("fit", plate, "--save", "work.json")
    header, *rows = plate.read_text().splitlines()
    plate.write_text("\n".join([f"{header};temp", *(f"{row};2{i % 3}" for i, row in enumerate(rows)), ""]))
    for flags, y, x in (
        ([], "od", ["conc"]),
        (["-x", "od", "-y", "conc"], "conc", ["od"]),
        (["-y", "conc"], "conc", ["od", "temp"]),
    ):
        columns = run("fit", "--workspace", "work.json", "--json", *flags).json["columns"]
        assert (columns["y"], columns["x"]) == (y, x)
