"""What each objective makes of the output rows, in NumPy. docs/method.md derives them."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from negvec.settings import Settings
from negvec.tree import Paths, Tree

ByRow = NDArray[np.float64]


def noise_distribution(counts: NDArray[np.int64], power: float) -> ByRow:
    """P(w) ∝ count(w)^power, and 0 for a word that does not occur."""
    weights = np.maximum(counts, 1).astype(np.float64) ** power * (counts > 0)
    return weights / float(weights.sum())


class Objective:
    """Negative sampling: a pair's target is its word's row, and K noise rows stand against it."""

    curvature = 1.0  # roughly, of the loss of a true pair and its noise, in a target's score
    paths: Paths | None = None
    groups: NDArray[np.int32] = np.zeros(0, np.int32)

    def __init__(self, settings: Settings, counts: NDArray[np.int64], tree: Tree) -> None:
        self.negative = settings.negative or 0
        self.noise = noise_distribution(counts, settings.noise_power)

    @staticmethod
    def of(settings: Settings, counts: NDArray[np.int64], tree: Tree) -> "Objective":
        kinds = {"nce": _Contrastive, "hierarchical": _Hierarchical, "softmax": _Softmax}
        return kinds.get(settings.objective, Objective)(settings, counts, tree)

    def group_noise(self, groups: NDArray[np.int32], counts: NDArray[np.int64]) -> None:
        """Give each group the same share of the noise as it has of the true pairs."""
        noise = self.noise + 1e-12  # so that no group is without
        shares = (np.bincount(groups, counts) + 1) / np.bincount(groups, noise).clip(1e-12)
        self.groups, self.noise = groups, noise * shares[groups] / (noise @ shares[groups])

    def offsets(self) -> ByRow:
        """What is added to each row's scores before the sigmoid; empty for nothing."""
        return np.zeros(0)

    def by_output(self, by_key: NDArray[Any]) -> NDArray[Any]:
        """For each output row, the sum of these values over the keys that it is a target for."""
        return by_key

    def untrained_loss(self, share: ByRow) -> float:
        """Of a pair when θ · e is zero, if this is how the keys share the pairs."""
        offsets = self.offsets() if len(self.offsets()) else np.zeros(len(share))
        true, noise = self.by_output(share), self.negative * self.noise
        return float(np.sum(true * np.logaddexp(0, -offsets) + noise * np.logaddexp(0, offsets)))

    def logits(self, scores: ByRow) -> ByRow:
        """log P(word | input) for each key, up to a constant, given θ · e for each output row."""
        return scores + self._log_noise  # at best, a score is log(P(word | input) / (K P(noise)))

    @cached_property
    def _log_noise(self) -> ByRow:
        return np.log(np.maximum(self.noise, 1e-300))


class _Contrastive(Objective):
    """NCE: the model is P(word | input) = exp(θ · e) / V, and learns to sum to one by itself."""

    def offsets(self) -> ByRow:
        return -math.log(self.negative * len(self.noise)) - self._log_noise

    def logits(self, scores: ByRow) -> ByRow:
        return scores


class _Hierarchical(Objective):
    """A pair's targets are the nodes on its word's path, labeled by the side taken."""

    curvature = 0.25
    paths: Paths

    def __init__(self, settings: Settings, counts: NDArray[np.int64], tree: Tree) -> None:
        super().__init__(settings, counts, tree)
        self.paths = Paths.of(tree)

    def by_output(self, by_key: NDArray[Any]) -> NDArray[Any]:
        return self.paths.below(by_key)

    def logits(self, scores: ByRow) -> ByRow:
        return self.paths.log_probabilities(scores)


class _Softmax(Objective):
    def untrained_loss(self, share: ByRow) -> float:
        return math.log(len(share))

    def logits(self, scores: ByRow) -> ByRow:
        return scores
