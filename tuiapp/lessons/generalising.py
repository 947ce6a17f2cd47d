"""The lessons about what a model learns: overfit, houses and classify."""

from engine import Spec, brief
from tuiapp.lessons.pages import Page, built_in, simulated


def overfit() -> list[Page]:
    variance, low, high = 0.1, 2, 9
    few = simulated(n=20, curve="parabola", noise=round(variance**0.5, 4), seed=4)

    def errors(**options: object) -> str:
        fit = few.fit(loss="l2", **options)
        test = few.test_mse(loss="l2", **options)
        return f"training error {fit.objective - fit.penalty:.3f}, test error {brief(test)}"

    return [
        Page(
            few.workspace(loss="l2", degree=low),
            lambda: (
                f"{few.fit().n} points of x² with noise of variance {variance}. Degree {low} has the true "
                f"form: {errors(degree=low)}. No model can beat the noise on new points."
            ),
        ),
        Page(
            few.workspace(loss="l2", degree=high),
            lambda: (
                f"Degree {high} passes closer to these points, and further from new ones: "
                f"{errors(degree=high)}. It has learnt the noise. Press N for other samples, and watch it "
                "swing."
            ),
        ),
        Page(
            few.workspace(loss="l2", degree=high),
            lambda: (
                "Training error always falls with the degree. Error on held-out points is a U, and "
                "cross-validation finds its bottom from the sample alone: degree "
                f"{few.fit(loss='l2', degree='cv').degree}. ↑↓ show each fit."
            ),
            "degree",
        ),
        Page(
            few.workspace(loss="l2", degree=high),
            lambda: (
                "Over many samples the test error splits in three: bias², from a model too stiff for the "
                f"truth; variance, from one that follows each sample; and the noise, {variance}."
            ),
            "variance",
        ),
        Page(
            few.workspace(loss="l2", degree=high, lam="cv"),
            lambda: (
                f"A penalty tames degree {high} by trading variance for a little bias. Cross-validation "
                f"takes λ = {brief(few.fit(loss='l2', degree=high, lam='cv').lam)}: "
                f"{errors(degree=high, lam='cv')}. < and > change λ."
            ),
        ),
    ]


def houses() -> list[Page]:
    few, every, degree = (
        built_in("ames_train.csv", "ames_test.csv", "price"),
        built_in("ames.csv", y="price"),
        3,
    )

    strong = 15_000  # a λ that leaves about half of the plain features

    def miss(**options: object) -> str:
        return f"${round(few.test_mse(loss='l2', **options) ** 0.5, -2):,.0f}"

    def own(**options: object) -> str:
        return f"${round(few.fit(loss='l2', **options).objective ** 0.5, -2):,.0f}"

    def lasso() -> str:
        fit = few.fit(loss="l2", degree=degree, penalty="lasso")
        return (
            f"The lasso sets coefficients exactly to zero: it keeps {(fit.coef != 0).sum()} of "
            f"{len(fit.terms)} terms, and misses held-out sales by {miss(degree=degree, penalty='lasso')}. "
            "t shows the other plots."
        )

    return [
        Page(
            few.workspace(loss="l2"),
            lambda: (
                f"{few.fit().n} ordinary house sales in Ames, Iowa, with {len(few.fit().terms)} features "
                f"each. A linear model misses these prices by {own()}, and those of held-out sales by "
                f"{miss()} (root mean square)."
            ),
        ),
        Page(
            few.workspace(loss="l2", degree=degree),
            lambda: (
                f"Powers up to {degree} make {len(few.fit(loss='l2', degree=degree).terms)} terms. The plot "
                f"looks better, and the miss falls to {own(degree=degree)}. On held-out sales it is "
                f"{miss(degree=degree)}: the model overfits."
            ),
        ),
        Page(
            few.workspace(loss="l2", degree=degree, lam="cv"),
            lambda: (
                "Ridge shrinks every coefficient. At cross-validation's λ, "
                f"{brief(few.fit(loss='l2', degree=degree, lam='cv').lam)}, held-out sales are missed by "
                f"{miss(degree=degree, lam='cv')}. ↑↓ show other values of λ."
            ),
            "lam",
        ),
        Page(few.workspace(loss="l2", degree=degree, penalty="lasso"), lasso, "lam"),
        Page(
            few.workspace(loss="l2", penalty="lasso"),
            lambda: (
                "The lasso's paths, for the plain features. As λ grows the coefficients shrink as a whole, "
                "and one by one reach zero. Those that last longest matter most."
            ),
            "lam",
            1,
        ),
        Page(
            few.workspace(loss="l2", penalty="lasso", lam=strong),
            lambda: (
                "Why exactly zero? For two of the terms, the diamond joins equal penalties and each ring "
                "equal losses. The answer is where the smallest ring touches the diamond: often at a corner, "
                "where one term is zero."
            ),
            "downhill",
        ),
        Page(
            every.workspace(loss="mm"),
            lambda: (
                f"All {every.fit(loss='mm').n:,} sales, with a high-breakdown fit. It rejects "
                f"{every.fit(loss='mm').beyond} of them. Press ! to visit the worst: huge houses that sold "
                "cheaply, and that mislead least squares."
            ),
        ),
    ]


def classify() -> list[Page]:
    points, lam = built_in("classes.csv", y="class"), 0.01

    def wrong(**options: object) -> str:
        fit = points.fit(**options)
        return f"{round((fit.error_rate or 0) * fit.n)} of {fit.n}"

    def hinge() -> str:
        fit = points.fit(loss="hinge", lam=lam)
        return (
            "The hinge loss ignores every point safely past the dotted margin. Only "
            f"{(fit.residuals > -1e-9).sum()} support vectors decide its boundary; "
            f"{wrong(loss='hinge', lam=lam)} are wrong. A is the logistic one."
        )

    return [
        Page(
            points.workspace(loss="logistic"),
            lambda: (
                "What counts is the 0-1 loss: is a point on the wrong side? It is flat, so nothing can "
                "descend it. The logistic and hinge losses are convex stand-ins that lie near it."
            ),
            "loss",
        ),
        Page(
            points.workspace(loss="logistic"),
            lambda: (
                "The logistic loss is fitted by the same IRLS: press n. Points near the boundary weigh "
                f"most. At the end {wrong(loss='logistic')} are on the wrong side."
            ),
            at=0,
        ),
        Page(points.workspace(Spec(loss="logistic"), loss="hinge", lam=lam), hinge),
    ]
