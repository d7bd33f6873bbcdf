"""Tables that give nodes their types or labels."""

import re
from collections.abc import Container, Iterator
from typing import Any

from negvec.errors import InputError
from negvec.sources.cells import Dialect, Row, as_key
from negvec.sources.sheets import sheets
from negvec.vocabulary import Key

_NAME = re.compile(r"(?i)(node[ _]?)?(type|labels?|class|group|category|target)([ _]?(id|name))?")
_NODE_NAME = re.compile(r"(?i)id|key|word|token|term|name|node|item")
_SEVERAL = re.compile(r"\d+([,;| ] ?\d+)+|\[.*\]")


def node_pairs(
    table: Any, encoding: str = "utf-8", known: Container[str] = ()
) -> Iterator[tuple[Key, Key]]:
    """From a table with a node and one value on each row, or a mapping to one value or several.

    Blank values are left out. `known` nodes help to tell a header from a word such as "class".
    """
    if hasattr(table, "items") and not hasattr(table, "columns"):
        table = [(node, one) for node, value in table.items() for one in _several(value)]

    def is_header(row: Row, below: list[list[str]]) -> bool:
        if row[0] in known and not any(map(_NODE_NAME.fullmatch, row)):
            return False
        names = set(filter(_NAME.fullmatch, row))
        return bool(names) and not any(names.intersection(other) for other in below)

    for sheet in sheets(table, Dialect(encoding=encoding), is_header):
        if sheet.width != 2:
            raise InputError(
                f"{sheet.name} has {sheet.width} columns, but must have a key and one type or "
                "label on each row."
            )
        turned = sheet.header and _NAME.fullmatch(sheet.header[0])
        for nodes, cells in sheet.read([1, 0] if turned else [0, 1]):
            values = list(map(as_key, cells.values))
            for value in (value for value in set(values) if _SEVERAL.fullmatch(str(value))):
                reason = f"{value!r:.60} is several labels. Give each a row of its own"
                raise cells.fault(values.index(value), reason)
            yield from (pair for pair in zip(nodes.keys(), values, strict=True) if pair[1] != "")


def _several(value: Any) -> Any:
    return value if isinstance(value, list | tuple | set) else [] if value is None else [value]
