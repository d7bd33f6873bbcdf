"""Numbering the nodes and edges of an edge list, a NetworkX graph or a sparse matrix."""

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from negvec.errors import InputError, SettingError
from negvec.messages import say
from negvec.sources import sheets
from negvec.sources.interning import Ids, Interner
from negvec.sources.sheets import Cells, Dialect, Row, Sheet
from negvec.vocabulary import Key

if TYPE_CHECKING:
    from negvec.sources.graphs.walks import Walks

# Names of columns, as `_stem` leaves them
_SOURCES = {"source", "src", "from", "head", "start", "follower", "citing", "parent", "origin"}
_TARGETS = {"target", "dst", "dest", "destination", "to", "tail", "end", "followee", "cited"}
_TARGETS |= {"child", "friend", "tgt"}
_WEIGHTS = {"weight", "weights", "w", "count", "strength", "value"}
_KINDS = {"node", "vertex", "user", "item", "author", "paper", "product", "customer", "id"}
_WEIGHT_REMEDY = "Mend it, name the --weight column, or use --unweighted (weight=False)"


class Edges(NamedTuple):
    keys: list[Key]
    sources: Ids  # places in `keys`
    targets: Ids
    weights: NDArray[np.float64] | None
    directed: bool


class _Part(NamedTuple):
    sources: list[Key]
    targets: list[Key]
    weights: NDArray[np.float64] | None


def read(walks: "Walks") -> Edges:
    given, interner, directed = walks.edges, Interner(), bool(walks.directed)
    types = walks.types
    if hasattr(given, "is_directed"):
        directed = given.is_directed() if walks.directed is None else directed
        interner.add_keys(Cells(list(given), range(1, len(given) + 1), "The graph's node").keys())
        parts = _networkx(given, walks.weight)
        types = dict(given.nodes(types)) if isinstance(types, str) else types
    elif hasattr(given, "tocoo"):
        if given.shape[0] != given.shape[1]:
            raise InputError(f"The matrix has shape {given.shape}. Give a square one.")
        directed = bool((given != given.T).nnz) if walks.directed is None else directed
        interner.add_keys(range(given.shape[0]))
        parts = _sparse(given.tocoo(), walks.weight)
    else:
        parts = _tables(walks)

    ends, weights = [], []
    for part in parts:
        ends.append(np.array([interner.add_keys(keys) - 1 for keys in part[:2]], np.int32))
        weights.append(part.weights)
    if not ends or not ends[0].size:
        raise InputError("The graph has no edges. Check that it is the right one.")
    keys, (sources, targets) = interner.keys(np.arange(1, interner.size)), np.hstack(ends)
    if types is not None:
        keys = _with_types(keys, types, walks.encoding)
    if all(part is None for part in weights):
        return Edges(keys, sources, targets, None, directed)
    filled = (np.ones(e.shape[1]) if w is None else w for e, w in zip(ends, weights, strict=True))
    return Edges(keys, sources, targets, np.concatenate(list(filled)), directed)


def _networkx(graph: Any, weight: Any) -> Iterator[_Part]:
    name = "weight" if weight is None else weight
    edges = list(graph.edges(data=name) if name else ((u, v, None) for u, v in graph.edges()))
    places = range(1, len(edges) + 1)
    columns = (Cells([edge[i] for edge in edges], places, "The graph's edge") for i in range(3))
    sources, targets, values = columns
    weighted = any(value is not None for value in values.values)
    if weight and not weighted:
        raise InputError(f"No edge of the graph has {weight!r}. Mend weight.")
    values = values._replace(values=[1 if value is None else value for value in values.values])
    yield _Part(sources.keys(), targets.keys(), _weights(values) if weighted else None)


def _sparse(matrix: Any, weight: Any) -> Iterator[_Part]:
    entries = np.flatnonzero(matrix.data)
    for part in np.array_split(entries, len(entries) // sheets.ROWS_AT_ONCE + 1):
        values = Cells(matrix.data[part].tolist(), matrix.row[part], "The matrix, in row")
        weights = None if weight is False else _weights(values)
        yield _Part(matrix.row[part].tolist(), matrix.col[part].tolist(), weights)


def _weights(cells: Cells) -> NDArray[np.float64]:
    weights = cells.numbers(_WEIGHT_REMEDY)
    for index in np.flatnonzero(weights < 0).tolist():
        raise cells.fault(index, f"the weight {weights[index]:g} is negative. {_WEIGHT_REMEDY}")
    return weights


def _tables(walks: "Walks") -> Iterator[_Part]:
    def is_header(row: Row, below: list[list[str]]) -> bool | None:
        return _is_header(row, below, walks)

    dialect, named = Dialect(walks.delimiter, walks.header, walks.encoding), walks.column_types
    number = 0
    for number, sheet in enumerate(sheets.sheets(walks.edges, dialect, is_header), 1):
        wanted = _columns(sheet, walks)
        kinds = [_stem(sheet.header[place]) for place in wanted[:2]] if sheet.header else []
        if not kinds or {*kinds} & (_SOURCES | _TARGETS | {"node", "vertex", "id", ""}):
            kinds = []
        if named:
            kinds = list(named[min(number, len(named)) - 1])
        for batch, (sources, targets, *weights) in enumerate(sheet.read(wanted)):
            ends = sources.keys(), targets.keys()
            if not batch and not named and not _are_types(kinds, ends, sheet.name, walks):
                kinds = []
            if kinds:
                ends = [f"{kinds[0]}:{k}" for k in ends[0]], [f"{kinds[1]}:{k}" for k in ends[1]]
            yield _Part(*ends, _weights(weights[0]) if weights else None)
    if len(named) not in (0, 1, number):
        raise SettingError(
            f"column_types has {len(named)} pairs for {number} files. Give one each."
        )


def _are_types(kinds: list[str], ends: tuple[list[Key], ...], name: str, walks: "Walks") -> bool:
    """Whether the names of the two columns are the types of their nodes."""
    if not kinds or walks.types is not None or all(":" in str(k) for keys in ends for k in keys):
        return False
    if walks.typed is not None or walks.needs_types:
        return walks.needs_types
    numbered = all(str(key).isdecimal() for keys in ends for key in keys)
    if kinds[0] != kinds[1] and (numbered or not {*ends[0]}.isdisjoint(ends[1])):
        raise InputError(
            f"In {name}, a {kinds[0]} and a {kinds[1]} can have the same id. Say whether they are "
            "then two nodes, with --typed, or one, with --no-typed."
        )
    return False


def _stem(name: str) -> str:
    """`From_Node_ID` is `from`, and `user2` is `user`."""
    name = re.sub(r"(?<=[a-z])I[dD]$", "", name.strip(" #%")).casefold()
    name = re.sub(r"[\s_.-]*\d+$|[\s_.-]+(id|a|b)$", "", name)
    return re.sub(r"(?<=[a-z])[\s_.-]*(node|vertex)$", "", name)


def _is_header(row: Row, below: list[list[str]], walks: "Walks") -> bool | None:
    given = {str(name).casefold() for name in (walks.source, walks.target, walks.weight) if name}
    if {name for name in given if not name.isdecimal()} & {field.casefold() for field in row}:
        return True
    if {field for other in below for field in other} & {*row[:2]}:  # it names a node
        return False
    expected = {kind.casefold() for path in walks.metapaths for kind in path}
    names, words = _SOURCES | _TARGETS | _KINDS | expected, sheets.heads_numbers(row, below)
    seen = {_stem(field) for other in below for field in other}  # as with user1, user2, user3
    known = [_stem(field) in names - seen for field in row]
    if sum(known) > 1 or sum(words) > 1 or any(words[2:]):
        return True
    digits = [any(map(str.isdecimal, "".join(other[:2]))) for other in [row, *below]]
    unlike = len(digits) > 2 and not digits[0] and all(digits[1:])
    return None if any(known) or any(words) or unlike else False


def _columns(sheet: Sheet, walks: "Walks") -> list[int]:
    """The places of the source, the target and any weight."""
    if sheet.width < 2:
        raise InputError(f"{sheet.name} has one column, but edges need two. Name the --delimiter.")
    stems, free = [_stem(name) for name in sheet.header or ()], list(range(sheet.width))
    places: dict[str, int] = {}
    for option, names in (("source", _SOURCES), ("target", _TARGETS), ("weight", _WEIGHTS)):
        if (given := getattr(walks, option)) not in (None, False):
            places[option] = sheet.place(given, option)
        elif given is None and (found := [i for i, stem in enumerate(stems) if stem in names]):
            places[option] = found[0]
    free = [place for place in free if place not in places.values()]
    for option in ("source", "target"):
        if option not in places and free:
            places[option] = free.pop(0)
    if len({*places.values()}) < len(places) or not {"source", "target"} <= places.keys():
        raise SettingError(f"The source, target and weight must be other columns of {sheet.name}.")
    unused = [sheet.header[place] if sheet.header else place + 1 for place in free]
    if free and "weight" not in places and walks.weight is None:
        if sheet.header or sheet.width > 3:
            raise InputError(
                f"{sheet.name} has the further columns {unused!r:.200}. Name the --weight column, "
                "or use --unweighted (weight=False)."
            )
        places["weight"] = free[0]
    elif free:
        say(f"{sheet.name}: not using the columns {unused!r:.200}")
    return [places[option] for option in ("source", "target", "weight") if option in places]


def _with_types(keys: list[Key], given: Any, encoding: str) -> list[Key]:
    """A header in the table does no harm: it types a node that is not there."""
    pairs = given.items() if isinstance(given, Mapping) else node_pairs(given, encoding)
    types: dict[str, Any] = {}
    for node, kind in pairs:
        if types.setdefault(str(node), kind) != kind:
            raise InputError(
                f"The node {node!r} has two types. If they are two nodes, write them as type:id, "
                "or use the columns' types."
            )
    for key in keys:
        if types.get(str(key)) is None:
            raise InputError(f"The node {key!r:.60} has no type. Add it to the types.")
    return [f"{types[str(key)]}:{key}" for key in keys]


def node_pairs(table: Any, encoding: str = "utf-8") -> Iterator[tuple[Key, Key]]:
    """The rows of a table of nodes and their types or labels."""

    def is_header(row: Row, _: list[list[str]]) -> bool:
        return _stem(row[-1]) in ("type", "label", "labels", "class", "group", "category")

    for sheet in sheets.sheets(table, Dialect(encoding=encoding), is_header):
        if sheet.width != 2:
            raise InputError(
                f"{sheet.name} has {sheet.width} columns, but must have a node and one type or "
                "label on each row."
            )
        for nodes, values in sheet.read([0, 1]):
            yield from zip(nodes.keys(), values.keys(), strict=True)
