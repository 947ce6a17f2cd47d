"""Points, pins, groups and remedies."""

from pathlib import Path

import numpy as np
import pytest

from engine.errors import InputError
from tests.tuiapp.session.headless import opened
from tuiapp.session.fields import WEIGHTS, resample
from tuiapp.tables.options import Choice

REPLICATES = "wide.csv", "-x", "conc", "-y", "r1", "-y", "r2", "-y", "r3"


@pytest.fixture
def wide(line):
    rows = [f"{x},{2 * x + 0.1},{2 * x - 0.05 * (x % 3)},{2 * x + 0.02 * x}" for x in range(1, 7)]
    Path("wide.csv").write_text("\n".join(["conc,r1,r2,r3", *rows, ""]))


@pytest.fixture
def qpcr(line):
    rows = [
        f"{10**k},{38 - 3.3 * k + 0.04 * ((3 * k + j) * 7 % 5 - 2):.2f}"
        for k in range(1, 8)
        for j in range(3)
    ]
    Path("qpcr.csv").write_text("\n".join(["copies per µl,Cq", *rows, ""]))
    return "qpcr.csv"


def left_out(user):
    sample = user.settle().run.sample
    return [(sample.line(i), sample.part(i)) for i in np.flatnonzero(~sample.included)]


def test_one_replicate_of_a_line_is_excluded_alone_and_stays_so_among_other_columns(wide):
    user = opened(*REPLICATES)
    user.session.exclude(user.session.point(4), "bubble")
    assert left_out(user) == [(3, "r2")] == left_out(opened(*REPLICATES, "--exclude", "3@R2"))
    for y, expected in ("r1", []), ("r2", [(3, "")]):
        user.session.choose_columns(Choice(y, ("conc",)))
        assert left_out(user) == expected


def test_restoring_one_replicate_leaves_the_rest_of_its_line_excluded(wide):
    user = opened(*REPLICATES, "--exclude", "3:spilt")
    user.session.toggle_exclusion(user.session.point(4))
    assert left_out(user) == [(3, "r1"), (3, "r3")] and user.session.run.sample.reason(5) == "spilt"


def test_keys_typed_ahead_of_the_fit_build_on_each_other(user):
    session, point = user.session, user.point("a4")
    for _ in range(3):
        x, y = session.position(point)
        session.move(point, x, y - 1)
    session.add((20.0,), 40.0)
    session.add((21.0,), 42.0)
    session.toggle_exclusion(point)
    session.toggle_exclusion(point)
    sample = user.settle().run.sample
    assert sample.whole and sample.y[[3, 12, 13]] == pytest.approx([14.3, 40, 42]) and session.cursor == 13
    session.exclude(session.point(12))
    assert user.settle().run.sample.y[12:].tolist() == [42]


def test_a_what_if_is_in_the_columns_own_units(qpcr):
    user = opened(qpcr, "-y", "Cq", "-x", "log10(`copies per µl`)", "--add", "1e9,8.3")
    assert (user.session.run.sample.X[-1, 0], user.session.position(user.session.point(21))) == (
        9,
        ((1e9,), 8.3),
    )
    with pytest.raises(InputError, match="no value"):
        user.session.move(user.session.point(0), (-1.0,), 30.0)


def test_a_row_is_given_a_role_and_back(user):
    user.session.set_role(user.point("a4"), "qc")
    (qc,) = user.settle().run.sample.qcs
    assert (qc.line, user.fit.n) == (5, 11)
    user.session.exclude(user.session.row_point(qc.row), "bubble")
    assert user.settle().run.sample.qcs == () and user.session.run.sample.set_aside == ((qc, "bubble"),)
    user.session.set_role(user.session.row_point(qc.row), None)
    assert user.excluded == {"a4": "bubble"}


def test_a_pin_stays_the_fit_of_its_own_group_and_columns(plates):
    user = opened(plates, "--by", "plate")
    user.exclude("P1 A5")
    first = user.fit.coef
    assert user.session.toggle_pin()
    user.session.step_group(1)
    user.settle()
    later = opened(plates, "--by", "plate")
    later.session.resume(later.session.announcing)
    for each in user, later:
        (pin,) = each.settle().run.pinned
        assert pin.fit.coef == first != each.fit.coef
        assert (pin.name, pin.drawable) == ("huber, plate P1, 1 excluded", True)
    user.session.choose_columns(Choice("conc", ("od",)))
    (pin,) = user.settle().run.pinned
    assert (pin.fit.coef, pin.drawable) == (first, False) and "od ~ conc" in pin.name
    user.session.return_to_pin(0)
    assert user.fit.coef == first and not user.session.toggle_pin()


def test_a_pin_typed_ahead_is_of_the_settings_as_they_stand(user):
    user.session.set("change of loss", loss="l2")
    user.session.toggle_pin()
    user.session.set("change of loss", loss="l1")
    assert user.settle().run.pinned[0].fit.coef == opened("a.csv", "--loss", "l2").fit.coef


def test_a_pin_stays_the_fit_of_its_own_simulated_sample(user):
    user.session.simulate()
    first = user.fit.coef
    user.session.toggle_pin()
    resample(user.session, "a new sample", seed=1)
    (pin,) = user.settle().run.pinned
    assert pin.fit.coef == first != user.fit.coef and pin.name == "huber, another sample"


def groups(user):
    *_, results = user.settle().group_study().work(lambda _: None)
    return {each.name: each.analysis and each.analysis.fit for each in results}


def test_one_exclusion_refits_one_group(plates):
    user = opened(plates, "--by", "plate")
    before = groups(user)
    user.exclude("P1 A5")
    after = groups(user)
    assert list(after) == list(before) and [name for name in before if after[name] is not before[name]] == [
        "P1"
    ]
    assert after["P1"].coef == pytest.approx(user.fit.coef)
    user.session.undo()
    assert groups(user)["P1"].coef == pytest.approx(before["P1"].coef)


def test_with_a_shared_parameter_the_group_on_show_is_part_of_the_joint_fit(plates):
    user = opened(plates, "--by", "plate", "--share", "conc")
    slope = user.fit.coef[0]
    assert user.session.steps[-1].coef[0] == pytest.approx(slope)
    user.session.step_group(1)
    assert user.fit.coef[0] == pytest.approx(slope) == groups(user)["P1"].coef[0]
    user.exclude("P2 A7")
    assert groups(user)["P1"].coef[0] == pytest.approx(user.fit.coef[0]) != slope


def test_a_remedy_can_add_a_slope_for_each_level(line):
    slopes = {"north": 1, "south": 3, "west": 6}
    rows = [(t, site, 1000 * slopes[site] / t + t % 7 / 50) for site in slopes for t in range(280, 330, 4)]
    line.write_text("T (K),site,rate\n" + "".join(f"{t},{site},{y}\n" for t, site, y in rows))
    user = opened(line, "-y", "rate", "-x", "1/`T (K)`", "-x", "site")
    assert user.session.remedy == "add (1/`T (K)`)*site"
    user.session.mend()
    assert user.fit.coef[[0, 3, 4]] == pytest.approx([1000, 2000, 5000], rel=0.15)
    assert user.session.remedy is None


def test_a_remedy_can_change_a_column_and_keeps_the_work(qpcr):
    user = opened(qpcr, "--exclude", "4:bubble", "--add", "1e8,11.6")
    assert user.session.remedy == "use log10(`copies per µl`)"
    user.session.mend()
    assert user.fit.coef[0] == pytest.approx(-3.3, abs=0.02) and user.fit.n == 21
    assert user.session.remedy is None


@pytest.mark.parametrize(("weights", "kept"), [("1/x", None), ("r3", "r3")])
def test_weights_from_the_noise_replace_a_rule_and_keep_a_column(wide, weights, kept):
    session = opened("wide.csv", "-x", "conc", "-y", "r1", "--weights", weights).session
    session.apply_remedy({"weights": "auto"})
    flagged = opened("wide.csv", "-x", "conc", "-y", "r1", "--weights", weights, "--weights", "auto").session
    assert (session.workspace.choice.weights, session.workspace.spec.weights) == (kept, "auto")
    WEIGHTS.set(session, WEIGHTS.text(session))
    assert session.workspace == flagged.workspace


def test_rows_whose_weights_cannot_be_used_are_mended_by_excluding_them(line):
    line.write_text(line.read_text() + "minus,-1,-2\n")
    user = opened("a.csv", "--weights", "1/x")
    assert user.session.refusal.kind == "bad-weights"
    user.session.mend()
    assert user.excluded == {"minus": "its weight is not defined"} and user.fit.n == 12


def test_the_log_axes_are_saved_and_cost_no_fit(user):
    fit = user.fit
    user.session.set_log_axes((True, False))
    assert user.fit is fit and user.session.answer().workspace.log_axes == (True, False)
    assert opened("a.csv").session.announcing.workspace.log_axes == (True, False)


def test_a_refusal_has_its_remedy_too(user):
    user.session.set("change of loss", loss="logistic")
    assert user.settle().refusal.kind == "continuous_y" and user.session.remedy == "use 4pl"
    user.session.mend()
    assert (user.session.workspace.spec.model, user.session.workspace.spec.loss) == ("4pl", "huber")


@pytest.fixture
def plate(line):
    """Two rows of standards in a plate: the readings, and in another file what is in each well."""

    def grid(title, cell):
        rows = [
            "\t".join([row, *(cell(i, j) if i < 2 and j < 6 else "" for j in range(12))])
            for i, row in enumerate("ABCDEFGH")
        ]
        return "\n".join([title, "\t".join(["", *map(str, range(1, 13))]), *rows, ""])

    Path("plate.txt").write_text(grid("od", lambda i, j: f"{0.1 * j + 0.003 * ((i + j) % 3):.3f}"))
    Path("map.txt").write_text(grid("conc", lambda i, j: str(10 * j)))
    return "plate.txt", "--layout", "map.txt", "-y", "od", "-x", "conc"


def test_a_well_is_excluded_alone_by_cursor_or_by_flag(plate):
    user = opened(*plate)
    user.exclude("B3")
    assert left_out(user) == [(4, "B3")]
    for name in "B3", "b03", "4@B3":
        assert left_out(opened(*plate, "--exclude", name)) == [(4, "B3")]
    assert len(left_out(opened(*plate, "--exclude", "4"))) == 6
    assert "holds 6 points: name one, as 4@B1" in str(opened(*plate, "--move", "4:1,1").session.refusal)


def test_a_wells_mark_follows_it_and_the_layout_is_watched(plate):
    user = opened(*plate, "--watch", "--exclude", "B3", "--set-role", "A2:qc")
    slope = user.fit.coef[0]
    Path("plate.txt").write_text("Run 7\n\n" + Path("plate.txt").read_text())
    user.poll()
    assert left_out(user) == [(6, "B3")] and [each.part for each in user.session.run.sample.qcs] == ["A2"]
    Path("map.txt").write_text(Path("map.txt").read_text().replace("50", "500"))
    user.poll()
    assert user.fit.coef[0] != slope and left_out(user) == [(6, "B3")]


def test_each_table_of_a_file_keeps_its_own_marks(line):
    tables = [
        f"Read {k}\nt,a,b\n" + "".join(f"{t},{k * t + t % 2},{t * t}\n" for t in range(1, 7)) for k in (1, 2)
    ]
    Path("reads.csv").write_text("\n".join([*tables, "Results\np,q\n1,2\n2,4.1\n3,5.9\n4,8\n"]))
    user = opened("reads.csv", "-x", "t", "-y", "a", "--table", "1", "--exclude", "4")
    for table, y, excluded in ("2", "a", []), ("1", "a", [(4, "")]), ("3", "q", []):
        user.session.set_read_option("table", table)
        assert (left_out(user), user.session.run.workspace.choice.y) == (excluded, y)
