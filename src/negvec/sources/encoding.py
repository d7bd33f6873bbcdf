"""From blocks of bytes to ids: tokens are numbered as they come."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from negvec.settings import Settings
from negvec.sources.interning import Bytes, Ids, Interner, split, tally, translate
from negvec.sources.refining import Refiner
from negvec.sources.spool import Spool
from negvec.tokenizers import Tokenizer

BLOCK_BYTES = 1 << 21

_EXACT = Tokenizer("whitespace")

Item = TypeVar("Item")
Result = TypeVar("Result")


class Encoded(NamedTuple):
    """Every token, rare or not, as the interner's id. Id 0 ends a sequence, and comes last."""

    interner: Interner
    ids: Ids

    def counts(self) -> NDArray[np.int64]:
        counts = np.zeros(self.interner.size, np.int64)
        tally(self.ids, counts)
        counts[0] = 0
        return counts


def encode(
    blocks: Iterable[bytes],
    classes: Bytes,
    settings: Settings,
    spool: Spool,
    tokenizer: Tokenizer = _EXACT,
) -> Encoded:
    """Blocks must end between tokens. A sequence goes on from one block into the next."""

    def number(block: bytes) -> tuple[Interner, Ids]:
        if tokenizer.name == "chinese":
            block = tokenizer.segment(block.decode()).encode()
        local = Interner()
        return local, local.add(split(block, classes))

    interner = Interner()
    refiner = None if tokenizer == _EXACT else Refiner(tokenizer, interner)
    for local, ids in _in_order(number, blocks, settings.threads):
        if refiner:
            ids = refiner.words(local.tokens(), ids)
        else:
            translate(ids, interner.add(local.tokens()))
        spool.append(ids)
    spool.append(np.zeros(1, np.int32))
    return Encoded(interner, spool.ids())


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
