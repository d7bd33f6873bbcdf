"""The training step: gradient descent over a batch, a tile at a time.

`reference.step` is the same arithmetic in NumPy; docs/architecture.md gives the reasons.

Rows are cut into strips that fit the registers. Each inner loop holds one or two strips there and
streams other rows past them, so it does at most one load for each multiply-add.
"""

from typing import NamedTuple

import numpy as np

from negvec.compiled import simd
from negvec.compiled.jit import inline, kernel
from negvec.compiled.scalar import at, put
from negvec.compiled.simd import LANES, MOST_VECTORS, ONE, SQUARE, Floats, Width
from negvec.training.batch import TILE, Batch, Lists, Reals, Rows
from negvec.training.logistic import loss_and_slope

LONGEST_MOVE = 1.0  # of a row's strip in one step; this is what keeps every vector finite

INPUT, OUTPUT = np.int64(0), np.int64(1)  # the sides of `Weights.rows`

Strips = tuple[Width, ...]  # a row's shape, as a type to compile for


class Weights(NamedTuple):
    """What the step trains, and what it must know of each row."""

    rows: Reals  # (key, side, column). A key's two vectors are needed together, so share a page.
    pace: Reals  # (key, side): a learning rate, as a multiple of the schedule's
    baseline: Reals  # the σ(θ · e) that a row is expected to score as noise
    offset: Reals  # empty, or what to add to each output row's scores
    memory: float  # how much noise weight the running means look back over


class Scratch(NamedTuple):
    """One thread's working space."""

    before: Reals  # the tile's inputs as they were scored
    shares: Reals  # for each mixed input, one strip of each of its members' moves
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
    scaled = 0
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
        if len(weights.offset):
            _add_offsets(weights, batch, tile, scratch)
        for pair in range(tile.size * tile.noise if len(batch.noise_scale) else 0):
            put(scratch.slope, pair, at(scratch.slope, pair) * at(batch.noise_scale, scaled))
            scaled += 1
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
            if batch.mixed:
                _move_members(weights, batch.inputs, tile, strip, scratch.shares)
            _move_own_targets(weights, batch, tile, strip, scratch)
            if tile.noise:
                _move_noise(weights, batch, tile, strip, inertia, weight, scratch)
    return loss


@inline
def _score(weights: Weights, batch: Batch, tile: Tile, strip: Strip, scratch: Scratch) -> int:
    """Add one strip to each pair's score, and return how many pairs there are."""
    targets, own = batch.targets, tile.size * tile.noise
    for i in range(tile.size):
        index = tile.first + i
        vector = _input(weights, batch, index, strip)
        simd.store(scratch.before, i * strip.stride + strip.column, vector)
        for j in range(at(targets.stop, index + TILE - 1), at(targets.stop, index + TILE)):
            _prefetch(weights, OUTPUT, at(targets.rows, j), strip)

        if not _two_fit(strip) or i % 2 or i == tile.size - 1:
            _score_noise(weights, batch, tile, strip, i, vector, scratch)

        start, skip, gap = at(targets.start, index), at(targets.skip, index), at(targets.gap, index)
        put(scratch.origin, i, own - start)
        for j in range(start, at(targets.stop, index) - gap):
            place = j + gap * (j >= skip)
            target = _load(weights, OUTPUT, at(targets.rows, place), strip)
            weight = at(targets.weight, place)
            _record(scratch, own, strip, simd.products(vector, target), weight)
            own += 1
    return own


@inline
def _score_noise(
    weights: Weights,
    batch: Batch,
    tile: Tile,
    strip: Strip,
    i: int,
    vector: Floats,
    scratch: Scratch,
) -> None:
    """For input i and, if two fit, for the even one before it."""
    even = i & ~1
    other, other_weight = _before(scratch, even, strip), at(batch.noise_weight, tile.first + even)
    weight = at(batch.noise_weight, tile.first + i)
    for j in range(tile.noise):
        row = _load(weights, OUTPUT, at(batch.noise, tile.first_noise + j), strip)
        _record(scratch, i * tile.noise + j, strip, simd.products(vector, row), weight)
        if _two_fit(strip):
            _record(scratch, even * tile.noise + j, strip, simd.products(other, row), other_weight)


@inline
def _two_fit(strip: Strip) -> bool:
    """Whether the registers hold two strips, which halves the loads. It is known when compiling."""
    return 2 * len(strip.width) <= MOST_VECTORS


@inline
def _input(weights: Weights, batch: Batch, index: int, strip: Strip) -> Floats:
    inputs = batch.inputs
    if not batch.mixed:
        return _load(weights, INPUT, at(inputs.rows, index), strip)
    total, size = simd.zeros(strip.width), _size(inputs, index)
    for j in range(size):
        total += _load(weights, INPUT, at(inputs.rows, _member(inputs, index, j)), strip)
    return total * (np.float32(1) / np.float32(size))


@inline
def _record(scratch: Scratch, pair: int, strip: Strip, products: Floats, weight: float) -> None:
    if strip.column:
        products += simd.load(scratch.partial, pair * LANES, ONE)
    simd.store(scratch.partial, pair * LANES, products)
    put(scratch.slope, pair, weight)


@inline
def _add_offsets(weights: Weights, batch: Batch, tile: Tile, scratch: Scratch) -> None:
    targets, own = batch.targets, tile.size * tile.noise
    for i in range(tile.size):
        for j in range(tile.noise + _size(targets, tile.first + i)):
            if j < tile.noise:
                pair, row = i * tile.noise + j, at(batch.noise, tile.first_noise + j)
            else:
                pair, row = own, at(targets.rows, _member(targets, tile.first + i, j - tile.noise))
                own += 1
            lane = pair * LANES
            put(scratch.partial, lane, at(scratch.partial, lane) + at(weights.offset, row))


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

    inputs, targets, own = batch.inputs, batch.targets, tile.size * tile.noise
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
        for j in range(_size(targets, index)):
            target = _load(weights, OUTPUT, at(targets.rows, _member(targets, index, j)), strip)
            move += at(scratch.slope, own) * target
            own += 1
        if batch.mixed:
            share = np.float32(1) / np.float32(_size(inputs, index))
            simd.store(scratch.shares, i * strip.stride, move * share)
        else:
            _apply(weights, INPUT, at(inputs.rows, index), strip, tile.rate, move)


@inline
def _move_members(weights: Weights, inputs: Lists, tile: Tile, strip: Strip, shares: Reals) -> None:
    """Move each word once, by a running sum over the windows that hold it off center."""
    first, low, middle, high = tile.first, 0, 0, 0
    total = simd.zeros(strip.width)
    for place in range(at(inputs.start, first), at(inputs.stop, first + tile.size - 1)):
        while high < tile.size and at(inputs.start, first + high) <= place:
            total += simd.load(shares, high * strip.stride, strip.width)
            high += 1
        while at(inputs.stop, first + low) <= place:
            total = total - simd.load(shares, low * strip.stride, strip.width)
            low += 1
        move = total
        if middle < tile.size and at(inputs.skip, first + middle) == place:
            move = total - simd.load(shares, middle * strip.stride, strip.width)
            middle += 1
        if low < high:
            _apply(weights, INPUT, at(inputs.rows, place), strip, tile.rate, move)


@inline
def _move_own_targets(
    weights: Weights, batch: Batch, tile: Tile, strip: Strip, scratch: Scratch
) -> None:
    """Move each own target once, by the inputs from `low` to `high` whose ranges hold it."""
    inputs, targets, first, low, high = batch.inputs, batch.targets, tile.first, 0, 0
    opening = at(targets.start, first)
    for place in range(opening, at(targets.stop, first + tile.size - 1)):
        if place - opening < tile.size:
            coming = at(inputs.stop, first + TILE + place - opening) - 1
            _prefetch(weights, INPUT, at(inputs.rows, coming), strip)
        while high < tile.size and at(targets.start, first + high) <= place:
            high += 1
        while at(targets.stop, first + low) <= place:
            low += 1
        if low >= high:  # between sequences
            continue
        move = simd.zeros(strip.width)
        for i in range(low, high):
            beyond, gap = place - at(targets.skip, first + i), at(targets.gap, first + i)
            slope = at(scratch.slope, at(scratch.origin, i) + place - gap * (beyond >= gap))
            listed = np.uint64(beyond) >= np.uint64(gap)  # before the gap, or after it
            move += slope * np.float32(listed) * _before(scratch, i, strip)
        row = at(targets.rows, place)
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

    for j in range(0, tile.noise, 1 + _two_fit(strip)):
        k = min(j + 1, tile.noise - 1) if _two_fit(strip) else j
        row, other = at(batch.noise, tile.first_noise + j), at(batch.noise, tile.first_noise + k)
        correction = simd.load(scratch.correction, 0, strip.width)
        move = at(weights.baseline, row) * correction
        other_move = at(weights.baseline, other) * correction
        for i in range(tile.size):
            vector = _before(scratch, i, strip)
            move += at(scratch.slope, i * tile.noise + j) * vector
            other_move += at(scratch.slope, i * tile.noise + k) * vector
        _apply(weights, OUTPUT, row, strip, tile.rate, move)
        if k > j:
            _apply(weights, OUTPUT, other, strip, tile.rate, other_move)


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
def _size(lists: Lists, index: int) -> int:
    return int(at(lists.stop, index) - at(lists.start, index) - at(lists.gap, index))


@inline
def _member(lists: Lists, index: int, j: int) -> int:
    """The place in `rows` of a list's jth member."""
    place = at(lists.start, index) + j
    return int(place + at(lists.gap, index) * (place >= at(lists.skip, index)))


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
