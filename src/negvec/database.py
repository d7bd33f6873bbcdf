"""DuckDB, which reads and writes Parquet."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from negvec.errors import InputError


@contextmanager
def connection(failure: str) -> Iterator[Any]:
    """It downloads nothing and spills nowhere. Its errors follow the words `failure`."""
    import duckdb

    offline: dict[str, Any] = {"autoinstall_known_extensions": False, "temp_directory": ""}
    try:
        with duckdb.connect(config=offline) as opened:
            opened.execute("SET enable_progress_bar = false")
            yield opened
    except duckdb.Error as error:
        raise InputError(f"{failure}: {error}") from error
