"""One thread's way from a chunk to the batch that an architecture and an objective call for."""

import math

import numpy as np

from negvec.settings import Settings
from negvec.training import targets
from negvec.training.batch import Batch, Lists, Rows
from negvec.training.noise import alias_table
from negvec.training.pacing import Pacing
from negvec.training.sampling import CROWD_SLOTS, Private, Sampler, keep_table, rate_table, sample
from negvec.training.schedule import Chunk
from negvec.tree import Paths


def make_sampler(settings: Settings, pacing: Pacing) -> Sampler:
    groups = pacing.objective.groups
    shares = np.bincount(groups, pacing.objective.noise) if len(groups) else np.ones(1)
    return Sampler(
        keep=keep_table(pacing.keep),
        noise=alias_table(pacing.objective.noise),
        window=settings.window,
        negative=pacing.objective.negative,
        pool=pacing.pool,
        rates=rate_table(pacing.rates),
        cbow=settings.architecture == "cbow",
        exclude_window=settings.exclude_window,
        groups=groups,
        group_scales=(1 / shares.clip(1e-30)).astype(np.float32),
    )


class Batcher:
    """`fill` rewrites `batch` in place. Kernels check no bounds, so all sizes are set here."""

    def __init__(self, sampler: Sampler, paths: Paths | None, size: int, private: Private) -> None:
        self._sampler, self._paths, self.private = sampler, paths, private
        self._crowd = np.zeros(CROWD_SLOTS, np.float32)
        true = 1 if sampler.cbow else 2 * sampler.window  # the most for one input
        shared = math.ceil(true * sampler.pool)
        scaled = sampler.exclude_window or len(sampler.groups) > 0
        self._sampled = batch = Batch.empty(size, sampler.window, shared, scaled)
        self._shares = np.zeros_like(sampler.group_scales)
        if sampler.cbow:
            batch = batch._replace(inputs=batch.targets, targets=batch.inputs, mixed=True)

        self._true = own = batch.targets
        each = 1  # targets for a true pair
        if paths:
            each = int(paths.depths.max())
            own = Lists.empty(size, len(own.rows) * each)
            self._starts = np.zeros(len(self._true.rows) + 1, np.int32)
        elif sampler.negative and not sampler.pool:
            each = 1 + sampler.negative
            own = Lists.empty(size, size * true * each)
        self.batch = batch._replace(targets=own)
        self.most_pairs = shared + (true + 1) * each  # for one input

    def fill(self, ids: Rows, chunk: Chunk) -> tuple[int, int]:
        """Return how many tiles and true pairs there are."""
        sampler, private, batch = self._sampler, self.private, self.batch
        tiles, pairs, random = sample(
            ids, chunk.start, chunk.stop, chunk.key, sampler, private, self._crowd, self._sampled
        )
        inputs, windows = int(batch.first_input[tiles]), self._sampled.targets
        if self._paths:
            targets.follow_paths(
                self._true, inputs, self._paths, private, self._starts, batch.targets
            )
        elif batch.targets is not self._true:
            targets.add_own_noise(
                self._true, windows, inputs, random, sampler, private, batch.targets
            )
        elif len(batch.noise_scale):
            targets.scale_noise(batch, tiles, windows, sampler, private, self._shares)
        return tiles, pairs
