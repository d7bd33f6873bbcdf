"""The list of pairs that the sampler writes and the step reads."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

TILE = 16  # the most inputs that are scored before any of them moves

Rows = NDArray[np.int32]
Reals = NDArray[np.float32]


class Batch(NamedTuple):
    """Input rows against target rows, cut into tiles.

    Tile t holds the inputs from `first_input[t]` and the shared noise rows from `first_noise[t]`,
    each up to the next tile's. An input meets all of its tile's noise, and its own targets: those
    from `start` to `stop` except the one at `skip`, which is the center of its window.
    Within a tile, neither `start` nor `stop` ever falls.
    A weight's sign is its pair's label: positive for a true pair, negative for noise.
    """

    # For each tile, and one more
    first_input: Rows
    first_noise: Rows
    # For each input
    inputs: Rows
    start: Rows
    skip: Rows
    stop: Rows
    noise_weight: Reals  # of each of its pairs with shared noise
    # What those point into
    targets: Rows
    target_weight: Reals
    noise: Rows

    @classmethod
    def empty(cls, inputs: int, targets: int, noise: int) -> "Batch":
        inputs += 2 * TILE  # the step prefetches a tile ahead

        def rows(size: int) -> Rows:
            return np.zeros(size, np.int32)

        return cls(
            first_input=rows(inputs),
            first_noise=rows(inputs),
            inputs=rows(inputs),
            start=rows(inputs),
            skip=rows(inputs),
            stop=rows(inputs),
            noise_weight=np.zeros(inputs, np.float32),
            targets=rows(targets),
            target_weight=np.ones(targets, np.float32),
            noise=rows(noise),
        )
