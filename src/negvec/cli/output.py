"""Results on standard output: a table for people, or JSON for programs."""

import itertools
import json
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import typer

from negvec.messages import printable

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def show(result: Any, table: Sequence[Sequence[Any]], as_json: bool) -> None:
    if as_json:
        print(json.dumps(result))
        return
    rows = [[_cell(value) for value in row] for row in table]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell + " " * (most - _width(cell)) for cell, most in zip(row, widths, strict=True))
        print("  ".join(cells).rstrip())


def _width(text: str) -> int:
    """In a terminal, where a Chinese character takes two columns."""
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def stream(names: Sequence[str], rows: Iterable[Sequence[Any]], as_json: bool) -> None:
    """A table of any length, with tabs between its cells or with a JSON object on each line."""
    if as_json:
        lines = (json.dumps(dict(zip(names, row, strict=True))) for row in rows)
    else:
        lines = ("\t".join(map(_cell, row)) for row in itertools.chain([names], rows))
    sys.stdout.writelines(line + "\n" for line in lines)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4f}"
    return "-" if value is None else printable(str(value))
