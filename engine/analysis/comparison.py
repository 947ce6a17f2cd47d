"""One model under each loss, and a measure of prediction that is fair to all of them."""

from engine.arrays import Data
from engine.errors import InputError
from engine.fitting import Job
from engine.irls.scale import QUARTILE
from engine.losses import LOSSES
from engine.progress import Progress, without_shares
from engine.results.fit import Fit
from engine.selection.cross_validation import CrossValidation, Refitter


def compare_losses(fit: Fit, data: Data, progress: Progress | None = None) -> dict[str, Fit | InputError]:
    """The fit's model under each loss of its kind, or that loss's refusal. `data` is the fit's own."""
    names = [name for name, loss in LOSSES.items() if loss.classifies == fit.loss.classifies]
    found: dict[str, Fit | InputError] = {}
    for name in names:
        if progress:
            progress(len(found) / len(names))
        found[name] = fit if name == fit.spec.loss else under_loss(name, fit, data, progress)
    return found


def under_loss(loss: str, fit: Fit, data: Data, progress: Progress | None = None) -> Fit | InputError:
    """The loss takes its own automatic δ and start, since neither means the same under another."""
    try:
        spec = fit.spec.replace(loss=loss, delta="auto", start=None)
        return Job(data, spec, without_shares(progress), fit.design).fit()
    except InputError as error:
        return error


def held_out_miss(fit: Fit, data: Data) -> float | None:
    """The median size of a held-out residual; None for a classifier, or where folds cannot be fitted."""
    if fit.loss.classifies:
        return None
    try:
        validation = CrossValidation(Refitter(lambda: data))
        return QUARTILE * validation.spread(validation.hold_out(fit.spec))
    except InputError:
        return None
