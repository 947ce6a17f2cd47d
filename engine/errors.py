"""The one error that bad input raises."""

#: The reason given where a run ends without an answer.
NOT_CONVERGED = "the fit did not converge"


class InputError(ValueError):
    """The data or the options cannot be used. The message is one line that names the cause."""
