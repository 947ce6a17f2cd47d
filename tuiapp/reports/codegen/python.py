"""Python that repeats a fit. A linear model's script leaves `intercept` and `coef` in the user's units."""

from engine import CURVES
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.codegen.exported import CORNERS, POINTS_FILE, Exported, literals, paragraphs
from tuiapp.reports.points import USED

_NORMS = {"huber": "HuberT", "tukey": "TukeyBiweight", "hampel": "Hampel"}
_QUANTILES = ("l1", "quantile")
_TIGHT = ["tol=1e-13", "max_iter=1_000_000"]


def with_engine(analysis: Analysis) -> str:
    exported = Exported(analysis)
    spec, weighted = analysis.fit.asked, analysis.sample.weights is not None
    options = spec.changed()
    if weighted:  # the script's weights already hold any rule
        options.pop("weights", None)
    arguments = [f"{name}={value!a}" for name, value in options.items()]
    if spec.linear or spec.model in CURVES:
        imports = "import engine"
        call = [f"fit = engine.fit({', '.join(['X, y, weights=w' if weighted else 'X, y', *arguments])})"]
    else:
        imports = "from engine import Spec\nfrom engine import Data\nfrom engine import Job"
        call = [
            f"data = Data(X, y, {'w' if weighted else None}, {analysis.fit.predictors!a})",
            f"fit = Job(data, Spec({', '.join(arguments)})).fit()",
        ]
    return script(exported, imports, [*call, "intercept, coef = fit.intercept, fit.coef", "print(fit)"])


def with_sklearn(analysis: Analysis) -> str:
    exported, fit = Exported(analysis), analysis.fit
    if not fit.spec.linear:
        raise exported.refusal("scikit-learn", "export to scipy or R")
    exported.check("scikit-learn")
    name, arguments, call = _estimator(exported)
    if fit.lam:
        call.insert(0, f"lam = {fit.lam!r}  # as Reweigh defines it; converted below")
    if not fit.spec.intercept:
        arguments.append("fit_intercept=False")
    y, weights, unit = "y == y.max()" if fit.classes else "y", "w", ""
    if exported.family in _QUANTILES:
        # Its solver's tolerances are absolute, and the loss applies to √w·r.
        call.append("unit = np.abs(y).max() or 1.0")
        y, weights, unit = "y / unit", "np.sqrt(w)", " * unit"
    call += [
        f"model = {name}({', '.join(arguments)})",
        f"model.fit(A, {y}, sample_weight={weights})" if exported.weighted else f"model.fit(A, {y})",
        f"b0, b = np.ravel(model.intercept_)[0]{unit}, np.ravel(model.coef_){unit}",
    ]
    home = "svm" if name == "SVC" else "linear_model"
    return script(exported, f"from sklearn.{home} import {name}", _design(exported), call, _back(exported))


def _estimator(exported: Exported) -> tuple[str, list[str], list[str]]:
    """The class, its arguments, and the lines that come before it."""
    fit, family, alpha = exported.fit, exported.family, exported.fit.spec.alpha
    share = f"l1_ratio={alpha!r} / (2 - {alpha!r})"
    if family == "l2":
        if not fit.lam and not fit.polynomial.ill_conditioned:
            return "LinearRegression", [], []
        if not fit.lam or alpha == 0:
            return "Ridge", [f"alpha={'len(y) * lam' if fit.lam else 0}", "solver='svd'"], []
        if alpha == 1:
            return "Lasso", ["alpha=lam / 2", *_TIGHT], []
        return "ElasticNet", [f"alpha=lam * (1 - {alpha!r} / 2)", share, *_TIGHT], []
    if family == "logistic":
        if not fit.lam or alpha == 0:
            strength = "1 / (2 * len(y) * lam)" if fit.lam else "np.inf"
            return "LogisticRegression", [f"C={strength}", "solver='newton-cholesky'", "tol=1e-12"], []
        strength = f"C=1 / (len(y) * lam * (2 - {alpha!r}))"
        older = [
            "# Before scikit-learn 1.8 the penalty is ridge, whatever l1_ratio is, unless it is named.",
            "older = LogisticRegression().get_params().get('penalty') == 'l2'",
            "named = {'penalty': 'elasticnet'} if older else {}",
        ]
        return "LogisticRegression", [strength, share, "solver='saga'", *_TIGHT, "**named"], older
    if family == "hinge" and fit.lam and alpha == 0 and fit.spec.intercept:
        return "SVC", ["kernel='linear'", "C=1 / (2 * len(y) * lam)", "tol=1e-9"], []
    if family in _QUANTILES and (not fit.lam or alpha == 1):
        strength = "lam / 2 / np.sqrt(w).mean()" if exported.weighted else "lam / 2"
        return "QuantileRegressor", [f"quantile={fit.loss.tau!r}", f"alpha={strength if fit.lam else 0}"], []
    if family == "huber":
        raise exported.refusal("scikit-learn", "its HuberRegressor estimates the scale in another way")
    raise exported.refusal("scikit-learn")


def with_statsmodels(analysis: Analysis) -> str:
    exported, fit = Exported(analysis), analysis.fit
    if not fit.spec.linear:
        raise exported.refusal("statsmodels", "export to scipy or R")
    if fit.lam:
        raise exported.refusal("statsmodels")
    if exported.family in _QUANTILES:
        why = "its QuantReg can stop far from the optimum, so export to scikit-learn or R"
        raise exported.refusal("statsmodels", why)
    exported.check("statsmodels")
    if exported.family == "logistic":
        family = "sm.families.Binomial(), var_weights=w" if exported.weighted else "sm.families.Binomial()"
        call = [f"result = sm.GLM(1.0 * (y == y.max()), A, {family}).fit(tol=1e-13)"]
    elif exported.family == "l2":
        call = [f"result = {'sm.WLS(y, A, w)' if exported.weighted else 'sm.OLS(y, A)'}.fit(method='qr')"]
    elif exported.family in CORNERS:
        call = _rlm(exported, exported.family)
    else:
        raise exported.refusal("statsmodels")
    if fit.spec.intercept:
        call.insert(0, "A = np.column_stack([np.ones(len(y)), A])")
        call.append("b0, b = result.params[0], result.params[1:]")
    else:
        call.append("b0, b = 0.0, result.params")
    return script(exported, "import statsmodels.api as sm", _design(exported), call, _back(exported))


def _rlm(exported: Exported, family: str) -> list[str]:
    fit, lines = exported.fit, []
    assert fit.loss.tuning is not None and fit.delta is not None
    if exported.weighted:
        lines.append("A, y = A * np.sqrt(w)[:, None], y * np.sqrt(w)  # RLM takes no prior weights")
    tolerance = 1e-12 * fit.delta / (float(fit.polynomial.width.max()) + 1 if exported.as_given else 1)
    arguments = ["conv='coefs'", f"tol={tolerance:.0e}", "maxiter=5000"]
    if not exported.rescales:
        lines.append("# The scale is held where it gives Reweigh's delta, which needs statsmodels 0.15.")
        arguments += [f"start_scale={fit.delta / fit.loss.tuning!r}", "update_scale=False"]
    if exported.needs_start:
        lines.append("# From least squares this can end elsewhere, so it starts at Reweigh's answer.")
        lines.append(f"start = np.array([{literals(exported.answer)}])")
        arguments.append("start_params=start")
    corners = literals(fit.loss.tuning * corner for corner in CORNERS[family])
    lines.append(f"model = sm.RLM(y, A, sm.robust.norms.{_NORMS[family]}({corners}))")
    return [*lines, f"result = model.fit({', '.join(arguments)})"]


def script(exported: Exported, imports: str, *body: list[str]) -> str:
    """The heading, the imports and the data as X, y and any w, then the body."""
    return paragraphs(exported.heading(), ["import numpy as np", imports], _data(exported), *body)


def _data(exported: Exported) -> list[str]:
    p = exported.p
    if exported.rows is None:
        options = f"usecols=range({USED}, {exported.places.stop}), comments=None, encoding='utf-8'"
        lines = [
            f"data = np.loadtxt({POINTS_FILE!r}, delimiter=',', quotechar='\"', skiprows=1,",
            f"                  {options})",
            "data = data[data[:, 0] == 1, 1:]  # the rows that were used",
        ]
    else:
        lines = ["data = np.array([", *(f"    [{literals(row, 8)}]," for row in exported.rows), "])"]
    lines.append(f"X, y = data[:, :{p}], data[:, {p}]")
    if exported.weighted:
        lines.append(f"w = data[:, {p + 1}] / data[:, {p + 1}].mean()")
    return lines


def _design(exported: Exported) -> list[str]:
    if exported.as_given:
        return ["A = X"]
    fit = exported.fit
    lines = [
        f"centre = np.array([{literals(fit.polynomial.centre)}])",
        f"width = np.array([{literals(fit.polynomial.width)}])",
        "A = (X - centre) / width",
    ]
    if fit.degree > 1:
        lines.append(f"terms = {exported.terms}  # each column's predictor and power")
        lines.append("A = np.column_stack([A[:, j] ** power for j, power in terms])")
    if not fit.lam:
        return lines
    if fit.spec.standardize:
        weights = ", weights=w" if exported.weighted else ""
        lines.append(f"mean = np.average(A, axis=0{weights})")
        lines.append(f"spread = np.sqrt(np.average((A - mean) ** 2, axis=0{weights}))")
    else:
        lines.append(
            f"spread = np.array([{literals(exported.own_units)}])  # back to the predictors' own units"
        )
    return [*lines, "A = A / spread"]


def _back(exported: Exported) -> list[str]:
    """From the coefficients of A to those of raw powers."""
    lines = ["b = b / spread"] if exported.fit.lam else []
    if exported.as_given:
        lines += ["intercept, coef = b0, b"]
    elif exported.fit.degree == 1:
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
