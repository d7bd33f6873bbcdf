"""How fast each row may learn, and how much may be shared, going by how often it is touched.

The constants were tuned on English text; docs/architecture.md says what each one is for.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from negvec.corpus import BREAK, Corpus
from negvec.settings import Settings
from negvec.training.batch import TILE
from negvec.training.noise import noise_distribution
from negvec.training.sampling import keep_probability

ByRow = NDArray[np.float64]


class Pacing(NamedTuple):
    """Fixed by the counts before training, so none of it moves the point training converges to."""

    keep: ByRow  # the chance of surviving subsampling
    noise: ByRow  # the chance of being drawn as noise
    pace: ByRow  # these three are described in `step.Weights`
    baseline: ByRow
    memory: float
    pool: float  # described in `sampling.Sampler`
    hot_rows: int  # how many leading rows each thread should keep its own copy of


def plan_pacing(corpus: Corpus, settings: Settings) -> Pacing:
    counts, negative = corpus.counts, settings.negative
    keep = keep_probability(counts, settings.subsample)
    noise = noise_distribution(counts, settings.noise_power)
    visits = np.maximum(counts * keep, 1) * settings.epochs
    share = visits / visits.sum()
    pairs = _pairs_per_word(corpus, settings.window)
    pool = math.sqrt(negative / 5) if settings.share_noise else 0.0

    novelty = np.maximum(counts, 1) / corpus.vocabulary.counts  # below 1 only in an update

    # Rare words get few steps, so theirs are longer: somewhat for inputs, more for outputs.
    pace = np.minimum(5000 * novelty / visits, 40)[:, None] ** np.array([1 / 8, 1 / 4])
    # An update moves a word in proportion to what it adds, or earlier text would be forgotten.
    pace *= novelty[:, None]
    # A step's variance grows with its pairs and with the weight of each noise row.
    variance = pairs * (negative / pool if pool else 1)
    pace *= min(math.sqrt(26 / variance), 1)
    # A row that a tile meets many times would overshoot, since all those scores are stale.
    tile_rate = settings.learning_rate * TILE * pairs
    pace = np.minimum(pace, 1 / (tile_rate * (3 * share + negative * noise))[:, None])

    # The running means must keep up with the rows they average.
    drift = tile_rate * float(pace[:, 0] @ share**2 + pace[:, 1] @ noise**2)
    memory = min(0.25 / drift, 32) * TILE * pairs * negative
    # A little under the σ of a pair that met by chance, since scores scatter below that.
    baseline = 0.85 * share / (share + negative * noise)
    # Copies pay where threads would often collide, and settle only over dozens of merges.
    hot = (share > 1e-3) & (1 < settings.threads < visits.sum() / 1e6)
    return Pacing(keep, noise, pace, baseline, memory, pool, int(np.argmin(np.append(hot, False))))


def _pairs_per_word(corpus: Corpus, window: int) -> float:
    """An estimate from 64 stretches of the corpus: short sequences cut windows short."""
    stretches = [np.append(part[:16_384], BREAK) for part in np.array_split(corpus.ids, 64)]
    ids = corpus.ids if len(corpus.ids) < 64 * 16_384 else np.concatenate(stretches)
    lengths = np.diff(np.flatnonzero(ids == BREAK), prepend=-1) - 1
    return max(float(lengths @ np.minimum(lengths - 1, window + 1) / max(lengths.sum(), 1)), 1)
