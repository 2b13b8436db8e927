"""How a message names the option that would mend a fault.

It is a Python keyword, unless a front end, such as a command line, spells it in its own way.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(frozen=True)
class Keyword:
    """An option, for an f-string. Its `value` is True for a switch, and a tuple for a choice.

    `method` is a call that does the same, for those who already have the object.
    """

    name: str
    value: bool | str | tuple[str, ...] | dict[str, str] | None = None
    method: str = ""

    def __str__(self) -> str:
        return _spellings[-1](self)


def _in_python(keyword: Keyword) -> str:
    if keyword.value is None:
        return f"`{keyword.name}`"
    choices = keyword.value if isinstance(keyword.value, tuple) else [keyword.value]
    given = f"{keyword.name}={' or '.join(map(repr, choices))}"
    return f"{given} (or {keyword.method})" if keyword.method else given


# No ContextVar, as a server's and a fit's threads would not inherit it.
_spellings: list[Callable[[Keyword], str]] = [_in_python]


@contextmanager
def spelled_by(spelling: Callable[[Keyword], str]) -> Iterator[None]:
    """Within it, every message of this process names its options by `spelling`."""
    _spellings.append(spelling)
    try:
        yield
    finally:
        _spellings.pop()
