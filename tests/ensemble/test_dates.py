"""Dates as people write them."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emulation.ensemble.readers.dates import Dates, describe

FORMS = [
    "%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%Y.%m.%d", "%Y-%m-%dT13:05:00Z", "%Y-%m-%d 00:00:00",
    "%Y-%m-%d 13:05:00.5+04:00", "%d %B %Y", "%d-%b-%Y", "%d%b%Y", "%B %d, %Y", "%b. %d %Y 1:05 pm",
    "%A, %d %B %Y", "%a %b %d %Y", "%Y %B %d",
]  # fmt: skip
DAYS = st.dates(date(1000, 1, 1), date(2100, 1, 1))


def read(*texts, order=None):
    dates = Dates.of(texts, order)
    return [describe(dates.read(text).middle) for text in texts]


@given(DAYS)
def test_every_unambiguous_form_gives_the_same_day(day):
    assert read(*map(day.strftime, FORMS)) == [day.isoformat()] * len(FORMS)


@given(DAYS, st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m-%d-%Y 12:00"]))
def test_one_date_proves_the_order_of_the_rest(day, form):
    assert read(day.strftime(form), date(1997, 6, 25).strftime(form))[0] == day.isoformat()


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("1902", 1902, 1903),
        ("AD 79", 79, 80),
        ("472 A.D.", 472, 473),
        ("1500 BCE", -1499, -1498),
        ("1997.48", 1997.48, 1997.48),
        ("1997,5", 1997.5, 1997.5),
        ("Feb 1997", 1997 + 31 / 365, 1997 + 59 / 365),
        ("02/1997", 1997 + 31 / 365, 1997 + 59 / 365),
        ("the 1st of Sept 1996", 1996 + 244 / 366, 1996 + 245 / 366),
    ],
)
def test_a_date_spans_its_day_month_or_year(text, start, end):
    span = Dates.of([text]).read(text)
    assert (span.start, span.end) == pytest.approx((start, end), abs=1e-9)


def test_an_order_may_be_given_and_a_day_that_is_its_month_needs_none():
    assert read("03/04/1997", order="month-first") == ["1997-03-04"]
    assert read("04/04/1997") == ["1997-04-04"]


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (["03/04/1997", "05/06/1998"], "could have its day or its month first"),
        (["25/06/1997", "06/26/1997"], "is not day-first"),
        (["25/06/97"], "year in full"),
        (["25-Jun-97"], "year in full"),
        (["1997.06", "1998.11"], "a month or a decimal year"),
        (["35606"], "spreadsheet's day number"),
        (["1997-02-30"], "no day of the calendar"),
        (["1997-00-10"], "no day of the calendar"),
        (["25 Ju 1997"], "is not a date"),
        (["1996-1997"], "is not a date"),
        (["-79"], "is not a date"),
        ([""], "is empty"),
    ],
)
def test_what_is_ambiguous_or_no_date_is_refused(texts, cause):
    with pytest.raises(ValueError, match=cause):
        read(*texts)
