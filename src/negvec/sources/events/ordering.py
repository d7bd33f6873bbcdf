"""An order column's values as numbers: by real time or quantity, never by spelling."""

import itertools
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from negvec.errors import InputError
from negvec.notation import NUMBER
from negvec.sources.cells import Cells

_DATES = [
    separator.join(parts)
    for separator in "/.- "
    for year, month in itertools.product(("%Y", "%y"), ("%m", "%b", "%B"))
    for parts in ((year, month, "%d"), ("%d", month, year), (month, "%d", year))
    if parts[0] != "%y" or month == "%m"
] + ["%b %d, %Y", "%B %d, %Y", "%Y年%m月%d日", "%Y-%m", "%m/%Y", "%m.%Y"]
_TIMES = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]
_MONTH = re.compile(r"(0?[1-9]|1[012])\.(19|20)\d\d")  # which looks like a number
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_REMEDY = "Mend it, or give --time-format, such as '%d/%m/%Y %H:%M'"


class Order:
    """The first value shows whether a column holds numbers, ISO times, or dates spelled otherwise.

    Only the whole column shows how to read those last, so they are numbered until `finish`.
    """

    def __init__(self, time_format: str | None) -> None:
        self._format, self._kind = time_format, ""
        self._spellings: dict[str, int] = {}
        self._formats: dict[str, list[int]] = {}  # those that fit so far, with what they give
        self._times = [""] if time_format else list(_TIMES)

    def values(self, cells: Cells) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """Each as a float, and what that rounds off, since ids and times can pass 2^53."""
        self._kind = self._kind or self._kind_of(list(map(str, cells.values[:100])))
        if self._kind == "number":
            numbers = cells.numbers("The order column must hold all numbers or all dates")
            rest = np.zeros(len(numbers), np.int64)
            for index in np.flatnonzero(abs(numbers) >= 2**53).tolist():
                with suppress(ValueError, OverflowError):
                    rest[index] = int(cells.values[index]) - int(numbers[index])
            return numbers, rest
        read = self._iso if self._kind == "iso" else self._spelled
        found = []
        for index, value in enumerate(cells.values):
            try:
                found.append(read(str(value)))
            except ValueError:
                reason = f"is not a number, or a date like any above it. {_REMEDY}"
                if self._format:
                    reason = f"does not fit --time-format {self._format!r}. Mend one of them"
                raise cells.fault(index, f"{value!r:.60} {reason}") from None
        return np.array(found, np.float64), np.zeros(len(found), np.int64)

    def _kind_of(self, texts: list[str]) -> str:
        first, are_months = texts[0], all(map(_MONTH.fullmatch, texts))
        if not self._format and not are_months:
            if NUMBER.fullmatch(first):
                return "number"
            with suppress(ValueError):
                self._iso(first)
                return "iso"
        self._formats = {name: [] for name in ([self._format] if self._format else _DATES)}
        return "spelled"

    def _iso(self, text: str) -> int:
        try:
            return _microseconds(datetime.fromisoformat(text.replace(" UTC", "Z")))
        except ValueError:
            if (time := self._parse(text, "%Y-%m-%d")) is None:  # as in 2020-1-9
                raise
            return time

    def _spelled(self, text: str) -> int:
        if text not in self._spellings:
            for name in list(self._formats):
                if (time := self._parse(text, name)) is None:
                    del self._formats[name]
                else:
                    self._formats[name].append(time)
            if not self._formats:
                raise ValueError(text)
            self._spellings[text] = len(self._spellings)
        return self._spellings[text]

    def _parse(self, text: str, date: str) -> int | None:
        for place, time in enumerate(self._times):
            with suppress(ValueError, re.error):  # a code that is repeated gives the second
                parsed = datetime.strptime(text, date + time)
                self._times.insert(0, self._times.pop(place))  # the next is likely the same
                return _microseconds(parsed)
        return None

    def finish(self) -> NDArray[np.int64] | None:
        """The time that each value stands for, if they were numbered."""
        if not self._spellings:
            return None
        (name, times), *others = self._formats.items()
        for other, different in others:
            if different != times:
                raise InputError(
                    f"Dates such as {next(iter(self._spellings))!r} could be {name} or {other}. "
                    "Say which with --time-format, adding any time of day, as in %H:%M."
                )
        return np.array(times, np.int64)


def _microseconds(time: datetime) -> int:
    """A time with no zone counts as UTC."""
    return (time.replace(tzinfo=time.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)
