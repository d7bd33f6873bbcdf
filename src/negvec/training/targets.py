"""Rewriting a batch's true pairs into what an objective scores: own noise, masks or tree paths."""

from negvec.compiled.jit import inline, kernel
from negvec.compiled.scalar import at, put, scramble
from negvec.corpus import BREAK
from negvec.training.batch import Batch, Lists, Rows
from negvec.training.noise import draw
from negvec.training.sampling import Private, Sampler, own_row
from negvec.tree import Paths


@kernel
def add_own_noise(
    true: Lists,
    windows: Lists,
    inputs: int,
    random: int,
    sampler: Sampler,
    private: Private,
    out: Lists,
) -> None:
    """Follow each true target with noise drawn for it alone."""
    size = 0
    for index in range(inputs):
        put(out.start, index, size)
        skip, gap = at(true.skip, index), at(true.gap, index)
        for j in range(at(true.start, index), at(true.stop, index) - gap):
            put(out.rows, size, at(true.rows, j + gap * (j >= skip)))
            put(out.weight, size, 1)
            size += 1
            for _ in range(sampler.negative):
                random += 1
                row = own_row(draw(sampler.noise, scramble(random)), private)
                put(out.rows, size, row)
                put(out.weight, size, -1)
                size += not (sampler.exclude_window and _in_window(windows, index, row))
        put(out.stop, index, size)


@kernel
def mask_noise(batch: Batch, tiles: int, windows: Lists) -> None:
    """Keep each input from counting the shared noise that is in its window."""
    pair = 0
    for tile in range(tiles):
        for index in range(at(batch.first_input, tile), at(batch.first_input, tile + 1)):
            for j in range(at(batch.first_noise, tile), at(batch.first_noise, tile + 1)):
                put(batch.noise_scale, pair, not _in_window(windows, index, at(batch.noise, j)))
                pair += 1


@inline
def _in_window(windows: Lists, index: int, row: int) -> bool:
    """The center is part of its window."""
    found = False
    for place in range(at(windows.start, index), at(windows.stop, index)):
        found |= at(windows.rows, place) == row
    return found


@kernel
def follow_paths(
    true: Lists, inputs: int, paths: Paths, private: Private, starts: Rows, out: Lists
) -> None:
    """Replace each true target by the nodes on its path. `starts` is room to note where."""
    place = size = 0
    put(starts, 0, 0)
    for index in range(inputs):
        while place < at(true.stop, index):
            row = at(true.rows, place)
            if row != BREAK:
                key = row - private.offset * (row >= private.offset)
                for j in range(at(paths.offsets, key), at(paths.offsets, key + 1)):
                    put(out.rows, size, own_row(at(paths.branches, j) >> 1, private))
                    put(out.weight, size, 1 - 2 * (at(paths.branches, j) & 1))
                    size += 1
            place += 1
            put(starts, place, size)
        skip = at(true.skip, index)
        put(out.start, index, at(starts, at(true.start, index)))
        put(out.stop, index, at(starts, at(true.stop, index)))
        put(out.skip, index, at(starts, skip))
        put(out.gap, index, at(starts, skip + at(true.gap, index)) - at(starts, skip))
