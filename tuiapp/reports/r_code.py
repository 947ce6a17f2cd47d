"""R that repeats a fit. The script leaves `intercept` and `coef` in the user's units."""

from engine.irls.scale import QUARTILE
from engine.losses import L2, Hampel, Huber, Kinked, Logistic, Tukey
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.codegen import POINTS_FILE, Recipe, literals, no_equivalent
from tuiapp.reports.points import USED

#: MASS's ψ functions, and the names of their corners.
_PSI: dict[type, tuple[str, str]] = {
    Huber: ("psi.huber", "k"),
    Tukey: ("psi.bisquare", "c"),
    Hampel: ("psi.hampel", "abc"),
}


def script(analysis: Analysis) -> str:
    recipe = Recipe(analysis)
    call = _penalised(recipe) if analysis.fit.lam else _unpenalised(recipe)
    recipe.check("R")
    parts = [recipe.heading(), _data(recipe), _design(recipe), call, _back(recipe)]
    return "\n\n".join("\n".join(part) for part in parts)


def _unpenalised(recipe: Recipe) -> list[str]:
    fit = recipe.fit
    model = "y ~ A" if fit.spec.intercept else "y ~ 0 + A"
    weights = ", weights = w" * recipe.weighted
    if isinstance(fit.loss, L2):
        lines = [f"fit <- lm({model}{weights}, tol = 1e-14)"]
    elif isinstance(fit.loss, Logistic):
        family = "quasibinomial" if recipe.weighted else "binomial"
        lines = ["y <- y == max(y)", f"fit <- glm({model}, {family}{weights}, epsilon = 1e-13, maxit = 200)"]
    elif isinstance(fit.loss, Kinked) and not fit.classes:
        options = ", weights = sqrt(w)" * recipe.weighted + ', method = "fn"' * (fit.n > 20_000)
        lines = [f"fit <- quantreg::rq({model}, tau = {fit.loss.tau!r}{options})"]
    elif recipe.corners:
        lines = _m_estimate(recipe, *recipe.corners)
    else:
        raise no_equivalent("R", fit)
    return [*lines, "b <- unname(coef(fit))" if fit.spec.intercept else "b <- c(0, unname(coef(fit)))"]


def _m_estimate(recipe: Recipe, kind: type, corners: tuple[int, ...]) -> list[str]:
    fit, (psi, names) = recipe.fit, _PSI[kind]
    assert fit.loss.tuning is not None and fit.delta is not None

    def tuned(first: str) -> str:
        return ", ".join(
            f"{name} = {f'{at} * ' * (at > 1)}{first}" for name, at in zip(names, corners, strict=True)
        )

    lines = ["A <- cbind(1, A)"] * fit.spec.intercept + [
        "A <- A * sqrt(w)",
        "y <- y * sqrt(w)",
    ] * recipe.weighted
    if recipe.needs_start:
        lines.append("# From least squares this can end elsewhere, so it starts at Reweigh's answer.")
    lines.append(
        f"start <- {f'c({literals(recipe.answer)})' if recipe.needs_start else 'qr.solve(A, y, 1e-14)'}"
    )
    if fit.loss.holds_scale:
        return [
            *lines,
            "# Without init, lmrob searches for the S-estimate itself.",
            f"init <- list(coefficients = start, scale = {fit.delta / fit.loss.tuning!r})",
            'control <- robustbase::lmrob.control(method = "M", rel.tol = 1e-11, cov = "none")',
            "fit <- robustbase::lmrob(y ~ 0 + A, init = init, control = control)",
        ]
    if recipe.rescales:
        return [
            *lines,
            f"tuning <- {fit.loss.tuning!r} * 0.6745 / {QUARTILE!r}  # rlm rounds the MAD's constant",
            f"fit <- MASS::rlm(A, y, psi = MASS::{psi}, {tuned('tuning')},",
            "                 init = start, acc = 1e-11, maxit = 5000)",
        ]
    return [
        *lines,
        f"delta <- {fit.delta!r}  # rlm cannot hold it fixed, so this is its loop",
        "for (step in 1:5000) {",
        f"  fit <- lm.wfit(A, y, MASS::{psi}(drop(y - A %*% start), {tuned('delta')}), tol = 1e-14)",
        "  if (max(abs(A %*% (coef(fit) - start))) < 1e-12 * delta) break",
        "  start <- coef(fit)",
        "}",
    ]


def _penalised(recipe: Recipe) -> list[str]:
    fit = recipe.fit
    intercept, alpha = fit.spec.intercept, fit.spec.alpha
    lines = [f"lam <- {fit.lam!r}  # as Reweigh defines it; converted below"]
    lines += ["w <- rep(1, length(y))"] * (not recipe.weighted)
    if isinstance(fit.loss, L2) and alpha == 0:
        return [
            *lines,
            f"penalty <- diag({'c(0, rep(1, ncol(A)))' if intercept else 'ncol(A)'}) * length(y) * lam",
            *["A <- cbind(1, A)"] * intercept,
            "b <- drop(solve(crossprod(A, w * A) + penalty, crossprod(A, w * y), tol = 0))",
            *["b <- c(0, b)"] * (not intercept),
        ]
    if isinstance(fit.loss, L2):
        spread = f"sqrt(weighted.mean({'(y - weighted.mean(y, w))' if intercept else 'y'}^2, w))"
        lines += [f"l1 <- lam * {alpha!r} / 2", f"l2 <- lam * (1 - {alpha!r}) * {spread}"]
        response = 'y, "gaussian"'
    elif isinstance(fit.loss, Logistic):
        lines += [f"l1 <- lam * {alpha!r}", f"l2 <- 2 * lam * (1 - {alpha!r})"]
        response = 'y == max(y), "binomial"'
    else:
        raise no_equivalent("R", fit)
    return [
        *lines,
        "# glmnet needs two columns, so an empty one is added.",
        f"fit <- glmnet::glmnet(cbind(A, 0), {response}, weights = w,",
        f"  lambda = l1 + l2, alpha = l1 / (l1 + l2), intercept = {str(intercept).upper()},",
        "  standardize = FALSE, thresh = 1e-22, maxit = 1e8)",
        "b <- head(as.vector(coef(fit)), -1)",
    ]


def _data(recipe: Recipe) -> list[str]:
    p, places = recipe.p, recipe.places
    if recipe.rows is None:
        lines = [
            f'points <- read.csv("{POINTS_FILE}", header = FALSE, skip = 1)',
            f"data <- unname(as.matrix(points[points[[{USED + 1}]] == 1, {places.start + 1}:{places.stop}]))",
        ]
    else:
        rows = ",\n".join(f"  {', '.join(map(repr, row))}" for row in recipe.rows.tolist())
        lines = [f"data <- matrix(ncol = {len(places)}, byrow = TRUE, c(\n{rows}\n))"]
    lines += [f"X <- data[, 1:{p}, drop = FALSE]", f"y <- data[, {p + 1}]"]
    return lines + [f"w <- data[, {p + 2}] / mean(data[, {p + 2}])"] * recipe.weighted


def _design(recipe: Recipe) -> list[str]:
    if recipe.as_given:
        return ["A <- X"]
    fit, basis = recipe.fit, recipe.fit.function.basis
    lines = [f"centre <- c({literals(basis.centre)})", f"width <- c({literals(basis.width)})"]
    lines.append("A <- t((t(X) - centre) / width)")
    if fit.degree > 1:
        lines.append(f"predictor <- c({', '.join(str(j + 1) for j, _ in recipe.terms)})")
        lines.append(f"power <- c({', '.join(str(power) for _, power in recipe.terms)})")
        lines.append("A <- t(t(A[, predictor]) ^ power)")
    if fit.lam:
        lines += [
            f"spread <- c({literals(recipe.spread)})  # {recipe.spread_remark}",
            "A <- t(t(A) / spread)",
        ]
    return lines


def _back(recipe: Recipe) -> list[str]:
    """From the constant and the coefficients of A to those of raw powers."""
    lines = ["b[-1] <- b[-1] / spread"] * bool(recipe.fit.lam)
    if recipe.as_given:
        lines += ["intercept <- b[1]", "coef <- b[-1]"]
    elif recipe.fit.degree == 1:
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
