"""From a pixel's reading to its feature channels, by table instead of by exponentials."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kdviewer.core.arrays import Floats, Ints, read_only
from kdviewer.core.compiling import compiled
from kdviewer.core.simd import LANES, fma, load, padded, splat, store

# The filters read three vectors at a time, perhaps past the last row's end.
_SPARE_ROWS = 2

# Maps readings (height, width, d) to a table of channels, and to each pixel's row in that table.
Lookup = Callable[[Floats], tuple[Floats, Ints]]


def as_table(channels: Floats) -> Floats:
    """Channels (..., n, count) laid out for the filters: whole vectors, and nothing denormal."""
    *leading, count, width = channels.shape
    table = _aligned_zeros(int(np.prod(leading)) * (count + _SPARE_ROWS), padded(width))
    table = table.reshape(*leading, -1, padded(width))
    table[..., :count, :width] = np.where(np.abs(channels) > 1e-10, channels, 0)
    return table


@dataclass(frozen=True, eq=False)
class Discrete:
    """Readings with few values, each of which has a row."""

    table: Floats
    rows_per_unit: int = 1

    def __call__(self, readings: Floats) -> tuple[Floats, Ints]:
        return self.table, (readings[..., 0] * self.rows_per_unit).astype(np.int32)


@dataclass(frozen=True, eq=False)
class Interpolated:
    """Readings in the unit cube. Channels are a product of one smooth function for each axis."""

    tables: Floats  # One for each axis, sampled evenly from 0 to 1

    def __call__(self, readings: Floats) -> tuple[Floats, Ints]:
        return _interpolate(tuple(read_only(self.tables)), readings)


@dataclass(frozen=True, eq=False)
class Evaluated:
    """Any readings, with channels worked out afresh for each."""

    channels: Callable[[Floats], Floats]

    def __call__(self, readings: Floats) -> tuple[Floats, Ints]:
        height, width, _ = readings.shape
        table = as_table(self.channels(readings.reshape(height * width, -1)))
        return table, np.arange(height * width, dtype=np.int32).reshape(height, width)


@compiled()
def _aligned_zeros(rows: int, width: int) -> Floats:
    """numba aligns an array to whole vectors; numpy does not."""
    return np.zeros((rows, width), np.float32)


@compiled()
def _interpolate(tables: tuple[Floats, ...], readings: Floats) -> tuple[Floats, Ints]:
    """The tables come as a tuple, so that the loops over axes are unrolled."""
    height, width, _ = readings.shape
    channels = tables[0].shape[1]
    last = np.float32(len(tables[0]) - _SPARE_ROWS - 1)
    pitch = width | 1  # With an odd pitch the rows of a patch fall in different cache sets.
    out = np.empty((height * pitch + _SPARE_ROWS, channels), np.float32)
    out[height * pitch :] = 0
    entries = np.empty((height, width), np.int32)
    starts = np.empty(width * len(tables), np.int32)
    fractions = np.empty(width * len(tables), np.float32)
    for y in range(height):
        row = readings[y].ravel()
        for at in range(len(row)):
            place = min(max(np.float32(0), row[at] * last), last)
            starts[at] = np.int32(place) * channels
            fractions[at] = place - np.floor(place)
        out[y * pitch + pitch - 1] = 0
        for x in range(width):
            entries[y, x] = y * pitch + x
            for lane in range(0, channels, LANES):
                value = splat(1)
                for axis in range(len(tables)):
                    index = np.uintp(x * len(tables) + axis)
                    low = load(tables[axis], starts[index] + lane)
                    high = load(tables[axis], starts[index] + lane + channels)
                    value = value * fma(splat(fractions[index]), high - low, low)
                store(out, (y * pitch + x) * channels + lane, value)
    return out, entries
