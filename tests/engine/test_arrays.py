"""Arrays and frames mean what their owner thinks, or are refused."""

from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import engine
from engine.estimator import RobustRegressor

HOURS = np.arange(12.0)
Y = 7 + 0.002 * HOURS + np.random.default_rng(0).normal(scale=1e-4, size=12)
MOMENTS = pd.Timestamp("2024-03-01") + pd.to_timedelta(HOURS, unit="h")
PER_SECOND = engine.fit(HOURS * 3600, Y).coef[0]


@pytest.mark.parametrize("fit", [engine.fit, lambda X, y, **more: RobustRegressor().fit(X, y, **more)])
def test_rows_with_different_indexes_are_refused(fit):
    frame = pd.DataFrame({"x": HOURS, "y": Y})
    with pytest.raises(engine.InputError, match="indexes of X and y differ"):
        fit(frame[["x"]], frame.y[::-1])
    with pytest.raises(engine.InputError, match="indexes of X and weights differ"):
        fit(frame[["x"]], frame.y, weights=frame.y[::-1])


@pytest.mark.parametrize("fit", [engine.fit, RobustRegressor().fit])
def test_masked_values_are_refused(fit):
    with pytest.raises(engine.InputError, match="y is masked at index 3"):
        fit(HOURS[:, None], np.ma.masked_array(Y, HOURS == 3))
    with pytest.raises(engine.InputError, match="X is masked at index 5"):
        fit(np.ma.masked_equal(HOURS[:, None], 5), Y)
    assert engine.fit(HOURS, np.ma.masked_array(Y, False)).coef == pytest.approx(PER_SECOND * 3600)


@pytest.mark.parametrize("gap", [None, np.nan])
@pytest.mark.parametrize("kind", [list, pd.Series, lambda v: pd.Series(v, dtype="string"), pd.Categorical])
def test_a_missing_label_is_no_class(kind, gap):
    with pytest.raises(engine.InputError, match="no label at index 2"):
        engine.fit(HOURS[:6], kind(["a", "a", gap, "a", gap, "a"]), loss="logistic", lam=0.1)


@pytest.mark.parametrize(
    "stored",
    [
        *(MOMENTS.as_unit(unit) for unit in ("s", "ms", "us", "ns")),
        MOMENTS.tz_localize("UTC").tz_convert("Asia/Tokyo"),
        pd.Series(list(MOMENTS.to_pydatetime()), dtype=object),
    ],
)
def test_dates_are_seconds_however_they_are_stored(stored):
    other = np.sin(HOURS)
    alone, beside = pd.DataFrame({"t": stored}), pd.DataFrame({"t": stored, "u": other})
    assert engine.fit(alone.t, Y).coef[0] == pytest.approx(PER_SECOND)
    assert engine.fit(beside, Y).coef == pytest.approx(engine.fit(np.c_[HOURS * 3600, other], Y).coef)
    later = pd.DataFrame({"t": MOMENTS.as_unit("ms")})
    for fit in (engine.fit(alone, Y), RobustRegressor().fit(alone, Y)):
        assert fit.predict(later) == pytest.approx(Y, abs=5e-4)


def test_python_dates_and_durations_are_seconds():
    days = [date(2024, 1, 1) + timedelta(days=int(i)) for i in HOURS]
    fit = engine.fit(days, Y)
    assert fit.coef[0] == pytest.approx(PER_SECOND / 24)
    assert fit.predict([datetime(2024, 1, 3)]) == pytest.approx(fit.fitted[2])
    assert engine.fit([timedelta(hours=h) for h in HOURS], Y).coef[0] == pytest.approx(PER_SECOND)


def test_polars_dates_are_seconds():
    frame = pl.DataFrame({"t": MOMENTS.as_unit("ms").to_numpy(), "u": np.sin(HOURS)})
    expected = engine.fit(np.c_[HOURS * 3600, np.sin(HOURS)], Y).coef
    assert engine.fit(frame, Y).coef == pytest.approx(expected)
    assert RobustRegressor().fit(frame, Y).coef_ == pytest.approx(expected)


def test_predict_takes_its_columns_from_a_frame_with_others():
    frame = pd.DataFrame({"well": list("abcdefghijkl"), "u": np.sin(HOURS), "x": HOURS, "y": Y})
    for fit in (engine.fit(frame[["x", "u"]], Y), RobustRegressor().fit(frame[["x", "u"]], Y)):
        assert fit.predict(frame) == pytest.approx(fit.predict(frame[["x", "u"]]))
