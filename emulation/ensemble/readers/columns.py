"""The columns that tables and vector files share: names, counts, and shares."""

import re
from collections.abc import Sequence

from emulation.ensemble.readers.tables import normalise
from emulation.ensemble.zones import MAX_NAME

# In order of preference.
NAMES = (
    "name", "place", r"\w+_name", "site", "station", "location", "town", "village", "zone", "road",
    r"name_\w+|nom(?:bre|e)?|title", "label", "id",
)  # fmt: skip
_OF = r"(?:(?:n|no|num|number|total)_(?:of_)?)?"
PEOPLE_HEADING = (
    rf"{_OF}(?:pop(?:ulation)?|people|persons|residents|inhabitants|occupants)"
    r"(?:_?\d+|_(?:count|total|est|estimate|max))*"
)


def is_named(pattern: str, heading: str) -> bool:
    """Whether a heading, once normalised, matches a regular expression."""
    return bool(re.fullmatch(pattern, normalise(heading)))


def named(headings: Sequence[str], pattern: str) -> list[int]:
    """The positions of the headings that match."""
    return [i for i, heading in enumerate(headings) if is_named(pattern, heading)]


def tidy_text(text: str) -> str:
    """On one line, and with no character that SVG forbids."""
    text = re.sub(r"^'(?=[=+\-@])", "", text)  # How Ghaut's own tables keep a name as text.
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())


def tidy_name(text: str) -> str:
    """`tidy_text`, of a length that suits a name. Raises ValueError with the cause."""
    name = tidy_text(text)
    if not 0 < len(name) <= MAX_NAME:
        raise ValueError(f"needs 1 to {MAX_NAME} characters")
    return name
