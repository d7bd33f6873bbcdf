"""Sequences that are already tokenized, in Python."""

from collections.abc import Iterable, Iterator
from typing import Any

from negvec.errors import InputError
from negvec.sources.encoding import BLOCK_BYTES
from negvec.sources.interning import byte_classes
from negvec.vocabulary import KEY_END, SEQUENCE_END, spell

CLASSES = byte_classes(spaces=KEY_END, line_ends=SEQUENCE_END)


def blocks(sequences: Iterable[Any]) -> Iterator[bytes]:
    pending = bytearray()
    for number, sequence in enumerate(sequences, 1):
        if type(sequence) is not list:
            sequence = _as_list(sequence, number)
        try:
            pending += spell(sequence)
        except InputError as error:
            raise InputError(f"Sequence {number:,}: {error}") from None
        pending += SEQUENCE_END
        if len(pending) >= BLOCK_BYTES:
            yield bytes(pending)
            pending.clear()
    yield bytes(pending)


def _as_list(sequence: Any, number: int) -> list[Any]:
    if isinstance(sequence, str | bytes) or not isinstance(sequence, Iterable):
        unless = ", nor the path of a file that exists" if number == 1 else ""
        raise InputError(
            f"Sequence {number:,} is {sequence!r:.60}, which is not a list of tokens{unless}. "
            "Split each text first: negvec.train(text.split() for text in texts)."
        )
    return list(sequence)
