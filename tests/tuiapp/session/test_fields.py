from pathlib import Path

import pytest

from engine.errors import InputError
from engine.losses import LOSS_OPTIONS, LOSSES, Huber
from engine.options import Option
from engine.spec import OPTIONS
from tests.tuiapp.session.headless import opened
from tuiapp.session.fields import LOSS, MODEL, WEIGHTS, all_fields, fields_of
from tuiapp.workspace.settings import option_names


def field(name):
    (found,) = [each for each in all_fields() if each.name == name]
    return found


def listed(user):
    return [each.name for each in fields_of(user.settle())]


@pytest.fixture
def run_file(line):
    rows = [f"P{p},standard,S{x},{x},{p * x + 0.01 * (x % 3)},1" for p in (1, 2) for x in range(1, 8)]
    rows += ["P1,QC,Q,3,3.1,1", "P1,unknown,U,,4.2,50"]
    Path("run.csv").write_text("\n".join(["plate,type,name,conc,area,factor", *rows, ""]))
    return "run.csv", "-y", "area", "-x", "conc"


def test_every_option_but_the_columns_and_the_axes_is_a_setting_with_words():
    fields = {each.name: each for each in all_fields()}
    assert set(option_names()) - fields.keys() == {"y", "more_y", "x", "by", "log_axes"}
    assert all(each.words and each.help for each in fields.values())


@pytest.mark.parametrize(
    ("word", "name"), [("1/x", "weights"), ("origin", "intercept"), ("confidence", "intervals")]
)
def test_the_words_that_people_use(word, name):
    assert [each.name for each in all_fields() if word in " ".join(each.words)] == [name]


def test_a_plain_file_lists_only_what_applies(user):
    assert listed(user) == [
        "delta",
        "lam",
        "weights",
        "model",
        "degree",
        "penalty",
        "intervals",
        "intercept",
        "start",
    ]
    MODEL.set(user.session, "power")
    assert listed(user) == ["delta", "weights", "model", "fix", "guess", "bounds", "intervals", "start"]


def test_a_run_and_its_groups_bring_their_settings(run_file):
    assert {"accept", "role", "sample", "dilution", "share"} <= set(
        listed(opened(*run_file, "--by", "plate"))
    )


@pytest.mark.parametrize(
    ("name", "text", "model"),
    [
        ("intervals", "classical", "linear"),
        ("weights", "auto", "linear"),
        ("weights", "1/y2", "linear"),
        ("weights", "1/x", "linear"),
        ("weights", "factor", "linear"),
        ("model", "A*conc + b", "linear"),
        ("guess", "a=1", "power"),
        ("fix", "b=1", "power"),
        ("bounds", "a=0:,b=-1:2", "power"),
        ("share", "b", "power"),
        ("accept", "10,25", "linear"),
        ("role", "none", "linear"),
        ("sample", "name", "linear"),
        ("dilution", "factor", "linear"),
        ("header_line", "1", "linear"),
        ("encoding", "cp1251", "linear"),
        ("decimal", "point", "linear"),
    ],
)
def test_a_typed_setting_is_its_flag_and_is_saved(run_file, name, text, model):
    words = *run_file, "--by", "plate", "--model", model
    user = opened(*words)
    field(name).set(user.session, text)
    flagged = opened(*words, f"--{name.replace('_', '-')}", text)
    assert user.session.workspace == flagged.session.workspace and user.fit.coef == pytest.approx(
        flagged.fit.coef
    )
    assert name in listed(user)
    user.session.save("work.json")
    assert field(name).text(opened("--workspace", "work.json").session) == text
    field(name).set(user.session, "")
    assert field(name).value(user.session) in (None, (), OPTIONS.get(name) and OPTIONS[name].default)


def test_one_weighting_replaces_another(user):
    seen = []
    for _ in range(6):
        WEIGHTS.nudge(user.session, 1)
        seen.append((user.session.workspace.choice.weights, user.session.workspace.spec.weights))
    assert seen == [
        ("1/x", None),
        ("1/x2", None),
        (None, "auto"),
        (None, "1/y"),
        (None, "1/y2"),
        (None, None),
    ]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("delta", "sq", "δ must be a positive number"),
        ("accept", "150", "percentages"),
        ("accept", "lots", "15,20"),
        ("header_line", "two", "header must be a whole number"),
        ("model", "a*(x", "at character"),
        ("share", "x", "no groups"),
    ],
)
def test_a_bad_value_changes_nothing(user, name, text, cause):
    before = user.session.history
    with pytest.raises(InputError, match=cause):
        field(name).set(user.session, text)
    assert user.session.history is before


def test_the_refused_setting_is_known_and_the_last_good_fit_stays(user):
    good = user.fit
    field("degree").set(user.session, 15)
    assert user.settle().refused_field == "degree" and user.session.shown is good
    user.session.undo()
    MODEL.set(user.session, "power")
    field("fix").set(user.session, "zzz=1")
    field("intervals").set(user.session, "classical")
    assert user.settle().refused_field == "fix"


def test_the_losses_go_round_whatever_the_other_settings(user):
    for name, value in ("weights", "auto"), ("start", "robust"), ("model", "power"):
        field(name).set(user.session, value)
        for _ in LOSS.choices(user.session):
            LOSS.nudge(user.session, 1)
        assert user.session.workspace.spec.loss == "huber"


@pytest.fixture
def gentle():
    class Gentle(Huber):
        name, summary = "gentle", "a loss for this test"
        options = (Option("softness", 2.0, "how soft it is", limits=(0.1, 50), symbol="σ"),)

        def __init__(self, softness=2.0):
            self.softness = softness

    yield
    del LOSSES["gentle"], LOSS_OPTIONS["softness"]


def test_a_new_loss_brings_its_own_parameter_to_flags_settings_and_saves(line, gentle):
    assert "softness" not in listed(opened("a.csv"))
    user = opened("a.csv", "--loss", "gentle", "--softness", "3")
    assert listed(user)[0] == "softness" and "gentle" in LOSS.choices(user.session)
    field("softness").nudge(user.session, 1)
    assert (field("softness").label, user.fit.loss.softness) == ("σ", 5)
    assert opened("a.csv").session.announcing.title.startswith("y ~ x, gentle, σ 5 (")


def test_the_dilution_setting_shows_the_column_that_was_found_and_can_be_turned_off(run_file):
    Path("run.csv").write_text(Path("run.csv").read_text().replace("factor", "Dil."))
    user, dilution = opened(*run_file), field("dilution")
    assert dilution.text(user.settle()) == "Dil."
    dilution.nudge(user.session, 1)
    assert dilution.text(user.settle()) == "none" and user.session.run.sample.unknowns[0].dilution == 1
    dilution.nudge(user.session, 1)
    assert dilution.text(user.settle()) == "Dil." and user.session.run.sample.unknowns[0].dilution == 50
