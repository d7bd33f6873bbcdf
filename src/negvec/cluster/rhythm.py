"""When workers merge which rows. The constants were tuned on English text."""

import itertools
import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from negvec.cluster.changes import Indices
from negvec.training.pacing import Pacing
from negvec.training.schedule import Chunk

LEVELS = 9  # so a cycle has up to 256 rounds, and ends with its epoch
_RUN = 64  # neighboring rows with one owner, so that they stream from memory
_VISITS = 200  # in a million ids, above which a row is merged after every round


class Round(NamedTuple):
    chunks: list[Chunk]  # workers take them in turn
    # For each level that is then merged, Σ ids × learning rate since it last was
    efforts: NDArray[np.float32]


class Rhythm(NamedTuple):
    """Workers train in rounds. A row of level n is merged after every 2^n of them, and every row
    after the last of a cycle."""

    workers: int
    round_chunks: int  # for each worker
    levels: NDArray[np.uint8]  # by row

    @classmethod
    def plan(cls, pacing: Pacing, workers: int) -> Self:
        objective = pacing.objective
        as_target = objective.by_output(pacing.share) + objective.negative * objective.noise
        visits = 1e6 * np.column_stack([pacing.share, as_target]).ravel() + 1e-9
        levels = np.log2(_VISITS / visits).clip(0, LEVELS - 1).astype(np.uint8)
        return cls(workers, round(pacing.round_ids / (pacing.chunk_size * workers)) or 1, levels)

    def cycle(self, plan: list[Chunk]) -> list[Round]:
        """The first of the equal cycles that a plan divides into."""
        size = self.round_chunks * self.workers
        left = math.ceil(len(plan) / size)
        count = math.ceil(left / math.ceil(left / 2 ** (LEVELS - 1)))
        rounds, efforts = [], np.zeros(LEVELS, np.float32)
        for number, first in enumerate(itertools.islice(range(0, len(plan), size), count), 1):
            chunks = plan[first : first + size]
            efforts += sum((c.stop - c.start) * (c.first_rate + c.last_rate) / 2 for c in chunks)
            levels = LEVELS if number == count else (number & -number).bit_length()
            rounds.append(Round(chunks, efforts[:levels].copy()))
            efforts[:levels] = 0
        return rounds

    def due(self, levels: int) -> list[Indices]:
        """The rows of the first few levels, divided among the workers that merge them."""
        rows = np.flatnonzero(self.levels < levels)
        return [rows[rows // _RUN % self.workers == owner] for owner in range(self.workers)]
