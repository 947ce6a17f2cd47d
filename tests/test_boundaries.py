"""Who may import whom."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import engine

ROOT = Path(__file__).resolve().parents[1]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("engine", "tuiapp")
    for path in (ROOT / package).rglob("*.py")
}
#: Each part may import only those before it.
LAYERS = ["tables", "workspace", "reports", "drawing", "plots", "session", "views", "lessons", "widgets"]
LAYERS += ["screens", "commands", "app", "launch", "cli"]
ENGINE_LAYERS = [
    "errors",
    "caching",
    "blas",
    "progress",
    "digits",
    "options",
    "losses",
    "spec",
    "arrays",
    "penalties",
]
ENGINE_LAYERS += ["solvers", "models", "irls", "results", "selection", "fitting"]
ENGINE_LAYERS += ["selection.sharing", "selection.contrasts", "selection.groups", "analysis", "estimator"]


def imports(node):
    """What a module imports when it runs, at its top or later."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import):
            yield from (alias.name for alias in child.names)
        elif isinstance(child, ast.ImportFrom):
            for alias in child.names:
                yield name if (name := f"{child.module}.{alias.name}") in MODULES else child.module
        elif not (isinstance(child, ast.If) and getattr(child.test, "id", "") == "TYPE_CHECKING"):
            yield from imports(child)


GRAPH = {name: set(imports(ast.parse(path.read_text("utf-8")))) for name, path in MODULES.items()}


@pytest.mark.parametrize(
    ("library", "allowed"),
    [
        ("tuiapp", ("tuiapp",)),
        ("textual", ("tuiapp.app", "tuiapp.widgets", "tuiapp.screens", "tuiapp.commands")),
        ("sklearn", ("engine.estimator",)),
    ],
)
def test_who_imports(library, allowed):
    users = {name for name, used in GRAPH.items() if any(each.split(".")[0] == library for each in used)}
    assert users and not {name for name in users if not name.startswith(allowed)}


@pytest.mark.parametrize(("package", "layers"), [("engine", ENGINE_LAYERS), ("tuiapp", LAYERS)])
def test_data_goes_one_way(package, layers):
    def layer(name):
        places = [i for i, part in enumerate(layers) if f"{name}.".startswith(f"{package}.{part}.")]
        return max(places, default=None)

    pairs = [(name, used) for name in GRAPH for used in GRAPH[name] if None not in (layer(name), layer(used))]
    assert not [(name, used) for name, used in pairs if layer(used) > layer(name)]


def test_the_application_uses_only_the_engines_public_names():
    inner = {"problem", "basis", "observations", "noise_estimate"}
    for name, path in MODULES.items():
        if name.startswith("tuiapp"):
            assert not [used for used in GRAPH[name] if used.startswith("engine.")], name
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.Attribute):
                    assert node.attr not in inner, name
                    assert node.attr != "design" or ast.unparse(node.value) == "job", name
    assert all(hasattr(engine, name) for name in engine.__all__)


def test_there_are_no_cycles():
    assert set(TopologicalSorter(GRAPH).static_order()) >= set(MODULES)


def test_a_new_loss_with_a_parameter_of_its_own_is_one_class():
    program = """
import numpy as np, engine.losses
from engine.options import Option

class Student(engine.losses.Loss):
    name, summary, formula, tuning, convex = "student", "fades slowly", "νδ² log(1 + r²/νδ²)", 1.2, False
    options = (Option("nu", 4.0, "the degrees of freedom", limits=(0.5, 100), symbol="ν"),)
    def rho(self, r, delta): return self.nu * delta**2 * np.log1p(r * r / (self.nu * delta**2))
    def weight(self, r, delta): return 1 / (1 + r * r / (self.nu * delta**2))

from docs.tables import losses
from engine.analysis.comparison import compare_losses
from engine.arrays import Data
from tuiapp.cli import main

x, y = np.loadtxt("tuiapp/lessons/data/huber_train.csv", delimiter=",", skiprows=1).T
fit = engine.fit(x, y, loss="student", nu=2)
assert np.allclose(fit.weights, 1 / (1 + fit.residuals**2 / (2 * fit.delta**2)))
assert np.allclose([fit.weights @ fit.residuals, fit.weights @ (x * fit.residuals)], 0, atol=1e-8)
assert fit.spec != fit.spec.replace(nu=3) and fit.spec.changed() == {"loss": "student", "nu": 2}
assert compare_losses(engine.fit(x, y), Data.of(x, y))["student"].loss.nu == 4
assert "fades slowly" in losses()
main(["fit", "--help"])
main(["fit", "tuiapp/lessons/data/huber_train.csv", "--loss", "student", "--nu", "2"])
print(f"expected y = {fit.coef[0]:.3f}")
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    usage, report = done.stdout.split("huber_train.csv", 1)
    report, equation = report.split("expected ")
    assert "student" in usage and "--nu" in usage and "ν 2" in report and equation.strip() in report
