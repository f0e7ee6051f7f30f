"""From a pixel's reading to its feature channels, by table instead of by exponentials."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numba import njit

from kdviewer.core.arrays import Floats, Ints, read_only
from kdviewer.core.simd import LANES, fma, load, padded, splat, store

# The filters read three vectors at a time, perhaps past the last row's end.
SPARE_ROWS = 2

# Maps readings (n, d) to a table of channels, and to each reading's row in that table.
Lookup = Callable[[Floats], tuple[Floats, Ints]]


def as_table(channels: Floats) -> Floats:
    """Channels laid out for the filters: float32, in whole vectors, with nothing denormal."""
    count, width = channels.shape
    table = np.zeros((count + SPARE_ROWS, padded(width)), np.float32)
    table[:count, :width] = np.where(np.abs(channels) > 1e-10, channels, 0)
    return table


@dataclass(frozen=True, eq=False)
class Discrete:
    """Readings with few values, each of which has a row."""

    table: Floats
    rows_per_unit: int = 1

    def __call__(self, readings: Floats) -> tuple[Floats, Ints]:
        rows = (readings[:, 0] * self.rows_per_unit).astype(np.int32)
        return self.table, rows


@dataclass(frozen=True, eq=False)
class Interpolated:
    """Readings in the unit cube. Channels are a product of one smooth function for each axis."""

    tables: Floats  # (d, samples + SPARE_ROWS, channels), sampled evenly from 0 to 1

    def __call__(self, readings: Floats) -> tuple[Floats, Ints]:
        table = np.empty((len(readings) + SPARE_ROWS, self.tables.shape[2]), np.float32)
        table[len(readings) :] = 0
        _interpolate(read_only(self.tables), read_only(readings), table)
        return table, np.arange(len(readings), dtype=np.int32)


@dataclass(frozen=True, eq=False)
class Evaluated:
    """Any readings, with channels worked out afresh for each."""

    channels: Callable[[Floats], Floats]

    def __call__(self, readings: Floats) -> tuple[Floats, Ints]:
        return as_table(self.channels(readings)), np.arange(len(readings), dtype=np.int32)


@njit(cache=True, nogil=True)
def _interpolate(tables: Floats, readings: Floats, out: Floats) -> None:
    axes, length, width = tables.shape
    last = np.float32(length - SPARE_ROWS - 1)
    for pixel in range(len(readings)):
        for axis in range(axes):
            place = min(max(np.float32(0), readings[pixel, axis] * last), last)
            below = np.int32(place)
            fraction = splat(place - np.float32(below))
            row = (axis * length + below) * width
            for lane in range(0, width, LANES):
                low = load(tables, row + lane)
                value = fma(fraction, load(tables, row + width + lane) - low, low)
                if axis:
                    value = value * load(out, pixel * width + lane)
                store(out, pixel * width + lane, value)
