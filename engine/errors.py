"""The one error that bad input raises."""


class InputError(ValueError):
    """The data or the options cannot be used. The message is one line that names the cause."""
