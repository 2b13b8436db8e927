"""Dates as people write them. Time is counted in years, so that any century will do."""

import calendar
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Literal

from emulation.ensemble.readers.tables import PLAIN_DIGITS

Order = Literal["day-first", "month-first"]

_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_CLOCK = r"(?:t|[\s,]+(?:at )?)\d{1,2}[:h]\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]\.?m\.?)?"
_ZONE = r"\s*(?:z|utc|gmt|lt)?\s*(?:[+-]\d\d:?(?:\d\d)?)?$"
_FILLER = r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|of|the)\b"
_ORDINAL = r"(?<=\d)(?:st|nd|rd|th)\b"
_DECIMAL_YEAR = r"\d{3,4}[.,]\d+|\d\.\d+e\+0[23]"
_LIKE_A_MONTH = r"\d{4}[.,](?:0[1-9]|1[0-2])"
_NO_DATE = "is not a date such as 1997-06-25, 25 June 1997, June 1997 or 1997"
_LAST_YEAR = 2200


@dataclass(frozen=True)
class Span:
    """The day, month or year that a date names."""

    start: float
    end: float

    @property
    def middle(self) -> float:
        """When an event of that date counts as having happened."""
        return (self.start + self.end) / 2


def _days_in(year: int) -> int:
    return 365 + calendar.isleap(year)


def _span(year: int, month: int | None = None, day: int | None = None) -> Span:
    if year > _LAST_YEAR:
        raise ValueError(f"{_NO_DATE}. If it is a spreadsheet's day number, format it as a date")
    if month is None:
        return Span(year, year + 1)
    try:
        before = date(year, month, 1 if day is None else day).timetuple().tm_yday - 1
    except ValueError:
        raise ValueError("is no day of the calendar") from None
    days = calendar.monthrange(year, month)[1] if day is None else 1
    return Span(year + before / _days_in(year), year + (before + days) / _days_in(year))


def describe(time: float) -> str:
    """The day in which a time falls; or its year, if that is long ago."""
    year = int(time // 1)
    if year < 1000:
        return f"AD {year}" if year > 0 else f"{1 - year} BC"
    days = min(int((time - year) * _days_in(year) + 1e-6), _days_in(year) - 1)
    return date.fromordinal(date(year, 1, 1).toordinal() + days).isoformat()


def _tidy(text: str) -> str:
    plain = re.sub(_CLOCK + _ZONE, "", text.translate(PLAIN_DIGITS).casefold().strip())
    return re.sub(f"{_FILLER}|{_ORDINAL}", "", plain).strip(" ,.")


def _numeric(text: str) -> tuple[int, int, int] | None:
    """Of a date in figures with its year last, whose day and month could be either way round."""
    found = re.fullmatch(r"(\d\d?) ?[-/. ] ?(\d\d?) ?[-/. ] ?(\d{4})", text)
    return (int(found[1]), int(found[2]), int(found[3])) if found else None


def _month_named(word: str) -> int:
    found = [i for i, name in enumerate(_MONTHS, 1) if len(word) > 2 and name.startswith(word)]
    if not found:
        raise ValueError(_NO_DATE)
    return found[0]


def _in_words(word: str, numbers: list[str]) -> Span:
    if word in ("ad", "ce", "bc", "bce") and len(numbers) == 1:
        return _span(1 - int(numbers[0]) if word.startswith("b") else int(numbers[0]))
    month = _month_named(word)
    *days, year = sorted(numbers, key=len) or [""]
    if len(days) > 1 or not year:
        raise ValueError(_NO_DATE)
    if len(year) < 3:
        raise ValueError("does not give its year in full")
    return _span(int(year), month, *map(int, days))


def _in_figures(numbers: list[str]) -> Span:
    match list(map(len, numbers)):
        case [8]:
            return _span(int(numbers[0][:4]), int(numbers[0][4:6]), int(numbers[0][6:]))
        case [3 | 4 | 5] | [4, 1 | 2] | [4, 1 | 2, 1 | 2]:
            return _span(*map(int, numbers))
        case [1 | 2, 4]:
            return _span(int(numbers[1]), int(numbers[0]))
        case [1 | 2] | [1 | 2, 1 | 2] | [1 | 2, 1 | 2, 2]:
            raise ValueError("does not give its year in full")
    raise ValueError(_NO_DATE)


@dataclass(frozen=True)
class Dates:
    """How some dates are written, as far as that is known. `decimal` years are such as 1997.48."""

    order: Order | None = None
    decimal: bool = False

    @classmethod
    def of(cls, texts: Iterable[str], order: Order | None = None) -> Dates:
        """A date such as 25/06/1997 proves the order of all the others, unless one is given."""
        tidy = list(map(_tidy, texts))
        for first, second, _ in filter(None, map(_numeric, tidy)):
            if order is None and max(first, second) > 12:
                order = "day-first" if first > 12 else "month-first"
        decimals = (each for each in tidy if re.fullmatch(_DECIMAL_YEAR, each))
        return cls(order, not all(re.fullmatch(_LIKE_A_MONTH, each) for each in decimals))

    def _either_way(self, first: int, second: int, year: int) -> Span:
        if self.order is None and first != second and max(first, second) <= 12:
            raise ValueError(
                "could have its day or its month first. Say which, or write it as year-month-day"
            )
        day_first = self.order == "day-first" if self.order else first > 12
        month, day = (second, first) if day_first else (first, second)
        if month > 12 >= day:
            raise ValueError(f"is not {self.order}, as the dates are taken to be")
        return _span(year, month, day)

    def read(self, text: str) -> Span:
        """Raises ValueError with the cause. A time of day is ignored."""
        tidy = _tidy(text)
        if not tidy:
            raise ValueError("is empty")
        if re.fullmatch(_DECIMAL_YEAR, tidy):
            if not self.decimal and re.fullmatch(_LIKE_A_MONTH, tidy):
                raise ValueError("could be a month or a decimal year. Write it as year-month")
            time = float(tidy.replace(",", "."))
            _span(int(time))
            return Span(time, time)
        if numeric := _numeric(tidy):
            return self._either_way(*numeric)
        tidy = re.sub(r"\b([abc])\.(?=[cde]\b)", r"\1", tidy)  # A.D., B.C. and C.E.
        words = re.findall(r"[a-z]+", tidy)
        numbers = re.findall(r"[0-9]+", tidy)
        if len(words) > 1 or not re.fullmatch(r"[a-z0-9][-a-z0-9/., ]*", tidy):
            raise ValueError(_NO_DATE)
        return _in_words(words[0], numbers) if words else _in_figures(numbers)
