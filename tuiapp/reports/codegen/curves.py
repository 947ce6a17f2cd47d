"""scipy and R that repeat the fit of a curve. Each script leaves `params`, by name."""

import keyword
import re
from collections.abc import Callable
from dataclasses import dataclass

from engine import CURVES, Expression, InputError, lazy, parse
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.codegen import python, r
from tuiapp.reports.codegen.exported import CORNERS, Exported, literals

#: Words that R or the scripts need for themselves, besides Python's keywords.
_RESERVED = {"np", "function", "repeat", "next", "TRUE", "FALSE", "NULL", "Inf", "NaN", "NA"}
_START = "# A curve can have several optima, so this starts at Reweigh's answer."
#: ψ(r)/r as numpy, of u = |r|/δ, for the losses that least_squares does not have.
_WEIGHTS = {
    "tukey": "(1 - u.clip(0, 1) ** 2) ** 2",
    "hampel": "(2 - u.clip(2, 4) / 2) / u.clip(1, None)",
}


@dataclass(frozen=True, eq=False)
class ExportedCurve(Exported):
    @lazy
    def formula(self) -> Expression:
        model = self.fit.spec.model
        return parse(CURVES[model].formula if model in CURVES else model)

    @lazy
    def derived(self) -> dict[str, Expression]:
        curve = CURVES.get(self.fit.spec.model)
        return {name: parse(formula) for name, formula in curve.derived.items()} if curve else {}

    @lazy
    def values(self) -> dict[str, float]:
        """Every parameter of the formula, held or not."""
        return {name: each.value for name, each in self.fit.params.items() if name in self.formula.names}

    @lazy
    def free(self) -> list[str]:
        held = dict(self.fit.spec.fix)
        return [name for name in self.values if name not in held]

    def column(self, variable: str) -> int:
        """The place in X of a variable. One that is no column's name is the `x` of a lone predictor."""
        return self.fit.predictors.index(variable) if variable in self.fit.predictors else 0

    def identifier(self, name: str) -> str:
        """The user's name where both languages take it as it is, and otherwise one made up."""
        usable = re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(_[a-z0-9]+)*", name, re.ASCII)
        if usable and name not in _RESERVED and not keyword.iskeyword(name):
            return name
        return f"v{self.formula.names.index(name) + 1}_"

    def arguments(self, column: Callable[[int], str], parameter: Callable[[int], str]) -> dict[str, str]:
        """Code for each name of the formula: a column of X, a free parameter, or a held value."""
        code = {name: repr(value) for name, value in self.values.items()}
        code |= {name: parameter(i) for i, name in enumerate(self.free)}
        return {name: code.get(name) or column(self.column(name)) for name in self.formula.names}

    def bounds(self, infinity: str) -> tuple[str, str]:
        """The free parameters' lower and upper bounds, as the items of two lists."""
        ends = [dict(self.fit.spec.bounds).get(name, (None, None)) for name in self.free]
        lower = ", ".join(f"-{infinity}" if low is None else repr(low) for low, _ in ends)
        return lower, ", ".join(infinity if high is None else repr(high) for _, high in ends)

    def check(self, tool: str) -> None:
        if self.family != "l2" and self.family not in CORNERS:
            raise self.refusal(tool)
        if names := self.fit.undetermined.names:
            message = f"the data do not determine {', '.join(names)}, so {tool} would end elsewhere"
            raise InputError(message, "no_equivalent", tool=tool)
        super().check(tool)


def with_scipy(analysis: Analysis) -> str:
    curve, fit = ExportedCurve(analysis), analysis.fit
    if fit.spec.linear:
        raise curve.refusal("scipy", "a linear model goes to statsmodels, scikit-learn or R")
    curve.check("scipy")
    arguments = curve.arguments(lambda j: f"X[:, {j}]", lambda i: f"theta[{i}]")
    difference = f"y - curve({', '.join(arguments.values())})"
    functions = [
        "@np.errstate(all='ignore')",
        f"def curve({', '.join(map(curve.identifier, arguments))}):",
        f"    return {curve.formula.python(curve.identifier)}",
        "",
        "def residuals(theta):",
        f"    return np.sqrt(w) * ({difference})" if curve.weighted else f"    return {difference}",
    ]
    options = "jac='3-point', x_scale='jac', ftol=1e-15, xtol=1e-15, gtol=None"
    if fit.spec.bounds:
        options += ", bounds=([{}], [{}])".format(*curve.bounds("np.inf"))
    call = [_START, f"theta = np.array([{literals(curve.values[name] for name in curve.free)}])"]
    call.append(f"options = dict({options})")
    if curve.family == "l2":
        call.append("theta = least_squares(residuals, theta, **options).x")
    elif curve.family == "huber":
        call.append(f"delta = {fit.delta!r}")
        call.append("theta = least_squares(residuals, theta, loss='huber', f_scale=delta, **options).x")
    else:
        call += [
            f"delta = {fit.delta!r}  # least_squares does not have this loss, so this is its loop",
            "for step in range(500):",
            "    before = residuals(theta)",
            "    u = np.abs(before) / delta",
            f"    root = np.sqrt({_WEIGHTS[str(curve.family)]})",
            "    theta = least_squares(lambda theta: root * residuals(theta), theta, **options).x",
            "    if np.abs(residuals(theta) - before).max() < 1e-9 * delta:",
            "        break",
        ]
    found = ", ".join(f"{name!a}: {arguments[name]}" for name in curve.values)
    ending = [f"params = {{{found}}}"]
    for name, formula in curve.derived.items():
        ending.append(f"params[{name!r}] = {formula.python(lambda name: f'params[{name!r}]')}")
    ending += ["for name, value in params.items():", "    print(f'{name}: {value}')"]
    return python.script(curve, "from scipy.optimize import least_squares", functions, call, ending)


def with_r(analysis: Analysis) -> str:
    if analysis.fit.spec.linear:
        return r.linear_script(analysis)
    curve, fit = ExportedCurve(analysis), analysis.fit
    curve.check("R")
    arguments = curve.arguments(lambda j: f"X[, {j + 1}]", lambda i: f"theta[{i + 1}]")
    control = "control = list(maxiter = 500, nDcentral = TRUE, warnOnly = TRUE)"
    if fit.spec.bounds:
        control = 'algorithm = "port", lower = c({}), upper = c({})'.format(*curve.bounds("Inf"))
    functions = [
        f"curve <- function({', '.join(map(curve.identifier, arguments))}) {{",
        f"  {curve.formula.r(curve.identifier)}",
        "}",
        f"model <- function(theta) curve({', '.join(arguments.values())})",
        "refit <- function(start, weight) {",
        "  unname(coef(nls(y ~ model(theta), list(y = y), list(theta = start), weights = weight,",
        f"                  {control})))",
        "}",
    ]
    call = [_START, f"theta <- c({literals(curve.values[name] for name in curve.free)})"]
    if not curve.weighted:
        call.append("w <- rep(1, length(y))")
    if curve.family == "l2":
        call.append("theta <- refit(theta, w)")
    else:
        function, corners = r.psi(str(curve.family), "delta")
        call += [
            f"delta <- {fit.delta!r}",
            "for (step in 1:500) {",
            "  before <- theta",
            f"  theta <- refit(theta, w * {function}(sqrt(w) * (y - model(theta)), {corners}))",
            "  if (max(abs(model(theta) - model(before))) < 1e-9 * delta) break",
            "}",
        ]
    found = ", ".join(f"{curve.identifier(name)} = {arguments[name]}" for name in curve.values)
    ending = [f"params <- list({found})"]
    for name, formula in curve.derived.items():
        ending.append(f"params${name} <- {formula.r(lambda name: f'params${name}')}")
    ending.append(
        'for (name in names(params)) cat(name, ": ", format(params[[name]], digits = 15), "\\n", sep = "")'
    )
    return r.script(curve, functions, call, ending)
