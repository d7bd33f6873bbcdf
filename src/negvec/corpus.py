"""An encoded corpus: all that the trainer knows of its input."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from negvec.vocabulary import Vocabulary

BREAK = -1  # stands between sequences; no window crosses it


@dataclass(frozen=True)
class Corpus:
    """Sequences of vocabulary rows, end to end, each followed by a `BREAK`."""

    vocabulary: Vocabulary
    ids: NDArray[np.int32]  # mapped from disk when large
    counts: NDArray[np.int64]  # of each row in `ids`; the vocabulary's include earlier corpora

    @property
    def words(self) -> int:
        return int(self.counts.sum())
