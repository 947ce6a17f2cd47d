"""Exported commands and code are run, and have to give our coefficients."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from engine.errors import InputError
from engine.losses import LOSSES, Tukey
from tuiapp.cli import main
from tuiapp.reports.codegen import exported
from tuiapp.reports.exports import BY_NAME

NASTY = "-a\"b' `c` $(d) \\ | coding: é"

#: Flags, and the tools that can repeat them: scikit-learn, statsmodels, R, and R with glmnet.
MODELS = {
    "--loss l2": "ksr",
    "--loss l2 --degree 3": "ksr",
    "--loss l2 --no-intercept": "ksr",
    "--loss l2 --lam 0.3": "kr",
    "--loss l2 --lam 0.3 --no-standardize --degree 2": "kr",
    "--loss l2 --lam 0.3 --no-intercept": "kr",
    "--loss l2 --penalty lasso --lam 0.4 --degree 2": "kg",
    "--loss l2 --penalty elasticnet --lam 0.4 --l1-ratio 0.3": "kg",
    "--loss l2 --penalty elasticnet --lam 0.4 --no-intercept": "kg",
    "--loss l1": "kr",
    "--loss quantile --tau 0.8 --degree 2": "kr",
    "--loss quantile --tau 0.3 --penalty lasso --lam 0.1": "k",
    "--loss huber": "sr",
    "--loss huber --delta 0.4 --no-intercept": "sr",
    "--loss huber --degree cv": "sr",
    "--loss huber --lam 0.1": "",
    "--loss tukey --degree 2": "sr",
    "--loss tukey --delta 2": "sr",
    "--loss hampel": "sr",
    "--loss hampel --delta 0.7": "sr",
    "--loss mm": "sr",
    "--loss logistic -y kind": "ksr",
    "--loss logistic -y kind --lam 0.02": "kg",
    "--loss logistic -y kind --penalty elasticnet --lam 0.02": "kg",
    "--loss hinge -y kind --lam 0.05": "k",
}
MESS = ["--weights", "w", "--exclude", "5:" + NASTY, "--move", "9:1,2,7", "--add", "-2,3,1"]


def columns():
    rng = np.random.default_rng(3)
    a, b, w = rng.uniform(1, 5, 60), rng.normal(3, 2, 60), rng.uniform(0.5, 4, 60)
    y = 1 + 2 * a - b + 0.5 * rng.normal(size=60) + 9 * (np.arange(60) % 11 == 0)
    w[20] = 0
    kind = np.where(a - b + 2 * rng.normal(size=60) > 0, "yes", "no")
    return {NASTY: a, "b": [*b[:30], "NA", *b[31:]], "y": y, "w": w, "kind": kind}


@pytest.fixture
def model(analysed):
    def model(flags, messy):
        y, mess = ([], MESS[:4]) if "-y kind" in flags else (["-y", "y"], MESS)
        return analysed(columns(), *y, f"-x={NASTY}", "-x", "b", *flags.split(), *(mess if messy else []))

    return model


def assert_same(found, analysis, tolerance=1e-7):
    assert found == pytest.approx(
        analysis.fit.function.raw, rel=tolerance, abs=tolerance * abs(analysis.fit.coef).max()
    )


def run_python(kind, analysis):
    names = {}
    exec(compile(BY_NAME[kind].render(analysis), kind, "exec"), names)
    return [names["intercept"], *names["coef"]]


def rscript(scripts):
    """What they print. All run in one process, since R is slow to start."""
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    Path("all.R").write_bytes(b"".join(b"local({\n" + script + b"})\n" for script in scripts))
    done = subprocess.run(["Rscript", "all.R"], capture_output=True, text=True)
    if "there is no package called" in done.stderr:
        pytest.skip(done.stderr)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def run_r(analyses):
    results = rscript([BY_NAME["r"].render(each) for each in analyses]).split("intercept:")[1:]
    return [
        [float(word) for word in " ".join(each.splitlines()[:2]).split() if word != "coef:"]
        for each in results
    ]


@pytest.mark.parametrize("messy", [False, True])
@pytest.mark.parametrize("flags", MODELS)
def test_python(model, flags, messy):
    analysis = model(flags, messy)
    assert_same(run_python("python", analysis), analysis, 1e-11)
    for kind, letter in ("sklearn", "k"), ("statsmodels", "s"):
        if letter in MODELS[flags]:
            assert_same(run_python(kind, analysis), analysis, 1e-5 if "hinge" in flags else 1e-7)
        else:
            with pytest.raises(InputError):
                BY_NAME[kind].render(analysis)


@pytest.mark.parametrize("letter", "rg")
def test_r(model, letter):
    chosen = [model(flags, messy) for flags in MODELS if letter in MODELS[flags] for messy in (False, True)]
    for found, analysis in zip(run_r(chosen), chosen, strict=True):
        assert_same(found, analysis)


def test_large_data_is_read_from_the_exported_points(model, monkeypatch):
    monkeypatch.setattr(exported, "MOST_INLINE", 10)
    analysis = model("--loss huber", True)
    Path(exported.POINTS_FILE).write_bytes(BY_NAME["csv"].render(analysis))
    for found in run_python("python", analysis), run_python("statsmodels", analysis), *run_r([analysis]):
        assert_same(found, analysis)


@pytest.mark.parametrize(("flags", "kind"), [("--loss l1", "sklearn"), ("--degree 2", "statsmodels")])
def test_timestamps_and_tiny_units(analysed, flags, kind):
    t = np.linspace(0, 1, 41)
    analysis = analysed(
        {"x": 1.7e12 + 1e7 * t, "y": 1e-9 * (t + t * t + 0.1 * np.sin(99 * t))}, *flags.split()
    )
    assert run_python(kind, analysis) == pytest.approx(analysis.fit.function.raw, rel=1e-6, abs=0)


@pytest.mark.parametrize(
    "flags", ["--loss mm", "--loss l2 --penalty lasso --lam 0", "--delta cv --no-intercept"]
)
def test_the_command_survives_a_shell(model, flags, capsys):
    analysis = model(flags, True)
    assert_repeated(analysis, capsys)


@pytest.mark.parametrize(
    "flags",
    [
        "--model 4pl --fix bottom=-0.01 --guess hill=1 --bounds top=0: --intervals classical --accept 20,25",
        "--model a*dose/(k+dose) --weights auto --set-role 8:qc --set-role 9:unknown --log x",
    ],
)
def test_the_command_repeats_a_curve_and_a_run(analysed, flags, capsys):
    assert_repeated(curve(analysed, flags), capsys)


def assert_repeated(analysis, capsys):
    script = b"reweigh() { printf '%s\\0' \"$@\"; }\n" + BY_NAME["command"].render(analysis)
    words = subprocess.run(["sh"], input=script, capture_output=True, check=True).stdout.decode().split("\0")
    main([*words[:-1], "--export", "json"])
    assert json.loads(capsys.readouterr().out) == json.loads(BY_NAME["json"].render(analysis))


@pytest.mark.parametrize("kind", ["sklearn", "statsmodels", "r"])
def test_a_loss_with_another_rho_is_not_exported_as_its_parent(model, kind):
    class Wider(Tukey):
        name = "wider"

        def rho(self, r, delta):
            return super().rho(r, 2 * delta)

        def weight(self, r, delta):
            return super().weight(r, 2 * delta)

        def psi_prime(self, r, delta):
            return super().psi_prime(r, 2 * delta)

    try:
        with pytest.raises(InputError) as refusal:
            BY_NAME[kind].render(model("--loss wider", False))
    finally:
        del LOSSES["wider"]
    assert refusal.value.kind == "no_equivalent"


DOSES = np.repeat([0, 0.3, 1, 3, 10, 30, 100, 300], 3)
#: The flags of curves that scipy and R can repeat.
CURVES = [
    *(f"--model {name} --loss l2" for name in ("4pl", "5pl", "decay", "michaelis")),
    *(f"--model 4pl --loss {loss}" for loss in ("huber", "tukey", "hampel", "mm")),
    "--model 4pl --fix bottom=-0.01 --weights w --exclude 9",
    "--model 4pl --bounds top=:1.9,hill=0: --loss l2",
    "--model sigmoid --fix bottom=-1",
    "--model michaelis --weights 1/y",
    "--model lambda+`if`*(1-exp(-np*dose)) --loss tukey",
]


def curve(analysed, flags):
    rng = np.random.default_rng(5)
    y = 0.1 + 2 * DOSES / (8 + DOSES) + 0.03 * rng.normal(size=24) + 0.5 * (np.arange(24) == 13)
    columns = {"dose": DOSES + ("1/y" in flags), "od": y, "w": rng.uniform(0.5, 2, 24)}
    return analysed(columns, "-y", "od", "-x", "dose", *flags.split())


def displaced(kind, analysis):
    """The script, with its start moved off Reweigh's answer so that it has to find that again."""
    code = BY_NAME[kind].render(analysis).decode()
    moved, count = re.subn(r"^theta (=|<-) (?=np.array|c\()", r"\g<0>0.98 * ", code, flags=re.MULTILINE)
    assert count == 1
    return moved


@pytest.mark.parametrize("flags", CURVES)
def test_curves_in_python(analysed, flags):
    analysis = curve(analysed, flags)
    expected, names = {name: each.value for name, each in analysis.fit.params.items()}, {}
    exec(displaced("scipy", analysis), names)
    assert names["params"] == pytest.approx(expected, rel=1e-6)
    exec(BY_NAME["python"].render(analysis), names)
    assert names["coef"] == pytest.approx(analysis.fit.coef, rel=1e-9)


def test_curves_in_r(analysed):
    analyses = [curve(analysed, flags) for flags in CURVES]
    lines = iter(rscript([displaced("r", each).encode() for each in analyses]).splitlines())
    for analysis in analyses:
        found = [float(next(lines).split(": ")[1]) for _ in analysis.fit.params]
        assert found == pytest.approx([each.value for each in analysis.fit.params.values()], rel=1e-4)


@pytest.mark.parametrize(
    ("flags", "kind"),
    [
        ("--model 4pl --loss l1", "scipy"),
        ("--model 4pl --loss quantile", "r"),
        ("--model 4pl", "sklearn"),
        ("--model 4pl", "statsmodels"),
        ("", "scipy"),
        ("--model sigmoid --loss l2", "scipy"),
    ],
)
def test_what_a_tool_cannot_repeat_is_refused(analysed, flags, kind):
    with pytest.raises(InputError) as refusal:
        BY_NAME[kind].render(curve(analysed, flags))
    assert refusal.value.kind == "no_equivalent"


@pytest.mark.parametrize("rule", ["1/y2", "auto"])
def test_a_weight_rule_is_exported_as_the_weights_that_it_settled_on(analysed, rule):
    x = DOSES + 1
    analysis = analysed({"x": x, "y": 2 * x * (1 + 0.05 * np.sin(np.arange(24) ** 2))}, "--weights", rule)
    assert analysis.fit.weighted
    for kind in ("python", "statsmodels"):
        assert_same(run_python(kind, analysis), analysis)
