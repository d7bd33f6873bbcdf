"""Reading test sets: analogies (`a b c d`) and scored word pairs (`a b 7.5`)."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

from negvec import files
from negvec.errors import InputError
from negvec.messages import say

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_SEPARATORS = "\t;,| "


class Questions(NamedTuple):
    """One of the two lists is empty."""

    analogies: list[tuple[str, str, str, str]]
    pairs: list[tuple[str, str, float]]


def read(path: Path) -> Questions:
    """The separator and the kind are those that fit most lines. Titles above them are skipped."""
    lines = _lines(path)
    readings = [
        [_parse(line, separator) for line in list(lines.values())[:200]]
        for separator in _SEPARATORS
    ]
    fits, separator, size = max(
        (sum(len(row) == size for row in rows), separator, size)
        for separator, rows in zip(_SEPARATORS, readings, strict=True)
        for size in (3, 4)
    )
    forms = {3: "two words and a score", 4: "the four words of an analogy"}
    if not fits:
        raise InputError(
            f"{path} is not a test set: lines must hold {' or '.join(forms.values())}, "
            "and no other column."
        )

    rows = []
    for number, line in lines.items():
        if len(row := _parse(line, separator)) == size:
            rows.append(row)
        elif rows:
            raise InputError(
                f"{path}, line {number:,}: expected {forms[size]}, but found {line!r:.80}. "
                "Mend the line, or start it with #."
            )
        else:
            say(f"{path}, line {number:,}: skipped as a title or header: {line!r:.80}")
    return Questions(rows, []) if size == 4 else Questions([], rows)  # type: ignore[arg-type]


def _lines(path: Path) -> dict[int, str]:
    """By number, the lines that are not blank, comments or the names of sections."""
    lines = dict(enumerate(files.read_lines(path), 1))
    blank = _SEPARATORS + '"'
    return {n: line for n, line in lines.items() if line.strip(blank)[:1] not in ("", "#", ":")}


def _parse(line: str, separator: str) -> tuple[str | float, ...]:
    """A pair, an analogy, or nothing."""
    if separator == " ":
        line = " ".join(line.split())  # any whitespace
    cells = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True))
    fields = [cell.strip() for cell in cells if cell.strip()]
    numeric = [bool(_NUMBER.fullmatch(field)) for field in fields]
    if numeric[2:] == [True]:
        return fields[0], fields[1], float(fields[2].replace(",", "."))
    # In `a b c d` the two halves are alike. A table of pairs with a fourth column is neither.
    if len(fields) == 4 and numeric[:2] == numeric[2:]:
        return tuple(fields)
    return ()
