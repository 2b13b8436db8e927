"""The errors that are fit to show to a user."""


class InputError(ValueError):
    """Input that Ghaut cannot use. The message names the cause and is fit to show to a user."""


class FieldError(InputError):
    """One value is at fault, so that a form can point to it.

    `where` is its path of keys. `cause` follows its name, and so names no key itself.
    """

    def __init__(self, message: str, where: tuple[str | int, ...] = (), cause: str = ""):
        super().__init__(message)
        self.where = where
        self.cause = cause or message


class OverwriteError(Exception):
    """A command's output is also its input. It is no InputError, which `skip_bad` would pass."""


class Needed(InputError):
    """Nothing is wrong, but something has yet to be given."""
