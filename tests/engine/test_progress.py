import inspect
from pathlib import Path

import pytest

import engine
from engine.arrays import Data
from engine.fitting import Job
from engine.selection.sweep import sweeping
from tests.problems import problem

DATA = Data.of(*problem(1, n=3000, p=3))


class Cancelled(Exception):
    pass


def cancel_inside(module):
    def progress(share):
        if Path(inspect.currentframe().f_back.f_back.f_code.co_filename).stem == module:
            raise Cancelled

    return progress


@pytest.mark.parametrize("run", [Job.fit, lambda job: list(job.steps())], ids=["fit", "steps"])
@pytest.mark.parametrize(
    ("module", "options"),
    [
        ("loop", {}),
        ("fast_s", {"loss": "mm"}),
        ("starts", {"loss": "tukey", "lam": 0.1}),
        ("interior", {"loss": "l1"}),
        ("path", {"loss": "l2", "penalty": "lasso"}),
    ],
)
def test_long_work_can_be_cancelled_from_inside(module, options, run):
    with pytest.raises(Cancelled):
        run(Job(DATA, engine.Spec(**options), cancel_inside(module)))
    assert engine.fit(DATA.X, DATA.y, **options).status == "converged"


def test_a_paused_sweep_hears_nothing_of_other_fits():
    heard = []
    running = sweeping(DATA, engine.Spec(), "degree", progress=heard.append)
    next(running)
    count = len(heard)
    engine.fit(DATA.X, DATA.y)
    assert 0 < count == len(heard)


def test_the_share_done_only_grows():
    heard = []
    Job(DATA.take(slice(40)), engine.Spec(degree="cv", delta="cv"), heard.append)
    shares = [share for share in heard if share is not None]
    assert shares == sorted(shares)
    assert 0.9 < shares[-1] < 1
