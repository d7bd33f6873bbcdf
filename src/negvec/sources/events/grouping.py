"""Sorting events into groups, in bounded memory: by buckets of groups, which spill to disk."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from negvec.errors import InputError
from negvec.messages import say
from negvec.notation import find_column
from negvec.sources import sheets
from negvec.sources.cells import ROWS_AT_ONCE, Cells, Dialect, Row
from negvec.sources.delimited import heads_numbers
from negvec.sources.encoding import Encoded
from negvec.sources.events.baskets import basket_rows
from negvec.sources.events.ordering import Order
from negvec.sources.interning import Interner
from negvec.sources.spool import MEMORY_BYTES, Spool
from negvec.vocabulary import Key

if TYPE_CHECKING:
    from negvec.sources.events.events import Events

MOST_CASES = 10_000

_BUCKETS = 64
_EVENT = np.dtype([("group", "i4"), ("item", "i4"), ("order", "f8"), ("rest", "i8")])


class Case(NamedTuple):
    """A group's last event, held out, and those before it."""

    history: list[Key]
    target: Key


def encode(events: "Events", work_dir: Path | None, hold_out: bool) -> tuple[Encoded, list[Case]]:
    groups, items, order = Interner(), Interner(), Order(events.time_format)
    buckets = [Spool(work_dir, MEMORY_BYTES // _BUCKETS) for _ in range(_BUCKETS)]
    count, first = 0, ""
    for columns in _baskets(events) if events.baskets else _table(events):
        batch = np.zeros(len(columns[0].values), _EVENT)
        batch["group"] = groups.add_keys(columns[0].keys())
        batch["item"] = items.add_keys(columns[1].keys())
        if events.order is not None:
            batch["order"], batch["rest"] = order.values(columns[2])
        batch = batch.take(np.argsort((batch["group"] % _BUCKETS).astype(np.uint8), stable=True))
        edges = np.searchsorted(batch["group"] % _BUCKETS, np.arange(1, _BUCKETS))
        for spool, part in zip(buckets, np.split(batch, edges), strict=True):
            spool.append(part.view(np.int32))
        count += len(batch)
        first = first or ", ".join(f"{_first(cells)!r:.60}" for cells in columns)
    if not count:
        raise InputError("There are no events. Check that the table is the right one.")
    times = order.finish()
    say(
        f"Read {count:,} events of {items.size - 1:,} items in {groups.size - 1:,} "
        f"{'baskets' if events.order is None else 'groups'}. The first is {first}"
    )

    spool, cases = Spool(work_dir), list[Case]()
    while buckets:
        bucket = _sorted(buckets.pop().ids().view(_EVENT), events.order is None, times)
        if hold_out:
            bucket = _hold_out(bucket, items, (groups.size - 2) // MOST_CASES + 1, cases)
        ends = np.flatnonzero(np.diff(bucket["group"], append=-1)) + 1
        spool.append(np.insert(bucket["item"], ends, 0))
    return Encoded(items, spool.ids()), cases


def _first(cells: Cells) -> Any:
    return cells.values[0] if isinstance(cells.values, list) else str(cells.values[0])


def _sorted(bucket: NDArray[Any], are_sets: bool, times: NDArray[np.int64] | None) -> NDArray[Any]:
    """Ties keep the file's order. A set loses its repeats, and gets a random order."""
    if are_sets:
        codes = bucket["group"].astype(np.int64) << 32 | bucket["item"]
        bucket = bucket.take(np.unique(codes, return_index=True)[1])
        bucket["order"] = np.random.default_rng(len(bucket)).random(len(bucket))
    order = bucket["order"] if times is None else times[bucket["order"].astype(np.intp)]
    fine = [bucket["rest"]] if bucket["rest"].any() else []
    return bucket.take(np.lexsort((*fine, order, bucket["group"])))


def _hold_out(bucket: NDArray[Any], items: Interner, every: int, cases: list[Case]) -> NDArray[Any]:
    """Take the last event from every so many groups of several, and add those to the cases."""
    groups, starts, sizes = np.unique(bucket["group"], return_index=True, return_counts=True)
    chosen = (sizes > 1) & (groups % every == 0)
    for start, size in zip(starts[chosen], sizes[chosen], strict=True):
        *history, target = items.keys(bucket["item"][start : start + size])
        cases.append(Case(history, target))
    return np.delete(bucket, (starts + sizes - 1)[chosen])


def _table(events: "Events") -> Iterator[list[Cells]]:
    options = {"group": events.group, "item": events.item, "order": events.order}
    given = {option: column for option, column in options.items() if column is not None}
    names = [str(column) for column in given.values() if not str(column).isdecimal()]

    def is_header(row: Row, below: list[list[str]]) -> bool | None:
        if names:
            return any(find_column(name, row) is not None for name in names)
        return any(heads_numbers(row, below))

    dialect = Dialect(events.delimiter, True if names else events.header, events.encoding)
    for sheet in sheets.sheets(events.table, dialect, is_header):
        places = [sheet.place(column, option) for option, column in given.items()]
        yield from sheet.read(places, *places[2:])


def _baskets(events: "Events") -> Iterator[list[Cells]]:
    baskets = enumerate(basket_rows(events), 1)
    while some := list(itertools.islice(baskets, ROWS_AT_ONCE)):
        numbers = [number for number, basket in some for _ in basket]
        if items := [item for _, basket in some for item in basket]:
            yield [Cells(values, numbers, "Basket") for values in (numbers, items)]
