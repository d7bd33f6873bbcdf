"""Moves of rows as workers send them to each other, at a byte a number.

A row here is one vector: row 2k is key k's input vector, and row 2k + 1 its output vector.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from negvec.compiled import simd
from negvec.compiled.jit import inline, kernel
from negvec.compiled.scalar import at, put
from negvec.compiled.simd import LANES, ONE
from negvec.training.batch import Reals
from negvec.training.runner import aligned_zeros

Indices = NDArray[np.int64]


class Change(NamedTuple):
    """A row's move is `(levels - 128) * step`. The rows are in rising order."""

    rows: Indices
    steps: Reals
    levels: NDArray[np.uint8]

    @classmethod
    def empty(cls, size: int, dim: int) -> Self:
        levels = np.empty((size, dim), np.uint8)
        return cls(np.empty(size, np.int64), np.empty(size, np.float32), levels)

    @classmethod
    def between(cls, agreed: Reals, moved: Reals, rows: Indices, dim: int) -> Self:
        """For those of these rows that differ."""
        change, spare = cls.empty(len(rows), dim), aligned_zeros(agreed.shape[2] + LANES)
        return change.part(0, _subtract(agreed, moved, rows, spare, change))

    def write(self, first: int, rows: Indices, moves: Reals) -> None:
        """Fill in some entries from padded moves."""
        self.rows[first : first + len(rows)] = rows
        _encode(moves, first, aligned_zeros(LANES), self)

    def part(self, start: int, stop: int) -> Self:
        """It is read-only, as what Ray delivers is, so that one kernel serves both."""
        arrays = self.rows[start:stop], self.steps[start:stop], self.levels[start:stop]
        for array in arrays:
            array.flags.writeable = False
        return type(self)(*arrays)

    @property
    def bytes(self) -> int:
        return sum(array.nbytes for array in self)

    def add_to(self, totals: Reals, places: Indices) -> Reals:
        """Add each move to its place in a padded matrix, and return the moves' lengths."""
        lengths = np.empty(len(places), np.float32)
        _add(self.part(0, len(places)), totals, places, lengths)
        return lengths

    def apply(self, agreed: Reals, rows: Reals) -> None:
        """Move the agreed rows, and replace those of `rows` by them."""
        _apply(self.part(0, len(self.rows)), agreed, rows)


@kernel
def _subtract(agreed: Reals, moved: Reals, rows: Indices, spare: Reals, change: Change) -> int:
    stride, count = agreed.shape[2], 0
    for index in range(len(rows)):
        start = at(rows, index) * stride
        for column in range(start, start + stride, LANES):
            move = simd.load(moved, column, ONE) - simd.load(agreed, column, ONE)
            simd.store(spare, LANES + column - start, move)
        put(change.rows, count, at(rows, index))
        count += _write(change, count, spare, LANES, stride, spare)
    return count


@kernel
def _encode(moves: Reals, first: int, spare: Reals, change: Change) -> None:
    for index in range(len(moves)):
        _write(change, first + index, moves, index * moves.shape[1], moves.shape[1], spare)


@inline
def _write(change: Change, index: int, moves: Reals, start: int, stride: int, spare: Reals) -> bool:
    """Encode the move that lies at `start`, and return whether it is not zero."""
    lanes, largest, dim = simd.zeros(ONE), np.float32(0), change.levels.shape[1]
    for column in range(start, start + stride, LANES):
        lanes = simd.maximum(lanes, simd.absolute(simd.load(moves, column, ONE)))
    simd.store(spare, 0, lanes)
    for lane in range(LANES):
        largest = max(largest, at(spare, lane))
    put(change.steps, index, largest / np.float32(127))
    per_step = np.float32(127) / max(largest, np.float32(1e-30))
    for column in range(dim):
        level = np.int32(at(moves, start + column) * per_step + np.float32(128.5))
        put(change.levels, index * dim + column, level)
    return bool(largest > 0)


@kernel
def _add(change: Change, totals: Reals, places: Indices, lengths: Reals) -> None:
    for index in range(len(places)):
        squared = _move(change, index, totals, at(places, index) * totals.shape[1])
        put(lengths, index, np.sqrt(np.float32(squared)) * at(change.steps, index))


@kernel
def _apply(change: Change, agreed: Reals, rows: Reals) -> None:
    stride = agreed.shape[2]
    for index in range(len(change.rows)):
        start = at(change.rows, index) * stride
        _move(change, index, agreed, start)
        for column in range(start, start + stride, LANES):
            simd.store(rows, column, simd.load(agreed, column, ONE))


@inline
def _move(change: Change, index: int, matrix: Reals, start: int) -> int:
    """Add a move to the row at `start`, and return its squared length in steps."""
    dim, step, squared = change.levels.shape[1], at(change.steps, index), 0
    for column in range(dim):
        level = np.int32(at(change.levels, index * dim + column) - 128)
        put(matrix, start + column, at(matrix, start + column) + np.float32(level) * step)
        squared += int(level * level)
    return squared
