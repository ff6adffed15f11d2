"""Reads dates, and refuses those that could be either day or month first."""

import datetime
import re
from collections.abc import Iterable

import dateutil.parser

_TIME = re.compile(r"(,?\s+|T)\d{1,2}[:.]\d\d([:.,]\d+)*\s*([ap]\.?m\.?)?\s*(Z|UTC|[+-]\d\d:?\d\d)?$", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")


def order_of(cells: Iterable[str]) -> str | None:
    """ "day" or "month", when some dates allow only that one to come first, and none only the other."""
    orders = set()
    for cell in cells:
        if (found := _YEAR_LAST.fullmatch(_TIME.sub("", cell))) and found[2] != ".":
            orders |= {order for order, part in (("day", found[1]), ("month", found[3])) if int(part) > 12}
    return orders.pop() if len(orders) == 1 else None


def parse_date(cell: str, order: str | None = None) -> datetime.date | None:
    """The day that a cell names. A date with dots has its day first."""
    spelled = _TIME.sub("", cell)
    if spelled.casefold() in ("", "na", "n/a", "nat", "-"):
        return None
    year_last = _YEAR_LAST.fullmatch(spelled)
    if year_last and order is None and year_last[2] != "." and 0 < int(year_last[1]) != int(year_last[3]):
        raise ValueError("the day or the month could come first, so give --date-order day or month")
    try:
        day = _numbers(spelled, year_last, order) or _words(spelled)
    except (ValueError, ArithmeticError):
        day = None
    if day is None or not 1900 <= day.year <= 2200:
        raise ValueError("expected a date such as 2026-01-31")
    return day


def _numbers(spelled: str, year_last: re.Match[str] | None, order: str | None) -> datetime.date | None:
    if found := _YEAR_FIRST.fullmatch(spelled):
        return datetime.date(*(int(part) for part in found.groups() if part))
    if year_last:
        first, separator, second, year = year_last.groups()
        month, day = (first, second) if order == "month" and separator != "." else (second, first)
        century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
        return datetime.date(century + int(year), int(month), int(day))
    if re.fullmatch(r"[2-7]\d{4}([.,]\d+)?", spelled):  # Excel counts days
        return datetime.date(1899, 12, 30) + datetime.timedelta(int(spelled[:5]))
    return None


def _words(spelled: str) -> datetime.date | None:
    if not re.search("[a-zA-Z]{3}", spelled):
        return None
    # A part that the text lacks would come from the default, and so differ between the two.
    first, second = (
        dateutil.parser.parse(spelled, default=default, dayfirst=True, ignoretz=True).date()
        for default in (datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 3))
    )
    return first if first == second else None
