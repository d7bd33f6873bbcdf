"""From blocks of a file's rows to keys and a matrix, checking every row."""

import codecs
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from negvec.errors import InputError, SettingError
from negvec.machine import usable_memory
from negvec.settings import Rule
from negvec.vectors.search import Matrix
from negvec.vocabulary import Key

_MOST_BYTES = 2**42  # of a matrix, where the system does not say how much memory it has


class Block(NamedTuple):
    keys: list[bytes]
    rows: Matrix
    fault: str = ""  # what is wrong with the row after these


class Wanted(NamedTuple):
    """The options of `Vectors.load`."""

    limit: int | None
    keys: set[Key] | None
    encoding: str
    errors: str
    keep_first: bool

    @classmethod
    def of(
        cls, limit: int | None, keys: Iterable[Key] | None, encoding: str, errors: str, first: bool
    ) -> Self:
        if isinstance(keys, str) or not isinstance(keys, Iterable | None):
            raise SettingError(f"keys is {keys!r:.60}, but must be a list of keys.")
        try:
            codecs.lookup(encoding), codecs.lookup_error(errors)
        except LookupError as error:
            raise SettingError(f"Python has an {error}. Mend the encoding options.") from None
        limit = Rule(int, 1, 10**12, "", "all").check("limit", limit)
        return cls(limit, None if keys is None else set(keys), encoding, errors, first)


def collect(
    blocks: Iterable[Block], count: int | None, dim: int, wanted: Wanted, name: str
) -> tuple[list[Key], Matrix]:
    """`count` is the header's, if there is one."""
    bounds = [count or 0, wanted.limit, None if wanted.keys is None else len(wanted.keys)]
    expected = min(bound for bound in bounds if bound is not None)
    if 4 * expected * dim > min(usable_memory(), _MOST_BYTES):
        raise InputError(
            f"{name} has a header that claims {count:,} rows of {dim:,}, which would need "
            f"{4e-9 * expected * dim:,.0f} GB. If that is true, read a part, with limit or keys."
        )
    matrix, kept, done = np.empty((expected, dim), np.float32), dict[Key, None](), 0
    for block in blocks:
        room = None if wanted.limit is None else wanted.limit - done
        keys, rows = _decoded(block.keys[:room], wanted, name, done), block.rows[:room]
        if count is not None and done + len(keys) > count:
            raise _fault(name, count, f"the header promises only {count:,} rows. Mend the header")
        if not np.isfinite(rows).all():
            row = int(np.argmin(np.isfinite(rows).all(1)))
            raise _fault(name, done + row, f"{keys[row]!r:.60} has a value that is not finite")

        size, fresh = len(kept), dict.fromkeys(keys)
        if wanted.keys is not None or len(fresh) < len(keys) or not kept.keys().isdisjoint(keys):
            fresh_places = _choose(keys, kept, wanted, name, done)
            fresh, rows = dict.fromkeys(fresh_places), rows[list(fresh_places.values())]
        kept |= fresh
        if len(kept) > len(matrix):
            matrix.resize((len(kept) * 9 // 8, dim), refcheck=False)  # in place, if it can
        matrix[size : len(kept)] = rows

        if (done := done + len(keys)) == wanted.limit:
            break
        if block.fault:
            raise _fault(name, done, block.fault)
    else:
        if count is not None and done < count:
            reason = f"the file ends, but its header promises {count:,} rows. It may be cut off"
            raise _fault(name, done, reason)
    matrix.resize((len(kept), dim), refcheck=False)
    return list(kept), matrix


def _decoded(keys: list[bytes], wanted: Wanted, name: str, done: int) -> list[Key]:
    joined = b"\n".join([*keys, b""])
    if joined.count(b"\n") > len(keys):
        row = next(row for row, key in enumerate(keys) if b"\n" in key)
        raise _fault(name, done + row, "the key holds a line end, so the file is damaged")
    try:
        return list(joined.decode(wanted.encoding, wanted.errors).split("\n")[:-1])
    except UnicodeDecodeError as error:
        raise _fault(
            name,
            done + joined.count(b"\n", 0, error.start),
            f"the key is not {wanted.encoding} text. Unless the file is damaged, name its "
            "encoding, or set encoding_errors to replace (both are options of negvec convert)",
        ) from None


def _choose(
    keys: list[Key], kept: dict[Key, None], wanted: Wanted, name: str, done: int
) -> dict[Key, int]:
    places: dict[Key, int] = {}
    for place, key in enumerate(keys):
        if key in kept or key in places:
            if not wanted.keep_first:
                remedy = "Remove one, or use keep_first (negvec convert --keep-first)"
                raise _fault(name, done + place, f"{key!r:.60} has a row already. {remedy}")
        elif wanted.keys is None or key in wanted.keys:
            places[key] = place
    return places


def _fault(name: str, row: int, reason: str) -> InputError:
    return InputError(f"{name}, row {row + 1:,}: {reason}.")
