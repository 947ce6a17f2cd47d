"""Python that repeats a fit. Each script leaves `intercept` and `coef` in the user's units."""

from engine.errors import InputError
from engine.losses import L2, Hampel, Hinge, Huber, Kinked, Logistic, Tukey
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.codegen import POINTS_FILE, Recipe, literals, no_equivalent
from tuiapp.reports.points import USED

_NORMS: dict[type, str] = {Huber: "HuberT", Tukey: "TukeyBiweight", Hampel: "Hampel"}


def with_engine(analysis: Analysis) -> str:
    recipe = Recipe(analysis)
    options = ["weights=w"] * recipe.weighted
    options += [f"{name}={value!r}" for name, value in analysis.fit.asked.changed().items()]
    call = [
        f"fit = engine.fit({', '.join(['X', 'y', *options])})",
        "intercept, coef = fit.intercept, fit.coef",
    ]
    return _script(recipe, "import engine", [*call, "print(fit)"])


def with_sklearn(analysis: Analysis) -> str:
    recipe = Recipe(analysis)
    recipe.check("scikit-learn")
    fit = analysis.fit
    name, arguments, remarks = _estimator(recipe)
    if not fit.spec.intercept:
        arguments.append("fit_intercept=False")
    y, weights, unit = "y == y.max()" if fit.classes else "y", "w", ""
    if name == "QuantileRegressor":
        # Its solver's tolerances are absolute, and the loss applies to √w·r.
        remarks += ["unit = np.abs(y).max() or 1.0"]
        y, weights, unit = "y / unit", "np.sqrt(w)", " * unit"
    call = [
        *remarks,
        f"model = {name}({', '.join(arguments)})",
        f"model.fit(A, {y}{f', sample_weight={weights}' * recipe.weighted})",
        f"b0, b = np.ravel(model.intercept_)[0]{unit}, np.ravel(model.coef_){unit}",
    ]
    home = "svm" if name == "SVC" else "linear_model"
    return _script(recipe, f"from sklearn.{home} import {name}", _design(recipe), call, _back(recipe))


def _estimator(recipe: Recipe) -> tuple[str, list[str], list[str]]:
    """The class, its arguments, and the lines that come before it."""
    fit = recipe.fit
    loss, alpha = fit.loss, fit.spec.alpha
    lam = [f"lam = {fit.lam!r}  # as Reweigh defines it; converted below"] * bool(fit.lam)
    share, tight = f"l1_ratio={alpha!r} / (2 - {alpha!r})", ["tol=1e-13", "max_iter=1_000_000"]
    if isinstance(loss, L2):
        if not fit.lam and fit.function.basis.rotation is None:
            return "LinearRegression", [], []
        if not fit.lam or alpha == 0:
            return "Ridge", [f"alpha={'len(y) * lam' if fit.lam else 0}", "solver='svd'"], lam
        if alpha == 1:
            return "Lasso", ["alpha=lam / 2", *tight], lam
        return "ElasticNet", [f"alpha=lam * (1 - {alpha!r} / 2)", share, *tight], lam
    if isinstance(loss, Logistic):
        if not fit.lam or alpha == 0:
            strength = "1 / (2 * len(y) * lam)" if fit.lam else "np.inf"
            return "LogisticRegression", [f"C={strength}", "solver='newton-cholesky'", "tol=1e-12"], lam
        strength = f"C=1 / (len(y) * lam * (2 - {alpha!r}))"
        remark = "# Before scikit-learn 1.8, add penalty='elasticnet'."
        return "LogisticRegression", [strength, share, "solver='saga'", *tight], [*lam, remark]
    if isinstance(loss, Hinge) and fit.lam and alpha == 0 and fit.spec.intercept:
        return "SVC", ["kernel='linear'", "C=1 / (2 * len(y) * lam)", "tol=1e-9"], lam
    if isinstance(loss, Kinked) and not loss.classifies and (not fit.lam or alpha == 1):
        strength = f"lam / 2{' / np.sqrt(w).mean()' * recipe.weighted}" if fit.lam else "0"
        return "QuantileRegressor", [f"quantile={loss.tau!r}", f"alpha={strength}"], lam
    why = "its HuberRegressor estimates the scale in another way" * isinstance(loss, Huber)
    raise no_equivalent("scikit-learn", fit, why)


def with_statsmodels(analysis: Analysis) -> str:
    recipe, fit = Recipe(analysis), analysis.fit
    if fit.lam:
        raise no_equivalent("statsmodels", fit)
    if isinstance(fit.loss, Kinked) and not fit.classes:
        raise InputError("statsmodels' QuantReg can stop far from the optimum; export to scikit-learn or R")
    recipe.check("statsmodels")
    call = ["A = np.column_stack([np.ones(len(y)), A])"] * fit.spec.intercept
    if isinstance(fit.loss, Logistic):
        model = (
            f"sm.GLM(1.0 * (y == y.max()), A, sm.families.Binomial(){', var_weights=w' * recipe.weighted})"
        )
        call.append(f"result = {model}.fit(tol=1e-13)")
    elif isinstance(fit.loss, L2):
        call.append(f"result = {'sm.WLS(y, A, w)' if recipe.weighted else 'sm.OLS(y, A)'}.fit(method='qr')")
    else:
        call += _rlm(recipe)
    call.append(
        f"b0, b = {'result.params[0], result.params[1:]' if fit.spec.intercept else '0.0, result.params'}"
    )
    return _script(recipe, "import statsmodels.api as sm", _design(recipe), call, _back(recipe))


def _rlm(recipe: Recipe) -> list[str]:
    fit = recipe.fit
    if recipe.corners is None:
        raise no_equivalent("statsmodels", fit)
    assert fit.loss.tuning is not None and fit.delta is not None
    kind, corners = recipe.corners
    lines = ["A, y = A * np.sqrt(w)[:, None], y * np.sqrt(w)  # RLM takes no prior weights"] * recipe.weighted
    tolerance = 1e-12 * fit.delta / (float(fit.function.basis.width.max()) + 1 if recipe.as_given else 1)
    arguments = ["conv='coefs'", f"tol={tolerance:.0e}", "maxiter=5000"]
    if not recipe.rescales:
        lines.append("# The scale is held where it gives Reweigh's delta, which needs statsmodels 0.15.")
        arguments += [f"start_scale={fit.delta / fit.loss.tuning!r}", "update_scale=False"]
    if recipe.needs_start:
        lines.append("# From least squares this can end elsewhere, so it starts at Reweigh's answer.")
        lines.append(f"start = np.array([{literals(recipe.answer)}])")
        arguments.append("start_params=start")
    norm = f"sm.robust.norms.{_NORMS[kind]}({literals(fit.loss.tuning * corner for corner in corners)})"
    return [*lines, f"model = sm.RLM(y, A, {norm})", f"result = model.fit({', '.join(arguments)})"]


def _script(recipe: Recipe, imports: str, *paragraphs: list[str]) -> str:
    parts = [recipe.heading(), ["import numpy as np", imports], _data(recipe), *paragraphs]
    return "\n\n".join("\n".join(part) for part in parts)


def _data(recipe: Recipe) -> list[str]:
    p = recipe.p
    if recipe.rows is None:
        options = f"usecols=range({USED}, {recipe.places.stop}), comments=None, encoding='utf-8'"
        lines = [
            f"data = np.loadtxt({POINTS_FILE!r}, delimiter=',', quotechar='\"', skiprows=1,",
            f"                  {options})",
            "data = data[data[:, 0] == 1, 1:]  # the rows that were used",
        ]
    else:
        lines = ["data = np.array([", *(f"    [{literals(row, 8)}]," for row in recipe.rows), "])"]
    lines.append(f"X, y = data[:, :{p}], data[:, {p}]")
    return lines + [f"w = data[:, {p + 1}] / data[:, {p + 1}].mean()"] * recipe.weighted


def _design(recipe: Recipe) -> list[str]:
    if recipe.as_given:
        return ["A = X"]
    fit, basis = recipe.fit, recipe.fit.function.basis
    lines = [
        f"centre = np.array([{literals(basis.centre)}])",
        f"width = np.array([{literals(basis.width)}])",
        "A = (X - centre) / width",
    ]
    if fit.degree > 1:
        lines.append(f"terms = {recipe.terms}  # each column's predictor and power")
        lines.append("A = np.column_stack([A[:, j] ** power for j, power in terms])")
    if fit.lam:
        lines += [
            f"spread = np.array([{literals(recipe.spread)}])  # {recipe.spread_remark}",
            "A = A / spread",
        ]
    return lines


def _back(recipe: Recipe) -> list[str]:
    """From the coefficients of A to those of raw powers."""
    lines = ["b = b / spread"] * bool(recipe.fit.lam)
    if recipe.as_given:
        lines += ["intercept, coef = b0, b"]
    elif recipe.fit.degree == 1:
        lines += ["coef = b / width", "intercept = b0 - centre @ coef"]
    else:
        lines += [
            "print('in powers of (x - centre)/width:', b0, b.tolist())",
            "intercept, coef = b0, np.zeros(len(b))",
            "for i, (j, power) in enumerate(terms):",
            "    raw = b[i] * np.polynomial.polynomial.polypow([-centre[j] / width[j], 1 / width[j]], power)",
            "    intercept += raw[0]",
            "    coef[i + 1 - power : i + 1] += raw[1:]",
        ]
    return [*lines, "print('intercept:', intercept)", "print('coef:', coef.tolist())"]
