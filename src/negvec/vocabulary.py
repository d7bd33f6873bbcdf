"""Keys, their counts, and how keys are spelled as bytes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from negvec.errors import InputError

Key = str | int

# Keys are spelled in UTF-8 and marked with bytes that UTF-8 never uses, so a key may hold anything.
KEY_END, INTEGER, SEQUENCE_END = b"\xff", b"\xfe", b"\xfd"
_KEY_END, _INTEGER = "\udcff", "\udcfe"  # the first two, as "surrogateescape" decodes them


@dataclass(frozen=True)
class Vocabulary:
    """The key of each row, and how often it has been seen."""

    keys: list[Key]
    counts: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.keys)


def spell(keys: Sequence[Key]) -> bytes:
    """The keys end to end, each followed by `KEY_END`."""
    try:
        spelled = "\0".join([*keys, ""]).encode()  # type: ignore[list-item]
        if spelled.count(0) == len(keys):
            return spelled.replace(b"\0", KEY_END)
    except (TypeError, UnicodeEncodeError):
        pass
    return KEY_END.join([*map(_spell_one, keys), b""])  # ten times slower, but takes any key


def _spell_one(key: object) -> bytes:
    if isinstance(key, int | np.integer) and not isinstance(key, bool):
        return b"%b%d" % (INTEGER, int(key))
    if not isinstance(key, str):
        raise InputError(
            f"The token {key!r:.60} is a {type(key).__name__}, but tokens must be strings or "
            "integers. Convert it, or leave it out."
        )
    try:
        return key.encode()
    except UnicodeEncodeError:
        raise InputError(
            f"The token {key!r:.60} is not valid Unicode. Decode it with the right encoding."
        ) from None


def read_keys(spelled: bytes) -> list[Key]:
    """The inverse of `spell`."""
    words = spelled.decode(errors="surrogateescape").split(_KEY_END)[:-1]
    if INTEGER not in spelled:
        return list(words)
    return [int(word[1:]) if word.startswith(_INTEGER) else word for word in words]
