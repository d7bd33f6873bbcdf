"""Keys, their counts, and how keys are spelled as bytes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from negvec.errors import InputError
from negvec.tree import Tree, is_sound

Key = str | int

# Keys are spelled in UTF-8 and marked with bytes that UTF-8 never uses, so a key may hold anything.
KEY_END, INTEGER, SEQUENCE_END = b"\xff", b"\xfe", b"\xfd"
_KEY_END, _INTEGER = "\udcff", "\udcfe"  # the first two, as "surrogateescape" decodes them


Pairs = list[tuple[Key, Key]]


@dataclass(frozen=True)
class Vocabulary:
    """The key of each row, how often it has been seen, and what an update needs besides."""

    keys: list[Key] = field(default_factory=list)
    counts: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64))
    # Tokens that have no row yet. Rare ones are often private, so their spellings are not kept.
    rare_hashes: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(0, np.uint64))
    rare_counts: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64))
    phrases: list[Pairs] = field(default_factory=list)  # the pairs joined in each round
    tree: Tree = field(default_factory=lambda: np.zeros((0, 2), np.int32))  # if hierarchical

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def output_keys(self) -> Sequence[Key]:
        """What the output vectors stand for: the keys, or the tree's nodes by number."""
        return range(len(self.tree)) if len(self.tree) else self.keys

    def tensors(self) -> dict[str, NDArray[Any]]:
        return {
            "keys": np.frombuffer(spell(self.keys), np.uint8),
            "counts": self.counts,
            "rare_hashes": self.rare_hashes,
            "rare_counts": self.rare_counts,
            **phrase_tensors(self.phrases),
            "tree": self.tree,
        }

    @classmethod
    def from_tensors(cls, tensors: dict[str, NDArray[Any]]) -> Self:
        if not is_sound(tensors["tree"]):
            raise ValueError("the tree has a loop or a loose end")
        return cls(
            read_keys(tensors["keys"].tobytes()),
            tensors["counts"],
            tensors["rare_hashes"],
            tensors["rare_counts"],
            read_phrases(tensors),
            tensors["tree"],
        )


def type_of(key: Key) -> str:
    """A typed node's key reads `type:id`. Other keys give the empty string."""
    kind, colon, _ = str(key).partition(":")
    return kind if colon else ""


def are_typed(keys: Sequence[Key]) -> bool:
    """Whether these look like a typed graph's nodes, and not like addresses or times."""
    types = set(map(type_of, keys))
    return "" not in types and 2 * len(types) <= len(keys)


def phrase(first: Key, second: Key) -> str:
    return f"{first}_{second}"


def phrase_tensors(rounds: Sequence[Pairs]) -> dict[str, NDArray[Any]]:
    words = [word for pairs in rounds for pair in pairs for word in pair]
    return {
        "phrases": np.frombuffer(spell(words), np.uint8),
        "phrase_rounds": np.array([len(pairs) for pairs in rounds], np.int64),
    }


def read_phrases(tensors: dict[str, NDArray[Any]]) -> list[Pairs]:
    words = read_keys(tensors["phrases"].tobytes())
    pairs = zip(words[::2], words[1::2], strict=True)
    return [list(islice(pairs, size)) for size in tensors["phrase_rounds"].tolist()]


def spell(keys: Sequence[Key]) -> bytes:
    """The keys end to end, each followed by `KEY_END`."""
    try:
        spelled = "\0".join([*keys, ""]).encode()  # type: ignore[list-item]
        if spelled.count(0) == len(keys):
            return spelled.replace(b"\0", KEY_END)
    except (TypeError, UnicodeEncodeError):
        if set(map(type, keys)) == {int}:
            return (INTEGER + b"%d" + KEY_END) * len(keys) % tuple(keys)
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
