"""Training on the processor: the matrices' layout, and what one thread does with a chunk."""

import math
import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from negvec.compiled.simd import LANES, MOST_VECTORS
from negvec.corpus import Corpus
from negvec.errors import NegvecError
from negvec.machine import usable_memory
from negvec.settings import Settings
from negvec.training.batch import TILE, Batch, Reals
from negvec.training.noise import alias_table
from negvec.training.pacing import plan_pacing
from negvec.training.sampling import CROWD_SLOTS, Private, Sampler, keep_table, rate_table, sample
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


class _Workspace(NamedTuple):
    batch: Batch
    scratch: Scratch
    crowd: Reals
    private: Private


class CpuRunner:
    """Threads share both matrices without locks, except for the hottest rows.

    Those would bounce between the cores' caches, so each thread trains its own copy, kept after
    the vocabulary's rows, and adds its share of the change back after every chunk.
    """

    def __init__(
        self, corpus: Corpus, settings: Settings, chunk_size: int, frozen: NDArray[np.bool_]
    ) -> None:
        self._ids, self._dim, self._size = corpus.ids.view(), settings.dim, len(corpus.vocabulary)
        self._ids.flags.writeable = False  # as when mapped from a file, so one kernel serves both
        self._layout = Layout.of(settings.dim)
        needed = self._size * (8 * self._layout.stride + 4 * settings.dim)
        if needed > usable_memory():
            raise NegvecError(
                f"{self._size:,} vectors of {settings.dim} dimensions need {needed / 1e9:.1f} GB "
                f"of memory, and there is {usable_memory() / 1e9:.1f}. Lower dim or max_vocab."
            )
        self._merging = threading.Lock()
        pacing = plan_pacing(corpus, settings)

        hot = np.tile(np.arange(pacing.hot_rows), settings.threads)
        key_of_row = np.concatenate([np.arange(self._size), hot])
        pacing.pace[frozen, INPUT] = 0
        self._weights = Weights(
            rows=aligned_zeros(len(key_of_row), 2, self._layout.stride),
            pace=pacing.pace[key_of_row].astype(np.float32),
            baseline=pacing.baseline[key_of_row].astype(np.float32),
            memory=pacing.memory,
        )
        self._sampler = Sampler(
            keep=keep_table(pacing.keep),
            noise=alias_table(pacing.noise),
            window=settings.window,
            negative=settings.negative,
            pool=pacing.pool,
            rates=rate_table(pacing.pace.max(1) * settings.learning_rate),
        )
        self._workspaces = [
            self._workspace(chunk_size, Private(pacing.hot_rows, self._size + i * pacing.hot_rows))
            for i in range(settings.threads)
        ]

    def _workspace(self, chunk_size: int, private: Private) -> _Workspace:
        window, negative, pool = self._sampler.window, self._sampler.negative, self._sampler.pool
        shared = math.ceil(2 * window * pool)
        own = 2 * window * (1 if pool else 1 + negative)
        targets = chunk_size + 2 * window + 1 + (0 if pool else chunk_size * (own + 1))
        return _Workspace(
            batch=Batch.empty(chunk_size, targets, chunk_size * shared),
            scratch=self._layout.scratch(shared + own),
            crowd=np.zeros(CROWD_SLOTS, np.float32),
            private=private,
        )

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

    def compile(self) -> None:
        """Compile the kernels, or load them, by training on nothing."""
        self.train(0, Chunk(0, 0, 0, 0.0, 0.0))

    def train(self, thread: int, chunk: Chunk) -> Tally:
        batch, scratch, crowd, private = self._workspaces[thread]
        tiles, pairs = sample(
            self._ids, chunk.start, chunk.stop, chunk.key, self._sampler, private, crowd, batch
        )
        shared = self._weights.rows[: private.rows]
        own = self._weights.rows[private.offset :][: private.rows]
        own[:] = borrowed = shared.copy()
        rates, strips = (chunk.first_rate, chunk.last_rate), self._layout.strips
        loss = step(self._weights, batch, tiles, *rates, scratch, strips)
        # All threads correct the same errors in these rows. Shares that added up to 2 would
        # overshoot by as much as they mend.
        own -= borrowed
        own *= 1.6 / len(self._workspaces)
        with self._merging:
            shared += own
        return Tally(loss, pairs)
