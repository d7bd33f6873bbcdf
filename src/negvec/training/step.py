"""The training step: gradient descent over a batch, a tile at a time.

`reference.step` is the same arithmetic in NumPy; docs/architecture.md gives the reasons.

Rows are cut into strips that fit the registers. Each inner loop holds one strip there and streams
other rows past it, so it does one load for each multiply-add, which is what the processor can.
"""

from typing import NamedTuple

import numpy as np

from negvec.compiled import simd
from negvec.compiled.jit import inline, kernel
from negvec.compiled.scalar import at, put
from negvec.compiled.simd import LANES, ONE, SQUARE, Floats, Width
from negvec.training.batch import TILE, Batch, Reals, Rows
from negvec.training.logistic import loss_and_slope

LONGEST_MOVE = 1.0  # of a row's strip in one step; this is what keeps every vector finite

INPUT, OUTPUT = np.int64(0), np.int64(1)  # the sides of `Weights.rows`

Strips = tuple[Width, ...]  # a row's shape, as a type to compile for


class Weights(NamedTuple):
    """What the step trains, and what it must know of each row."""

    rows: Reals  # (key, side, column). A key's two vectors are needed together, so share a page.
    pace: Reals  # (key, side): a learning rate, as a multiple of the schedule's
    baseline: Reals  # the σ(θ · e) that a row is expected to score as noise
    memory: float  # how much noise weight the running means look back over


class Scratch(NamedTuple):
    """One thread's working space."""

    before: Reals  # the tile's inputs as they were scored
    partial: Reals  # for each pair, a vector that adds up to its score
    slope: Reals  # for each pair, its weight and then its slope; pairs with shared noise first
    origin: Rows  # for each input, what to add to a place in `targets` to find that in `slope`
    input_mean: Reals
    noise_mean: Reals  # of noise rows times their baselines
    correction: Reals  # one strip


class Tile(NamedTuple):
    first: int
    size: int
    first_noise: int
    noise: int
    next_noise_end: int
    rate: np.float32


class Strip(NamedTuple):
    column: int
    stride: int  # floats in a padded vector
    width: Width


@kernel
def step(
    weights: Weights,
    batch: Batch,
    tiles: int,
    first_rate: float,
    last_rate: float,
    scratch: Scratch,
    strips: Strips,
) -> float:
    """Train on a batch, with the rate going from one value to the other. Return the total loss."""
    floats = len(strips[0]) * LANES
    stride = len(strips) * floats
    loss = seen = 0.0
    for number in range(tiles):
        first, first_noise = at(batch.first_input, number), at(batch.first_noise, number)
        tile = Tile(
            first,
            at(batch.first_input, number + 1) - first,
            first_noise,
            at(batch.first_noise, number + 1) - first_noise,
            at(batch.first_noise, min(number + 2, tiles)),
            np.float32(first_rate + (last_rate - first_rate) * number / tiles),
        )
        pairs = 0
        for index in range(len(strips)):
            pairs = _score(weights, batch, tile, Strip(index * floats, stride, strips[0]), scratch)
        loss += _differentiate(scratch, pairs)

        weight = 0.0  # of one noise row against all the tile's inputs
        for index in range(first, first + tile.size):
            weight += at(batch.noise_weight, index)
        memory = min(seen, weights.memory)
        inertia = memory / (memory - weight * tile.noise) if tile.noise else 0.0
        seen -= weight * tile.noise

        for index in range(len(strips)):
            strip = Strip(index * floats, stride, strips[0])
            _move_inputs(weights, batch, tile, strip, inertia, scratch)
            _move_own_targets(weights, batch, tile, strip, scratch)
            if tile.noise:
                _move_noise(weights, batch, tile, strip, inertia, weight, scratch)
    return loss


@inline
def _score(weights: Weights, batch: Batch, tile: Tile, strip: Strip, scratch: Scratch) -> int:
    """Add one strip to each pair's score, and return how many pairs there are."""
    own = tile.size * tile.noise
    for i in range(tile.size):
        index = tile.first + i
        vector = _load(weights, INPUT, at(batch.inputs, index), strip)
        simd.store(scratch.before, i * strip.stride + strip.column, vector)
        for j in range(at(batch.stop, index + TILE - 1), at(batch.stop, index + TILE)):
            _prefetch(weights, OUTPUT, at(batch.targets, j), strip)

        weight = at(batch.noise_weight, index)
        for j in range(tile.noise):
            target = _load(weights, OUTPUT, at(batch.noise, tile.first_noise + j), strip)
            _record(scratch, i * tile.noise + j, strip, simd.products(vector, target), weight)

        skip = at(batch.skip, index)
        put(scratch.origin, i, own - at(batch.start, index))
        for j in range(at(batch.start, index), at(batch.stop, index) - 1):
            place = j + (j >= skip)
            target = _load(weights, OUTPUT, at(batch.targets, place), strip)
            weight = at(batch.target_weight, place)
            _record(scratch, own, strip, simd.products(vector, target), weight)
            own += 1
    return own


@inline
def _record(scratch: Scratch, pair: int, strip: Strip, products: Floats, weight: float) -> None:
    if strip.column:
        products += simd.load(scratch.partial, pair * LANES, ONE)
    simd.store(scratch.partial, pair * LANES, products)
    put(scratch.slope, pair, weight)


@inline
def _differentiate(scratch: Scratch, pairs: int) -> float:
    """Replace each pair's weight by its slope, and return their loss."""
    simd.store(scratch.slope, pairs, simd.zeros(ONE))  # the last vector's spare lanes
    # Two loops, because the processor overlaps short iterations better than long ones.
    for pair in range(0, pairs, LANES):
        scores = simd.totals(simd.load(scratch.partial, pair * LANES, SQUARE))
        simd.store(scratch.partial, pair, scores)
    losses = simd.zeros(ONE)
    for pair in range(0, pairs, LANES):
        scores = simd.load(scratch.partial, pair, ONE)
        loss, slope = loss_and_slope(scores, simd.load(scratch.slope, pair, ONE))
        simd.store(scratch.slope, pair, slope)
        losses += loss
    return float(simd.total(losses))


@inline
def _move_inputs(
    weights: Weights, batch: Batch, tile: Tile, strip: Strip, inertia: float, scratch: Scratch
) -> None:
    sample = simd.zeros(strip.width)
    for j in range(tile.noise):
        row = at(batch.noise, tile.first_noise + j)
        sample += at(weights.baseline, row) * _load(weights, OUTPUT, row, strip)
    _correct(scratch.noise_mean, sample, tile.noise or 1, inertia, strip, scratch)

    own = tile.size * tile.noise
    for i in range(tile.size):
        index = tile.first + i
        coming = tile.first_noise + tile.noise + i
        while coming < tile.next_noise_end:
            _prefetch(weights, OUTPUT, at(batch.noise, coming), strip)
            simd.prefetch(weights.baseline, at(batch.noise, coming), ONE)
            coming += tile.size

        move = at(batch.noise_weight, index) * simd.load(scratch.correction, 0, strip.width)
        for j in range(tile.noise):
            target = _load(weights, OUTPUT, at(batch.noise, tile.first_noise + j), strip)
            move += at(scratch.slope, i * tile.noise + j) * target
        skip = at(batch.skip, index)
        for j in range(at(batch.start, index), at(batch.stop, index) - 1):
            target = _load(weights, OUTPUT, at(batch.targets, j + (j >= skip)), strip)
            move += at(scratch.slope, own) * target
            own += 1
        _apply(weights, INPUT, at(batch.inputs, index), strip, tile.rate, move)


@inline
def _move_own_targets(
    weights: Weights, batch: Batch, tile: Tile, strip: Strip, scratch: Scratch
) -> None:
    """Move each own target once, by the inputs from `low` to `high` whose ranges hold it."""
    first, low, high = tile.first, 0, 0
    opening = at(batch.start, first)
    for place in range(opening, at(batch.stop, first + tile.size - 1)):
        if place - opening < tile.size:
            _prefetch(weights, INPUT, at(batch.inputs, first + TILE + place - opening), strip)
        while high < tile.size and at(batch.start, first + high) <= place:
            high += 1
        while at(batch.stop, first + low) <= place:
            low += 1
        if low >= high:  # between sequences
            continue
        move = simd.zeros(strip.width)
        for i in range(low, high):
            skip = at(batch.skip, first + i)
            slope = at(scratch.slope, at(scratch.origin, i) + place - (place > skip))
            move += slope * np.float32(place != skip) * _before(scratch, i, strip)
        row = at(batch.targets, place)
        rate = tile.rate * at(weights.pace, 2 * row + OUTPUT)
        simd.add_to(weights.rows, _place(OUTPUT, row, strip), rate, move)


@inline
def _move_noise(
    weights: Weights,
    batch: Batch,
    tile: Tile,
    strip: Strip,
    inertia: float,
    weight: float,
    scratch: Scratch,
) -> None:
    sample = simd.zeros(strip.width)
    for i in range(tile.size):
        sample += at(batch.noise_weight, tile.first + i) * _before(scratch, i, strip)
    _correct(scratch.input_mean, sample, weight, inertia, strip, scratch)

    for j in range(tile.noise):
        row = at(batch.noise, tile.first_noise + j)
        move = at(weights.baseline, row) * simd.load(scratch.correction, 0, strip.width)
        for i in range(tile.size):
            move += at(scratch.slope, i * tile.noise + j) * _before(scratch, i, strip)
        _apply(weights, OUTPUT, row, strip, tile.rate, move)


@inline
def _correct(
    mean: Reals, sample: Floats, weight: float, inertia: float, strip: Strip, scratch: Scratch
) -> None:
    """Take a weighted sum of rows into its running mean, and note how far it fell short of that.

    The expected part of a noise pair's push, baseline × row, needs no sample. Adding the shortfall
    takes that part from the mean instead: a control variate, which is zero on average and lets a
    few noise rows do the work of many.
    """
    shortfall = (simd.load(mean, strip.column, strip.width) * weight - sample) * inertia
    simd.store(scratch.correction, 0, shortfall)
    simd.store(mean, strip.column, (sample + shortfall) * (1 / weight))


@inline
def _apply(
    weights: Weights, side: np.int64, row: int, strip: Strip, rate: np.float32, move: Floats
) -> None:
    rate *= at(weights.pace, 2 * row + side)
    squared = simd.total(simd.products(move, move))
    if rate * rate * squared > np.float32(LONGEST_MOVE**2):
        rate = np.float32(LONGEST_MOVE / np.sqrt(squared))
    simd.add_to(weights.rows, _place(side, row, strip), rate, move)


@inline
def _load(weights: Weights, side: np.int64, row: int, strip: Strip) -> Floats:
    return simd.load(weights.rows, _place(side, row, strip), strip.width)


@inline
def _prefetch(weights: Weights, side: np.int64, row: int, strip: Strip) -> None:
    simd.prefetch_to_write(weights.rows, _place(side, row, strip), strip.width)
    simd.prefetch(weights.pace, 2 * row, ONE)


@inline
def _place(side: np.int64, row: int, strip: Strip) -> np.int64:
    return (2 * row + side) * strip.stride + strip.column


@inline
def _before(scratch: Scratch, i: int, strip: Strip) -> Floats:
    return simd.load(scratch.before, i * strip.stride + strip.column, strip.width)
