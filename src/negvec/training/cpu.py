"""Training on the processor: the matrices' layout, and what one thread does with a chunk."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from negvec.compiled.simd import LANES, MOST_VECTORS
from negvec.corpus import Corpus
from negvec.errors import NegvecError
from negvec.machine import usable_memory
from negvec.settings import Settings
from negvec.training import softmax
from negvec.training.batch import TILE, Reals
from negvec.training.batching import Batcher, make_sampler
from negvec.training.pacing import Pacing
from negvec.training.sampling import Private
from negvec.training.schedule import Chunk, Tally
from negvec.training.step import INPUT, OUTPUT, Scratch, Strips, Weights, step


class Layout(NamedTuple):
    """A row is padded with zeros to a whole number of equal strips."""

    strips: Strips

    @classmethod
    def of(cls, dim: int) -> "Layout":
        strips = math.ceil(dim / (LANES * MOST_VECTORS))
        return cls(((0,) * math.ceil(dim / (LANES * strips)),) * strips)

    @property
    def stride(self) -> int:
        return len(self.strips) * len(self.strips[0]) * LANES

    def scratch(self, pairs_per_input: int) -> Scratch:
        pairs = TILE * pairs_per_input + LANES
        return Scratch(
            before=aligned_zeros(TILE * self.stride),
            shares=aligned_zeros(TILE * self.stride),
            partial=aligned_zeros(pairs * LANES),
            slope=aligned_zeros(pairs),
            origin=np.zeros(TILE, np.int32),
            input_mean=aligned_zeros(self.stride),
            noise_mean=aligned_zeros(self.stride),
            correction=aligned_zeros(self.stride),
        )


def aligned_zeros(*shape: int) -> Reals:
    """Zeros that start on a cache line. NumPy asks for huge pages for large ones."""
    size = math.prod(shape)
    memory = np.zeros(size + 16, np.float32)
    return memory[-memory.ctypes.data % 64 // 4 :][:size].reshape(shape)


class CpuRunner:
    """Threads share both matrices without locks, except for the hottest rows.

    Those would bounce between the cores' caches, so each thread trains its own copy, kept after
    the vocabulary's rows, and adds its share of the change back after every chunk.
    """

    def __init__(
        self, corpus: Corpus, settings: Settings, pacing: Pacing, frozen: NDArray[np.bool_]
    ) -> None:
        self._corpus, self._dim, self._size = corpus, settings.dim, len(corpus.vocabulary)
        self._layout, self._exact = Layout.of(settings.dim), settings.objective == "softmax"
        needed = self._size * (8 * self._layout.stride + 4 * settings.dim)
        if needed > usable_memory():
            raise NegvecError(
                f"{self._size:,} vectors of {settings.dim} dimensions need {needed / 1e9:.1f} GB "
                f"of memory, and there is {usable_memory() / 1e9:.1f}. Lower dim or max_vocab."
            )
        self._merging = threading.Lock()

        hot = np.tile(np.arange(pacing.hot_rows), settings.threads)
        key_of_row = np.concatenate([np.arange(self._size), hot])
        pacing.pace[frozen, INPUT] = 0
        offsets = pacing.objective.offsets()
        self._weights = Weights(
            rows=aligned_zeros(len(key_of_row), 2, self._layout.stride),
            pace=pacing.pace[key_of_row].astype(np.float32),
            baseline=pacing.baseline[key_of_row].astype(np.float32),
            offset=(offsets[key_of_row] if len(offsets) else offsets).astype(np.float32),
            memory=pacing.memory,
        )
        sampler, paths, hot_rows = (
            make_sampler(settings, pacing),
            pacing.objective.paths,
            pacing.hot_rows,
        )
        self._batchers = [
            Batcher(sampler, paths, pacing.chunk_size, Private(hot_rows, self._size + i * hot_rows))
            for i in range(settings.threads)
        ]
        self._scratch = [self._layout.scratch(batcher.most_pairs) for batcher in self._batchers]

    def matrices(self) -> tuple[Reals, Reals]:
        """Writable views of the input and output vectors."""
        rows = self._weights.rows[: self._size, :, : self._dim]
        return rows[:, INPUT], rows[:, OUTPUT]

    def finish(self) -> tuple[Reals, Reals]:
        """End the run with two contiguous matrices, the second packed in place to save memory."""
        inputs, outputs = self.matrices()
        inputs = inputs.copy()
        packed = self._weights.rows.reshape(-1)[: outputs.size].reshape(outputs.shape)
        for row in range(0, self._size, 1024):
            packed[row : row + 1024] = outputs[row : row + 1024]
        return inputs, packed

    @contextmanager
    def running(self) -> Iterator[None]:
        """Compile the kernels, or load them, and keep BLAS from starting threads within ours."""
        self.train(0, Chunk(0, 0, 0, 0.0, 0.0))
        with threadpool_limits(1, "blas") if self._exact else nullcontext():
            yield

    def train(self, thread: int, chunk: Chunk) -> Tally:
        batcher = self._batchers[thread]
        tiles, pairs = batcher.fill(*chunk.within(self._corpus))
        batch, private, scratch = batcher.batch, batcher.private, self._scratch[thread]
        if self._exact:
            rate = (chunk.first_rate + chunk.last_rate) / 2
            return Tally(softmax.step(self._weights, batch, tiles, rate, self._dim), pairs)

        shared = self._weights.rows[: private.rows]
        own = self._weights.rows[private.offset :][: private.rows]
        own[:] = borrowed = shared.copy()
        rates, strips = (chunk.first_rate, chunk.last_rate), self._layout.strips
        loss = step(self._weights, batch, tiles, *rates, scratch, strips)
        # All threads correct the same errors in these rows. Shares that added up to 2 would
        # overshoot by as much as they mend.
        own -= borrowed
        own *= 1.6 / len(self._batchers)
        with self._merging:
            shared += own
        return Tally(loss, pairs)
