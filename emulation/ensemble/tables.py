"""Tables as people save them: CSV with any usual separator, TSV or xlsx."""

import csv
import io
import re
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from emulation import files
from emulation.arrays import Array
from emulation.errors import InputError

MAX_ROWS = 100_000
_HEADER_WITHIN = 30
_UNIT = re.compile(r"[(\[]([^()\[\]]*)[)\]]\s*$")
_GROUPED = r"[1-9]\d{0,2}(?:%s\d{3})+"


def normalise(header: str) -> str:
    """A column's name in lower case with underscores, less any unit in brackets."""
    name = re.sub(r"(log(?:_?10)?)\s*\(([^()]*)\)", r"\1_\2", header.strip(), flags=re.IGNORECASE)
    return re.sub(r"[\W_]+", "_", _UNIT.sub("", name).casefold()).strip("_")


def _decimal_mark(text: str) -> str | None:
    """The mark that a number proves to be decimal: "1,5" does, but "1,500" proves nothing."""
    digits = text.lstrip("+-")
    for mark, other in (".", ","), (",", "."):
        grouped, grouped_by_other = _GROUPED % re.escape(mark), _GROUPED % re.escape(other)
        if re.fullmatch(rf"(?:\d*|{grouped_by_other})[{mark}]\d+(?:[eE][+-]?\d+)?", digits):
            return None if re.fullmatch(grouped, digits) else mark
        if re.fullmatch(grouped_by_other, digits) and digits.count(other) > 1:
            return mark
    return None


def _tidy_number(text: str) -> str:
    return re.sub(r"(?<=\d)[\s'’](?=\d{3})", "", text.replace("−", "-").rstrip("°º "))


def _is_data(row: list[str], header: list[str]) -> bool:
    """Not blank, a repeated header or a comment. A full row is data even if it starts with #."""
    full = len(row) == len(header) and any(row[1:])
    return any(row) and row != header and (full or not row[0].startswith("#"))


@dataclass(frozen=True)
class Table:
    """Text cells under a header, with the line on which each row stands."""

    name: str
    header: list[str]
    rows: list[list[str]]
    lines: list[int]
    separator: str | None  # None for a spreadsheet

    @classmethod
    def read(cls, content: bytes, name: str, expected: Collection[str]) -> "Table":
        """The header is the first row with an `expected` name, so titles may precede it."""
        for separator, rows in _splittings(content, name):
            if len(rows) > MAX_ROWS:
                raise InputError(f"{name} has {len(rows):,} rows; the limit is {MAX_ROWS:,}.")
            for at, header in enumerate(rows[:_HEADER_WITHIN]):
                named = any(normalise(cell) in expected for cell in header)
                if named and (len(header) > 1 or separator in (None, "")):
                    body = [
                        (i, row)
                        for i, row in enumerate(rows, 1)
                        if i > at + 1 and _is_data(row, header)
                    ]
                    return cls._checked(name, header, body, separator)
        raise InputError(
            f"{name} has no header with a column named {next(iter(expected))}, or the like."
        )

    @classmethod
    def _checked(
        cls, name: str, header: list[str], body: list[tuple[int, list[str]]], separator: str | None
    ) -> "Table":
        if not body:
            raise InputError(f"{name} has a header but no rows.")
        if separator == " " and header[0] == "#":  # As numpy.savetxt writes it.
            header = header[1:]
        width = max(i for i, cell in enumerate(header) if cell) + 1
        for line, row in body:
            if separator is not None and any(row[width:]):
                raise InputError(f"{name}, line {line}: there are more values than column names.")
            if separator == " " and not all([*row, ""][:width]):  # Later values would shift left.
                raise InputError(f"{name}, line {line}: there are fewer values than column names.")
        rows = [(row + [""] * width)[:width] for _, row in body]
        return cls(name, header[:width], rows, [line for line, _ in body], separator)

    def find(self, names: Collection[str]) -> int | None:
        """The one column with any of these names."""
        found = [i for i, cell in enumerate(self.header) if normalise(cell) in names]
        if len(found) > 1:
            both = " and ".join(repr(self.header[i]) for i in found)
            raise InputError(f"{self.name}: the columns {both} name the same thing. Keep one.")
        return found[0] if found else None

    def unit(self, column: int) -> str:
        """What stands in brackets after the column's name."""
        header = self.header[column]
        match = _UNIT.search(header)
        return (
            match[1].strip()
            if match and normalise(match[1]) not in normalise(header).split("_")
            else ""
        )

    def text(self, column: int) -> list[str]:
        return [row[column] for row in self.rows]

    @cached_property
    def _marks(self) -> set[str]:
        marks = {_decimal_mark(_tidy_number(cell)) for row in self.rows for cell in row}
        return {mark for mark in marks if mark}

    def _number(self, text: str) -> float:
        """Raises ValueError with the cause."""
        text = _tidy_number(text)
        mark = _decimal_mark(text)
        if mark is None and re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", text):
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

    def numbers(self, column: int) -> Array:
        values = np.empty(len(self.rows))
        for i, text in enumerate(self.text(column)):
            try:
                values[i] = self._number(text)
            except ValueError as error:
                where = f"{self.name}, line {self.lines[i]}"
                raise InputError(
                    f"{where}: {self.header[column]} {text[:40]!r} {error}."
                ) from error
        return values


def _splittings(content: bytes, name: str) -> Iterator[tuple[str | None, list[list[str]]]]:
    """The file as rows of cells: each sheet of a workbook, or text split by each separator."""
    if zipfile.is_zipfile(io.BytesIO(content)):
        yield from ((None, rows) for rows in _sheets(content, name))
        return
    text = files.decode(content, name)
    for separator in "\t", ";", ",", "|", " ", "":
        reader = csv.reader(
            io.StringIO(text, newline=None), delimiter=separator or "\x1f", skipinitialspace=True
        )
        try:
            yield separator, [[cell.strip() for cell in row] for row in reader]
        except csv.Error as error:
            raise InputError(f"{name} cannot be read as a table: {error}.") from error


def _sheets(content: bytes, name: str) -> list[list[list[str]]]:
    from itertools import islice

    import openpyxl  # Slow to import.

    def cell(value: object) -> str:
        # A stored number has no separators; the exponent says so to `_decimal_mark`.
        return (
            f"{value:.16e}"
            if isinstance(value, float) and value % 1
            else ""
            if value is None
            else str(value).strip()
        )

    try:
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        return [
            [
                list(map(cell, row))
                for row in islice(sheet.iter_rows(values_only=True), MAX_ROWS + 1)
            ]
            for sheet in book.worksheets
            if sheet.sheet_state == "visible"
        ]
    except (OSError, KeyError, ValueError, SyntaxError, zipfile.BadZipFile) as error:
        raise InputError(f"{name} cannot be read as an xlsx workbook: {error}.") from error
