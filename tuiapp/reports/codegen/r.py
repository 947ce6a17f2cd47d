"""R that repeats a linear fit. The script leaves `intercept` and `coef` in the user's units."""

from engine import QUARTILE
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.codegen.exported import CORNERS, POINTS_FILE, Exported, literals, paragraphs
from tuiapp.reports.points import USED

#: MASS's ψ functions, and the names of their corners.
_PSI = {"huber": ("psi.huber", "k"), "tukey": ("psi.bisquare", "c"), "hampel": ("psi.hampel", "abc")}
#: Beyond this many rows, quantreg's simplex method is too slow and its interior point method is used.
_MOST_SIMPLEX = 20_000


def linear_script(analysis: Analysis) -> str:
    exported = Exported(analysis)
    call = _penalised(exported) if analysis.fit.lam else _unpenalised(exported)
    exported.check("R")
    return script(exported, _design(exported), call, _back(exported))


def script(exported: Exported, *body: list[str]) -> str:
    """The heading and the data as X, y and any w, then the body."""
    return paragraphs(exported.heading(), _data(exported), *body)


def psi(family: str, delta: str) -> tuple[str, str]:
    """MASS's function for these weights, and its arguments, where `delta` names the first corner."""
    function, names = _PSI[family]
    corners = [delta if at == 1 else f"{at} * {delta}" for at in CORNERS[family]]
    return f"MASS::{function}", ", ".join(f"{name} = {at}" for name, at in zip(names, corners, strict=True))


def _unpenalised(exported: Exported) -> list[str]:
    fit, family = exported.fit, exported.family
    model = "y ~ A" if fit.spec.intercept else "y ~ 0 + A"
    weights = ", weights = w" if exported.weighted else ""
    if family == "l2":
        lines = [f"fit <- lm({model}{weights}, tol = 1e-14)"]
    elif family == "logistic":
        errors = "quasibinomial" if exported.weighted else "binomial"
        lines = ["y <- y == max(y)", f"fit <- glm({model}, {errors}{weights}, epsilon = 1e-13, maxit = 200)"]
    elif family in ("l1", "quantile"):
        options = ", weights = sqrt(w)" if exported.weighted else ""
        if fit.n > _MOST_SIMPLEX:
            options += ', method = "fn"'
        lines = [f"fit <- quantreg::rq({model}, tau = {fit.loss.tau!r}{options})"]
    elif family in CORNERS:
        lines = _m_estimate(exported, family)
    else:
        raise exported.refusal("R")
    return [*lines, "b <- unname(coef(fit))" if fit.spec.intercept else "b <- c(0, unname(coef(fit)))"]


def _m_estimate(exported: Exported, family: str) -> list[str]:
    fit = exported.fit
    assert fit.loss.tuning is not None and fit.delta is not None
    lines = ["A <- cbind(1, A)"] if fit.spec.intercept else []
    if exported.weighted:
        lines += ["A <- A * sqrt(w)", "y <- y * sqrt(w)"]
    if exported.needs_start:
        lines.append("# From least squares this can end elsewhere, so it starts at Reweigh's answer.")
        lines.append(f"start <- c({literals(exported.answer)})")
    else:
        lines.append("start <- qr.solve(A, y, 1e-14)")
    if fit.loss.holds_scale and family == "tukey":
        return [
            *lines,
            "# Without init, lmrob searches for the S-estimate itself.",
            f"init <- list(coefficients = start, scale = {fit.delta / fit.loss.tuning!r})",
            f'control <- robustbase::lmrob.control(method = "M", tuning.psi = {fit.loss.tuning!r},',
            '                                     rel.tol = 1e-11, cov = "none")',
            "fit <- robustbase::lmrob(y ~ 0 + A, init = init, control = control)",
        ]
    if exported.rescales:
        function, corners = psi(family, "tuning")
        return [
            *lines,
            f"tuning <- {fit.loss.tuning!r} * 0.6745 / {QUARTILE!r}  # rlm rounds the MAD's constant",
            f"fit <- MASS::rlm(A, y, psi = {function}, {corners},",
            "                 init = start, acc = 1e-11, maxit = 5000)",
        ]
    function, corners = psi(family, "delta")
    return [
        *lines,
        f"delta <- {fit.delta!r}  # rlm cannot hold it fixed, so this is its loop",
        "for (step in 1:5000) {",
        f"  fit <- lm.wfit(A, y, {function}(drop(y - A %*% start), {corners}), tol = 1e-14)",
        "  if (max(abs(A %*% (coef(fit) - start))) < 1e-12 * delta) break",
        "  start <- coef(fit)",
        "}",
    ]


def _penalised(exported: Exported) -> list[str]:
    fit = exported.fit
    intercept, alpha = fit.spec.intercept, fit.spec.alpha
    lines = [f"lam <- {fit.lam!r}  # as Reweigh defines it; converted below"]
    if exported.family == "l2" and alpha == 0:
        solution = "drop(solve(crossprod(A, w * A) + penalty, crossprod(A, w * y), tol = 0))"
        if not intercept:
            return [*lines, "penalty <- diag(ncol(A)) * length(y) * lam", f"b <- c(0, {solution})"]
        penalty = "penalty <- diag(c(0, rep(1, ncol(A)))) * length(y) * lam"
        return [*lines, penalty, "A <- cbind(1, A)", f"b <- {solution}"]
    if exported.family == "l2":
        spread = f"sqrt(weighted.mean({'(y - weighted.mean(y, w))' if intercept else 'y'}^2, w))"
        lines += [f"l1 <- lam * {alpha!r} / 2", f"l2 <- lam * (1 - {alpha!r}) * {spread}"]
        response = 'y, "gaussian"'
    elif exported.family == "logistic":
        lines += [f"l1 <- lam * {alpha!r}", f"l2 <- 2 * lam * (1 - {alpha!r})"]
        response = 'y == max(y), "binomial"'
    else:
        raise exported.refusal("R")
    return [
        *lines,
        "# glmnet needs two columns, so an empty one is added.",
        f"fit <- glmnet::glmnet(cbind(A, 0), {response}, weights = w,",
        f"  lambda = l1 + l2, alpha = l1 / (l1 + l2), intercept = {str(intercept).upper()},",
        "  standardize = FALSE, thresh = 1e-22, maxit = 1e8)",
        "b <- head(as.vector(coef(fit)), -1)",
    ]


def _data(exported: Exported) -> list[str]:
    p, places = exported.p, exported.places
    if exported.rows is None:
        lines = [
            f'points <- read.csv("{POINTS_FILE}", header = FALSE, skip = 1)',
            f"data <- unname(as.matrix(points[points[[{USED + 1}]] == 1, {places.start + 1}:{places.stop}]))",
        ]
    else:
        rows = ",\n".join(f"  {', '.join(map(repr, row))}" for row in exported.rows.tolist())
        lines = [f"data <- matrix(ncol = {len(places)}, byrow = TRUE, c(\n{rows}\n))"]
    lines += [f"X <- data[, 1:{p}, drop = FALSE]", f"y <- data[, {p + 1}]"]
    if exported.weighted:
        lines.append(f"w <- data[, {p + 2}] / mean(data[, {p + 2}])")
    return lines


def _design(exported: Exported) -> list[str]:
    if exported.as_given:
        return ["A <- X"]
    fit = exported.fit
    lines = [
        f"centre <- c({literals(fit.polynomial.centre)})",
        f"width <- c({literals(fit.polynomial.width)})",
    ]
    lines.append("A <- t((t(X) - centre) / width)")
    if fit.degree > 1:
        lines.append(f"predictor <- c({', '.join(str(j + 1) for j, _ in exported.terms)})")
        lines.append(f"power <- c({', '.join(str(power) for _, power in exported.terms)})")
        lines.append("A <- t(t(A[, predictor]) ^ power)")
    if not fit.lam:
        return lines
    if not exported.weighted:
        lines.append("w <- rep(1, length(y))")
    if fit.spec.standardize:
        lines.append("spread <- apply(A, 2, function(a) sqrt(weighted.mean((a - weighted.mean(a, w))^2, w)))")
    else:
        lines.append(f"spread <- c({literals(exported.own_units)})  # back to the predictors' own units")
    return [*lines, "A <- t(t(A) / spread)"]


def _back(exported: Exported) -> list[str]:
    """From the constant and the coefficients of A to those of raw powers."""
    lines = ["b[-1] <- b[-1] / spread"] if exported.fit.lam else []
    if exported.as_given:
        lines += ["intercept <- b[1]", "coef <- b[-1]"]
    elif exported.fit.degree == 1:
        lines += ["coef <- b[-1] / width", "intercept <- b[1] - sum(centre * coef)"]
    else:
        lines += [
            'cat("in powers of (x - centre)/width:", format(b, digits = 15), "\\n")',
            "intercept <- b[1]",
            "coef <- numeric(length(power))",
            "for (i in seq_along(power)) {",
            "  j <- predictor[i]",
            "  k <- power[i]",
            "  raw <- b[i + 1] * choose(k, 0:k) * (-centre[j])^(k:0) / width[j]^k",
            "  intercept <- intercept + raw[1]",
            "  coef[(i + 1 - k):i] <- coef[(i + 1 - k):i] + raw[-1]",
            "}",
        ]
    return lines + [f'cat("{name}:", format({name}, digits = 15), "\\n")' for name in ("intercept", "coef")]
