"""The errors that are fit to show to a user."""


class InputError(ValueError):
    """Input that Ghaut cannot use. The message names the cause and is fit to show to a user."""


class OverwriteError(Exception):
    """A command's output is also its input. It is no InputError, which --skip-bad would pass."""
