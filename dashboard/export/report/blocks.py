"""What a report is made of, whatever its format. All of it is plain text, or a picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

_MOST_LINES = 120
_FIRST_LINES = 40


@dataclass(frozen=True)
class Heading:
    """That of a `chapter` starts a page."""

    text: str
    chapter: bool = False


@dataclass(frozen=True)
class Paragraph:
    """A warning stands out, and a note is small."""

    text: str
    kind: Literal["plain", "warning", "note"] = "plain"


@dataclass(frozen=True)
class Bullets:
    """A list."""

    items: Sequence[str]


@dataclass(frozen=True, eq=False)
class TextTable:
    """Of text, with the rows' names first."""

    cells: pd.DataFrame

    @property
    def rows(self) -> list[list[str]]:
        """The headings come first."""
        head = [str(self.cells.columns.name or ""), *map(str, self.cells.columns)]
        return [head, *(list(map(str, row)) for row in self.cells.itertuples())]


@dataclass(frozen=True)
class Picture:
    """`words` are for a reader who cannot see it."""

    png: bytes
    words: str


@dataclass(frozen=True)
class Attached:
    """A file that goes with the report, and is printed in it unless it is long."""

    name: str
    text: str

    @property
    def printed(self) -> str:
        """Its text, or the start of it."""
        lines = [line for line in self.text.splitlines() if line]
        if len(lines) <= _MOST_LINES and len(self.text) <= _MOST_LINES * 200:
            return "\n".join(lines)
        return "\n".join(
            [*(line[:90] for line in lines[:_FIRST_LINES]), "… The file has the rest."]
        )


type Block = Heading | Paragraph | Bullets | TextTable | Picture | Attached
