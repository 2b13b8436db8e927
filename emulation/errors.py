"""The one error that bad input raises."""


class InputError(ValueError):
    """Input that Ghaut cannot use. The message names the cause and is fit to show to a user."""
