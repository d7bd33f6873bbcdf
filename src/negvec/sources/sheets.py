"""Opening tables of ids and numbers: text files, Parquet, frames and arrays."""

import os
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from negvec import database, files
from negvec.errors import InputError
from negvec.sources import delimited
from negvec.sources.cells import ROWS_AT_ONCE, Cells, Dialect, IsHeader, Sheet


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
                for name, lines in delimited.text_files(path, dialect):
                    yield delimited.sheet(name, lines, dialect, is_header)


def _in_memory(table: Any) -> Sheet:
    header = None
    table = table.collect() if type(table).__name__ == "LazyFrame" else table
    if hasattr(table, "column_names"):  # Arrow
        header, columns = table.column_names, [column.to_numpy() for column in table.columns]
    elif hasattr(table, "columns"):
        columns = [getattr(table, "iloc", table)[:, i] for i in range(len(table.columns))]
        header = list(table.columns) if all(isinstance(n, str) for n in table.columns) else None
    else:
        rows = list(table) if isinstance(table, Iterator) else table
        array = rows if isinstance(rows, np.ndarray) else np.array(rows, object)
        if array.ndim != 2:
            raise InputError(
                f"{table!r:.60} is not a table. Give a path, a data frame, or rows of one length."
            )
        if array.shape[1] > max(len(array), 3):
            raise InputError(f"The array has shape {array.shape}. If its rows are columns, use .T.")
        columns = list(array.T)

    def read(wanted: list[int], times: int | None = None) -> Iterator[list[Cells]]:
        for start in range(0, len(columns[0]), ROWS_AT_ONCE):
            rows, places = slice(start, start + ROWS_AT_ONCE), range(start + 1, len(columns[0]) + 1)
            parts = {i: getattr(columns[i], "iloc", columns[i])[rows] for i in wanted}
            yield [Cells(_values(parts[i], i == times), places, "The table's row") for i in wanted]

    return Sheet("The table", header, len(columns), read)


def _values(column: Any, as_times: bool) -> Any:
    if as_times and getattr(column.dtype, "tz", None):  # or pandas would give objects
        column = column.dt.tz_convert(None)
    if as_times and (array := np.asarray(column)).dtype.kind == "M":
        return array
    return column.tolist() if hasattr(column, "tolist") else column.to_list()


def _parquet(path: Path) -> Sheet:
    types = database.parquet_types(path)

    def read(wanted: list[int], times: int | None = None) -> Iterator[list[Cells]]:
        kinds, done = list(types.values()), 0
        # Python would need a time zone library to be handed times.
        columns = {i: f"#{i + 1}" + "::VARCHAR" * ("TIME" in kinds[i]) for i in wanted}
        instants = {i for i in wanted if i == times and kinds[i].startswith(("TIMESTAMP", "DATE"))}
        columns |= {i: f"epoch_us(#{i + 1})" for i in instants}
        clause = f"SELECT {', '.join(columns[i] for i in wanted)}"
        for rows in database.parquet_rows(path, clause, ROWS_AT_ONCE):
            places = range(done + 1, (done := done + len(rows)) + 1)
            lists = (list(map(itemgetter(n), rows)) for n in range(len(wanted)))
            yield [
                Cells(np.array(v, "M8[us]") if i in instants else v, places, f"{path}, row")
                for i, v in zip(wanted, lists, strict=True)
            ]

    return Sheet(str(path), list(types), len(types), read)
