"""Tables of ids and numbers, a batch of rows at a time: text files, Parquet, frames and arrays."""

import csv
import glob
import itertools
import operator
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from negvec import database, files
from negvec.errors import InputError, SettingError
from negvec.messages import say
from negvec.sources import decoding
from negvec.sources.tables import find_column
from negvec.sources.text import Text
from negvec.vocabulary import Key

ROWS_AT_ONCE = 1 << 13
DELIMITERS = "\t;,| "
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)

_SAMPLED_LINES, _TITLE_LINES = 1000, 5
_PLAIN_COMMENT = re.compile(r"[#%]([\s#%]|\Z)")

Row = Sequence[Any]
IsHeader = Callable[[Row, list[list[str]]], bool | None]  # given the rows below; None if unclear


class Dialect(NamedTuple):
    """What users may say of a text table. None leaves it to the table to show."""

    delimiter: str | None = None
    header: bool | None = None
    encoding: str = "utf-8"


class Cells(NamedTuple):
    """Some rows of one column."""

    values: list[Any]
    places: Sequence[int]
    where: str  # followed by a place, this names a row

    def fault(self, index: int, reason: str) -> InputError:
        return InputError(f"{self.where} {self.places[index]:,}: {reason}.")

    def keys(self) -> list[Key]:
        """Strings and integers as they are, whole floats as integers, and the rest spelled out."""
        if set(map(type, self.values)) <= {str, int} and "" not in self.values:
            return self.values
        keys = [as_key(value) for value in self.values]
        if "" in keys:
            raise self.fault(keys.index(""), "an id is missing. Fill it in, or remove the row")
        return keys

    def numbers(self, remedy: str) -> NDArray[np.float64]:
        try:
            numbers = np.array(self.values, np.float64)
        except (ValueError, TypeError):
            texts = (str(value) for value in self.values)
            numbers = np.array([_float(text) for text in texts])
        for index in np.flatnonzero(~np.isfinite(numbers)).tolist():
            raise self.fault(index, f"{self.values[index]!r:.60} is not a number. {remedy}")
        return numbers


def _float(text: str) -> float:
    # In 1,250 the comma could be either kind.
    unclear = re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text)
    return float(text.replace(",", ".")) if NUMBER.fullmatch(text) and not unclear else np.nan


def as_key(value: Any) -> Key:
    if isinstance(value, str):
        return value
    if value is None or str(value) in ("nan", "<NA>", "NaT"):
        return ""
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    is_integer = isinstance(value, int | np.integer) and not isinstance(value, bool)
    return int(value) if is_whole or is_integer else str(value)


class Sheet(NamedTuple):
    name: str
    header: list[str] | None
    width: int
    read: Callable[[list[int]], Iterator[list[Cells]]]  # these columns, once

    def place(self, column: str | int, option: str) -> int:
        """Of a column that is given by its name, or by its number from 1."""
        if self.header and (found := find_column(str(column), self.header)) is not None:
            return self.header.index(found)
        if str(column).isdecimal() and 1 <= int(column) <= self.width:
            return int(column) - 1
        has = f"only {self.header!r:.200}" if self.header else f"only numbers 1 to {self.width}"
        raise InputError(f"{self.name} has no column {column!r}, {has}. Mend --{option}.")


def sheets(source: Any, dialect: Dialect, is_header: IsHeader) -> Iterator[Sheet]:
    """One for each file, frame or array. Each must be read before the next is asked for."""
    first = source[0] if isinstance(source, list | tuple) and source else None
    several = isinstance(first, str | os.PathLike) or hasattr(first, "columns")
    for item in source if several else [source]:
        if not isinstance(item, str | os.PathLike):
            yield _in_memory(item)
            continue
        for path in files.expand([item]):
            if path.suffix.lower() == ".parquet":
                yield _parquet(path)
            else:
                for name, lines in text_files(path, dialect):
                    yield _delimited(name, lines, dialect, is_header)


def text_files(path: Path, dialect: Dialect) -> Iterator[tuple[str, Iterator[str]]]:
    text = Text([], encoding=dialect.encoding)
    for name, file in files.members(path):
        yield name, decoding.lines(decoding.decoded(file, name, text))


def _in_memory(table: Any) -> Sheet:
    header = None
    if hasattr(table, "columns"):
        columns = [table[name] for name in table.columns]
        header = list(table.columns) if all(isinstance(n, str) for n in table.columns) else None
    else:
        rows = list(table) if isinstance(table, Iterator) else table
        array = rows if isinstance(rows, np.ndarray) else np.array(rows, object)
        if array.ndim != 2:
            raise InputError(
                f"{table!r:.60} is not a table. Give a path, a data frame, or rows of one length."
            )
        columns = list(array.T)

    def read(wanted: list[int]) -> Iterator[list[Cells]]:
        for start in range(0, len(columns[0]), ROWS_AT_ONCE):
            parts = (getattr(columns[i], "iloc", columns[i])[start:][:ROWS_AT_ONCE] for i in wanted)
            lists = (part.tolist() if hasattr(part, "tolist") else part.to_list() for part in parts)
            places = range(start + 1, start + ROWS_AT_ONCE + 1)
            yield [Cells(values, places, "The table's row") for values in lists]

    return Sheet("The table", header, len(columns), read)


def _parquet(path: Path) -> Sheet:
    table, name = "FROM read_parquet(?)", [glob.escape(str(path.absolute()))]
    with database.connection(f"Cannot read {path}") as connection:
        described = connection.execute(f"DESCRIBE {table}", name).fetchall()

    def read(wanted: list[int]) -> Iterator[list[Cells]]:
        # Python would need a time zone library to be handed times.
        columns = ", ".join(f"#{i + 1}{'::VARCHAR' * ('TIME' in described[i][1])}" for i in wanted)
        with database.connection(f"Cannot read {path}") as connection:
            result, done = connection.execute(f"SELECT {columns} {table}", name), 0
            while rows := result.fetchmany(ROWS_AT_ONCE):
                places = range(done + 1, (done := done + len(rows)) + 1)
                yield [Cells(list(v), places, f"{path}, row") for v in zip(*rows, strict=True)]

    return Sheet(str(path), [row[0] for row in described], len(described), read)


def split(lines: Iterable[str], delimiter: str, strict: bool = False) -> Any:
    """A CSV reader. A space stands for any run of whitespace."""
    if len(delimiter := delimiter.replace(r"\t", "\t")) != 1 or delimiter in '"\r\n':
        raise SettingError(f"delimiter is {delimiter!r}, but must be one character.")
    lines = (" ".join(line.split()) for line in lines) if delimiter == " " else lines
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _fields(line: str, delimiter: str) -> list[str]:
    fields = [field.strip() for field in next(split([line[:100_000]], delimiter), [])]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _delimiter(lines: list[str]) -> str:
    """The one that cuts the most lines into the same number of fields, if more than one."""

    def fit(delimiter: str) -> tuple[int, bool]:
        rows: list[Row] = [next(split([line[:100_000]], delimiter), []) for line in lines[:200]]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        numeric = all(NUMBER.fullmatch(field.strip()) for row in rows for field in row)
        return max(widths.values(), default=0), numeric

    return max(DELIMITERS, key=fit)


def _delimited(name: str, lines: Iterator[str], dialect: Dialect, is_header: IsHeader) -> Sheet:
    top = list(itertools.islice(lines, _SAMPLED_LINES))
    if "".join(top[:1]).startswith("%%MatrixMarket"):
        raise InputError(f"{name} is a Matrix Market file. In Python, give scipy.io.mmread(path).")
    sample = {
        n: line for n, line in enumerate(top) if not _PLAIN_COMMENT.match(line.strip() or "#")
    }
    delimiter = dialect.delimiter or _delimiter(list(sample.values()))
    rows = {n: row for n, line in sample.items() if (row := _fields(line, delimiter))}
    if not rows:
        raise InputError(f"{name} has no rows. Check that it is the right file.")

    # `#x` may be a comment or an id, such as a hashtag. Other rows show which.
    marked = [n for n in rows if top[n][0] in "#%"]
    tagged = any(field.startswith("#") for row in rows.values() for field in row[1:])
    are_ids = tagged or len(marked) > len(rows) / 2
    rows = {n: row for n, row in rows.items() if are_ids or n not in marked}
    start, header = _find_header(name, rows, dialect.header, is_header)
    widths = Counter(len(row) for n, row in rows.items() if n >= start)
    width = len(header) if header else max(widths, key=lambda width: widths[width])

    def uncommented(number: int, line: str) -> str:
        if _PLAIN_COMMENT.match(line):
            return ""
        if are_ids or len(_fields(line, delimiter)) != width:
            return line * are_ids
        if number > min(rows):
            raise InputError(
                f"{name}, line {number + 1:,}: {line.strip()!r:.80} could be a comment or a row. "
                f"Put a space after the {line[0]}, or quotes around the id."
            )
        return ""

    def read(wanted: list[int]) -> Iterator[list[Cells]]:
        body = itertools.islice(enumerate(itertools.chain(top, lines)), start, None)
        kept = (uncommented(n, line) if line[0] in "#%" else line for n, line in body)
        yield from _batches(split(kept, delimiter, strict=True), name, start, width, wanted)

    return Sheet(name, header, width, read)


def _find_header(
    name: str, rows: dict[int, list[str]], given: bool | None, is_header: IsHeader
) -> tuple[int, list[str] | None]:
    """The line where the data starts, and the header above it. Titles may stand above that."""
    numbers, fields = list(rows), list(rows.values())
    usual = Counter(map(len, fields)).most_common(1)[0][0]
    wide = [i for i, row in enumerate(fields[:_TITLE_LINES]) if len(row) >= usual]
    asked = [] if given is False else [i for i in wide if i == wide[0] or fields[i + 1 :]]
    verdicts = {i: is_header(fields[i], fields[i + 1 :]) for i in asked}
    found = next((i for i in wide if verdicts.get(i)), wide[0] if given and wide else None)
    if found is not None and (given or found == wide[0]):
        for title in numbers[:found]:
            say(f"{name}, line {title + 1}: skipped as a title: {' '.join(rows[title])!r:.80}")
        return numbers[found] + 1, fields[found]
    if found is not None or verdicts.get(0, False) is None:
        raise InputError(
            f"{name}, line {numbers[found or 0] + 1}: {fields[found or 0]!r:.80} could be a header "
            "or data. Say which, with --header or --no-header."
        )
    return 0, None


def _batches(
    reader: Any, name: str, skipped: int, width: int, wanted: list[int]
) -> Iterator[list[Cells]]:
    pick, where = operator.itemgetter(*wanted, 0), f"{name}, line"
    rows: list[Row] = []
    places: list[int] = []

    def batch() -> list[Cells]:
        columns = itertools.islice(zip(*rows, strict=True), len(wanted))
        return [Cells(list(map(str.strip, column)), places, where) for column in columns]

    try:
        for row in reader:
            if len(row) != width or not row[0]:
                if not "".join(row).strip():
                    continue
                if len(row) <= max(wanted) or "".join(row[width:]).strip():
                    raise csv.Error(f"{row!r:.80} has {len(row)} fields, and others {width}")
            rows.append(pick(row))
            places.append(skipped + reader.line_num)
            if len(rows) == ROWS_AT_ONCE:
                yield batch()
                rows, places = [], []
    except csv.Error as error:
        raise InputError(
            f"{where} {skipped + reader.line_num:,}: {error}. Mend the row, start it with '# ', or "
            "name the --delimiter."
        ) from None
    if rows:
        yield batch()


def heads_numbers(row: Row, below: list[list[str]]) -> list[bool]:
    """For each field, whether it is a word above a column of numbers."""
    columns = zip(*(other for other in below if len(other) == len(row)), strict=True)
    return [
        not NUMBER.fullmatch(field) and all(map(NUMBER.fullmatch, column))
        for field, column in zip(row, columns, strict=False)
    ]
