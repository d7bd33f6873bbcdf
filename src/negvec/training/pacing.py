"""How fast each row may learn, and how much may be shared, going by how often it is touched."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from negvec.corpus import BREAK, Corpus
from negvec.settings import Settings
from negvec.training.batch import TILE
from negvec.training.noise import noise_distribution
from negvec.training.sampling import keep_probability
import os

X = lambda n, d: float(os.environ.get(n, d))


class Pacing(NamedTuple):
    """Fixed by the counts before training, so none of it moves the point training converges to."""

    keep: NDArray[np.float64]  # each row's chance of surviving subsampling
    noise: NDArray[np.float64]  # and of being drawn as noise
    pace: NDArray[np.float64]  # these three are described in `step.Weights`
    baseline: NDArray[np.float64]
    memory: float
    pool: float  # see `Sampler`
    hot_rows: int  # how many leading rows each thread should keep its own copy of


def plan_pacing(corpus: Corpus, settings: Settings) -> Pacing:
    keep = keep_probability(corpus.vocabulary.counts, settings.subsample)
    noise = noise_distribution(corpus.vocabulary.counts, settings.noise_power)
    visits = np.maximum(corpus.counts * keep, 1)  # in an epoch
    share, noise_share = visits / visits.sum(), settings.negative * noise
    tile_pairs = TILE * _pairs_per_word(corpus, settings.window)

    # Rare words get few steps, so theirs are longer.
    wanted = np.minimum((X("REF", 5000) / (visits * settings.epochs)) ** X("PE", 0.15), X("HI", 3))
    # But a row that a tile meets many times would overshoot, since all those scores are stale.
    stable = X("CAP", 1) / (settings.learning_rate * tile_pairs * (3 * share + noise_share))
    pace = np.minimum(wanted, stable)

    # The running means must keep up with the rows they average.
    drift = settings.learning_rate * tile_pairs * (pace @ (share**2 + noise**2))
    memory_tiles = min(X("DR", 0.25) / drift, X("MEM", 32))

    # A copy pays if threads would often collide on the row, and is safe if each sees it often.
    hot = (share > X("HOT", 1 / 4000)) & (visits * settings.epochs > 2000 * settings.threads)
    return Pacing(
        keep=keep,
        noise=noise,
        pace=pace,
        baseline=X("CV", 0.85)
        * share
        / (share + noise_share),  # σ for a word that is independent of e
        memory=float(memory_tiles * tile_pairs * settings.negative),
        pool=X("POOL", 1.15) * (settings.negative / 5) ** X("PK", 0.5)
        if settings.share_noise
        else 0.0,
        hot_rows=int(np.argmin(np.append(hot, False))) if settings.threads > 1 else 0,
    )


def _pairs_per_word(corpus: Corpus, window: int) -> float:
    """An estimate from the first million ids: short sequences cut windows short."""
    breaks = np.flatnonzero(np.append(corpus.ids[:1_000_000], BREAK) == BREAK)
    lengths = np.diff(breaks, prepend=-1) - 1
    return max(float(lengths @ np.minimum(lengths - 1, window + 1)) / max(lengths.sum(), 1), 1)
