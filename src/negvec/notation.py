"""How people write the fields of a text table."""

import csv
import re
from collections.abc import Iterable
from typing import Any

from negvec.errors import SettingError

DELIMITERS = "\t;,| "
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)


def split(lines: Iterable[str], delimiter: str, strict: bool = False) -> Any:
    """A CSV reader. A space stands for any run of whitespace."""
    if not (delimiter := delimiter.replace(r"\t", "\t")) or {*delimiter} & {*'"\r\n'}:
        raise SettingError(f"delimiter is {delimiter!r}, but may not hold quotes or line ends.")
    if len(long := delimiter) > 1:
        lines, delimiter = (line.replace(long, "\x1f") for line in lines), "\x1f"
    lines = (" ".join(line.split()) for line in lines) if delimiter == " " else lines
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def fields_of(line: str, delimiter: str) -> list[str]:
    """Without padding, or empty ones at the end."""
    fields = [field.strip() for field in next(split([line[:100_000]], delimiter), [])]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def find_column(column: str, names: Iterable[str]) -> str | None:
    """The column's own spelling or, failing that, one that differs in case or padding."""
    alike = [name for name in names if name.strip().casefold() == column.strip().casefold()]
    return column if column in alike else next(iter(alike), None)
