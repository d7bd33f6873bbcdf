"""From blocks of bytes to a corpus: number the tokens as they come, then rank them by count."""

import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import BinaryIO, TypeVar

import numpy as np

from negvec.corpus import BREAK, Corpus
from negvec.errors import InputError, NegvecError
from negvec.settings import Settings
from negvec.sources.interning import DROPPED, Bytes, Ids, Interner, split, tally, translate
from negvec.sources.refining import Refiner
from negvec.tokenizers import Tokenizer
from negvec.vocabulary import Vocabulary, read_keys

BLOCK_BYTES = 1 << 21
MEMORY_BYTES = 1 << 27  # of ids; more than this go to disk

_EXACT = Tokenizer("whitespace")

Item = TypeVar("Item")
Result = TypeVar("Result")


def encode(
    blocks: Iterable[bytes], classes: Bytes, settings: Settings, tokenizer: Tokenizer = _EXACT
) -> Corpus:
    """Blocks must end between tokens. A sequence goes on from one block into the next."""

    def number(block: bytes) -> tuple[Interner, Ids]:
        if tokenizer.name == "chinese":
            block = tokenizer.segment(block.decode()).encode()
        local = Interner()
        return local, local.add(split(block, classes))

    interner, spool = Interner(), _Spool()
    refiner = None if tokenizer == _EXACT else Refiner(tokenizer, interner)
    for local, ids in _in_order(number, blocks, settings.threads):
        if refiner:
            ids = refiner.words(local.tokens(), ids)
        else:
            translate(ids, interner.add(local.tokens()))
        spool.append(ids)
    spool.append(np.zeros(1, np.int32))
    return _rank(interner, spool.ids(), settings)


def _rank(interner: Interner, ids: Ids, settings: Settings) -> Corpus:
    """Give the commonest token row 0, and so on; ties go to the first seen."""
    counts = np.zeros(interner.size, np.int64)
    tally(ids, counts)
    counts[0] = 0
    chosen = np.flatnonzero(counts >= settings.min_count)
    if not counts.any():
        raise InputError("The input holds no words. Check that it is the right one, and not empty.")
    if not len(chosen):
        raise InputError(
            f"No word occurs min_count={settings.min_count} times: the highest count was "
            f"{counts.max()}. Lower min_count, give more text, or choose another --tokenizer."
        )
    chosen = chosen[np.argsort(-counts[chosen], kind="stable")[: settings.max_vocab]]

    rows = np.full(interner.size, DROPPED, np.int32)
    rows[0], rows[chosen] = BREAK, np.arange(len(chosen))
    vocabulary = Vocabulary(read_keys(interner.spell(chosen)), counts[chosen])
    return Corpus(vocabulary, ids[: translate(ids, rows)])


def _in_order(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """A parallel `map` that reads only a little ahead."""
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


class _Spool:
    """A growing array of ids: in memory while small, then in a file that has no name to leak."""

    def __init__(self) -> None:
        self._memory = bytearray()
        self._file: BinaryIO | None = None

    def append(self, ids: Ids) -> None:
        self._memory += ids.data
        if self._file or len(self._memory) > MEMORY_BYTES:
            try:
                self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
                self._file.write(self._memory)
                self._file.flush()
            except OSError as error:
                raise NegvecError(
                    f"Cannot keep the encoded corpus in {tempfile.gettempdir()}: {error.strerror}. "
                    "Set TMPDIR to a folder with room for 4 bytes a word."
                ) from error
            self._memory.clear()

    def ids(self) -> Ids:
        if not self._file:
            return np.frombuffer(self._memory, np.int32)
        with self._file as file:
            return np.asarray(np.memmap(file, np.int32))
