"""Tables as people save them: CSV with any usual separator, TSV or xlsx."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress, islice

import numpy as np
import pandas as pd
lazy import openpyxl

from emulation import files
from emulation.arrays import Array
from emulation.ensemble.units import is_unit
from emulation.errors import InputError
from emulation.keywords import Keyword

MAX_ROWS = 250_000
PLAIN_DIGITS = str.maketrans("０１２３４５６７８９．，＋－−–", "0123456789.,+---")
_HEADER_WITHIN = 30
_WORD = re.compile(r"\w")
_UNIT = re.compile(r"[(\[]([^()\[\]]*)[)\]]\s*$")
# No locale reads these another way. Nearly every number is one, and they are quick to tell.
_PLAIN = re.compile(r"-?\d+(?:\.(?:\d\d?|\d{4,}(?:e[+-]\d+)?))?", re.ASCII)
_GROUPED = r"[1-9]\d{0,2}(?:%s\d{3})+"


def _flattened(heading: str) -> str:
    """With log₁₀(V) as log10_V, so that brackets hold only a unit."""
    text = heading.strip().replace("₁₀", "10")
    return re.sub(r"\b(log(?:_?10)?|ln)\s*\(([^()]*)\)", r"\1_\2", text, flags=re.IGNORECASE)


def normalise(heading: str) -> str:
    """A column's name in lower case with underscores, less any unit in brackets."""
    return re.sub(r"[\W_]+", "_", _UNIT.sub("", _flattened(heading)).casefold()).strip("_")


def _decimal_mark(text: str) -> str | None:
    """The mark that a number proves to be decimal: "1,5" does, but "1,500" proves nothing."""
    digits = text.lstrip("+-")
    for mark, other in (".", ","), (",", "."):
        grouped = _GROUPED % re.escape(mark)
        grouped_by_other = _GROUPED % re.escape(other)
        if re.fullmatch(rf"(?:\d*|{grouped_by_other})[{mark}]\d+(?:[eE][+-]?\d+)?", digits):
            return None if re.fullmatch(grouped, digits) else mark
        if re.fullmatch(grouped_by_other, digits) and digits.count(other) > 1:
            return mark
    return None


def _tidy_number(text: str) -> str:
    plain = text.translate(PLAIN_DIGITS).rstrip("°º ")
    return re.sub(r"(?<=\d)[\s'’](?=\d{3})", "", plain)


def _is_data(row: list[str], header: list[str]) -> bool:
    """Not a rule, a repeated header or a comment. A full row is data even if it starts with #."""
    full = len(row) == len(header) and any(row[1:])
    worded = bool(_WORD.search("".join(row)))
    return worded and row != header and (full or not row[0].startswith("#"))


def _units_in(row: list[str]) -> list[str] | None:
    """Each cell's unit, if this is a row of units and not of values."""
    cells = [re.sub(r"^[(\[](.*)[)\]]$", r"\1", cell).strip("-– ") for cell in row]
    known = [
        is_unit(cell) or bool(re.fullmatch(r"(°|deg\w*)[ _]?[a-zA-Z]+", cell)) for cell in cells
    ]
    pairs = list(zip(row, cells, known, strict=True))
    values = [cell for _, cell, unit in pairs if not unit and re.search(r"^\W*\w?\W*\d", cell)]
    bracketed = any(raw.startswith(("(", "[")) for raw in row)
    return cells if (any(known) or bracketed) and not values else None


@dataclass(frozen=True)
class Table:
    """Text cells under a header, with the line on which each row stands."""

    name: str
    header: list[str]
    rows: list[list[str]]
    lines: list[int]
    separator: str | None  # None for a spreadsheet
    row_word: str = "line"  # What a message calls a row.

    @classmethod
    def of_attributes(cls, name: str, table: pd.DataFrame) -> Table:
        """From a vector file's attributes, so that they are read by the same rules."""
        cells = [list(map(_cell, table[column].astype(object))) for column in table]
        rows = [[column[row] for column in cells] for row in range(len(table))]
        return cls(name, list(map(str, table)), rows, list(range(1, len(rows) + 1)), None, "shape")

    @classmethod
    def read(
        cls, content: bytes, name: str, expected: Callable[[str], bool], encoding: str | None = None
    ) -> Table | None:
        """The header is the first row with an `expected` heading, so titles may precede it."""
        for separator, rows in _splittings(content, name, encoding):
            if len(rows) > MAX_ROWS:
                raise InputError(f"{name} has {len(rows):,} rows; the limit is {MAX_ROWS:,}.")
            for at, header in enumerate(rows[:_HEADER_WITHIN]):
                if any(map(expected, header)) and (len(header) > 1 or separator in (None, "")):
                    later = enumerate(rows[at + 1 :], at + 2)
                    body = [(line, row) for line, row in later if _is_data(row, header)]
                    return cls._checked(name, header, body, separator)
        return None

    @classmethod
    def _checked(
        cls, name: str, header: list[str], body: list[tuple[int, list[str]]], separator: str | None
    ) -> Table:
        if separator == " " and header[0] == "#":  # As numpy.savetxt writes it.
            header = header[1:]
        if body and (units := _units_in(body[0][1])):
            if separator == " " and len(units) != len(header):
                raise InputError(f"{name}, line {body[0][0]}: give a unit, or -, for every column.")
            pairs = zip(header, units + [""] * len(header), strict=False)
            header = [f"{heading} ({unit})" if unit else heading for heading, unit in pairs]
            body = body[1:]
        if not body:
            raise InputError(f"{name} has a header but no rows.")
        width = max(i for i, cell in enumerate(header) if cell) + 1
        for line, row in body:
            if separator is not None and any(row[width:]):
                raise InputError(f"{name}, line {line}: there are more values than column names.")
            if separator == " " and not all([*row, ""][:width]):  # Later values would shift left.
                raise InputError(f"{name}, line {line}: there are fewer values than column names.")
        rows = [(row + [""] * width)[:width] for _, row in body]
        return cls(name, header[:width], rows, [line for line, _ in body], separator)

    def select(self, wanted: Sequence[bool]) -> Table:
        """Some of its rows."""
        rows, lines = list(compress(self.rows, wanted)), list(compress(self.lines, wanted))
        return replace(self, rows=rows, lines=lines)

    def find(self, wanted: Callable[..., bool]) -> int | None:
        """The one column whose heading is `wanted`."""
        found = [i for i, cell in enumerate(self.header) if wanted(cell)]
        if len(found) > 1:
            both = " and ".join(repr(self.header[i]) for i in found)
            raise InputError(f"{self.name}: the columns {both} name the same thing. Keep one.")
        return found[0] if found else None

    def unit(self, column: int) -> str:
        """What stands in brackets after the column's name."""
        match = _UNIT.search(_flattened(self.header[column]))
        return match[1].strip() if match else ""

    def text(self, column: int) -> list[str]:
        """A column's cells."""
        return [row[column] for row in self.rows]

    @cached_property
    def _marks(self) -> set[str]:
        marks = {_decimal_mark(_tidy_number(cell)) for row in self.rows for cell in row}
        return {mark for mark in marks if mark}

    def _number(self, text: str, small: bool) -> float:
        """Raises ValueError with the cause."""
        if _PLAIN.fullmatch(text):
            return float(text)
        text = _tidy_number(text)
        mark = _decimal_mark(text)
        doubtful = mark is None and re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", text)
        if doubtful and small:
            mark = text[-4]
        elif doubtful:
            # A semicolon marks a locale in which 1.234 may well be a thousand.
            if len(self._marks) != 1 and ("," in text or self.separator == ";" or self._marks):
                raise ValueError(
                    "could have a decimal mark or a thousands separator; remove separators"
                )
            mark = next(iter(self._marks), ".")
        if mark:
            text = text.replace("," if mark == "." else ".", "").replace(",", ".")
        if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", text):
            raise ValueError("is not a number" if text else "is empty")
        return float(text)

    def parsed[Value](self, column: int, parse: Callable[[str], Value]) -> list[Value]:
        """A column's values. What `parse` raises is reported with the cell's line."""
        values = []
        for line, text in zip(self.lines, self.text(column), strict=True):
            try:
                values.append(parse(text))
            except InputError as error:
                raise InputError(f"{self.name}, {self.row_word} {line}: {error}") from error
            except ValueError as error:
                cell = f"{self.row_word} {line}: {self.header[column]} {text[:40]!r}"
                raise InputError(f"{self.name}, {cell} {error}.") from error
        return values

    def numbers(self, column: int, *, small: bool = False) -> Array:
        """A column's numbers. In a `small` one, such as of angles, "12,125" has no thousands."""
        return np.array(self.parsed(column, partial(self._number, small=small)))

    def counts(self, column: int) -> Array:
        """A column's counts of people or things, which cannot be negative."""

        def count(text: str) -> float:
            if (value := self._number(text, small=False)) < 0:
                raise ValueError("is negative")
            return value

        return np.array(self.parsed(column, count))

    def shares(self, column: int) -> Array:
        """A column's shares, from 0 to 1. It is in per cent where its heading or a cell says so."""
        all_percent = bool(re.search(r"%|per_?cent|(?<![a-z])pct", self.header[column].casefold()))

        def share(text: str) -> float:
            percent = all_percent or text.endswith("%")
            value = self._number(text.removesuffix("%"), small=True) / (100 if percent else 1)
            if not 0 <= value <= 1:
                raise ValueError("must be from 0 to 1, or from 0% to 100%")
            return value

        return np.array(self.parsed(column, share))


def _splittings(
    content: bytes, name: str, encoding: str | None
) -> Iterator[tuple[str | None, list[list[str]]]]:
    """The file as rows of cells: each sheet of a workbook, or text split by each separator."""
    if zipfile.is_zipfile(io.BytesIO(content)):
        yield from ((None, rows) for rows in _sheets(content, name))
        return
    remedy = (
        f"Save it as UTF-8 (in Excel, CSV UTF-8), or give its {Keyword('encoding')}, "
        "such as cp1252."
    )
    text = files.decode(content, name, encoding, remedy)
    for separator in filter(text.__contains__, ("\t", ";", ",", "|", " ", "")):
        reader = csv.reader(
            io.StringIO(text, newline=None), delimiter=separator or "\x1f", skipinitialspace=True
        )
        try:
            yield separator, [[cell.strip() for cell in row] for row in reader]
        except csv.Error as error:
            raise InputError(f"{name} cannot be read as a table: {error}.") from error


def _cell(value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        # The exponent tells `_decimal_mark` that it has no separators.
        return f"{value:.16e}" if value % 1 else f"{value:.0f}"
    return str(value).strip()


def _sheets(content: bytes, name: str) -> list[list[list[str]]]:
    try:
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        return [
            [
                list(map(_cell, row))
                for row in islice(sheet.iter_rows(values_only=True), MAX_ROWS + 1)
            ]
            for sheet in book.worksheets
            if sheet.sheet_state == "visible"
        ]
    except (OSError, KeyError, ValueError, SyntaxError, zipfile.BadZipFile) as error:
        raise InputError(f"{name} cannot be read as an xlsx workbook: {error}.") from error
