"""From a pixel's reading to its feature channels, by table instead of by exponentials."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.compiling import compiled
from kdviewer.core.simd import LANES, fma, load, padded, splat, store

# The filters read three vectors at a time, perhaps past the last row's end.
_SPARE_ROWS = 2
_PIECE = 4096  # Readings evaluated at once. Each meets every point of a basis.

# For parts of a kernel that allocate nothing. Counting references would take as long as their work,
# and wrappers for Python to call would only lengthen the compiling.
inner = njit(_nrt=False, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)

# Maps readings (height, width, d) to: a table of channels for each axis, its rows per unit,
# whether to interpolate between rows, and the readings to look up there.
Found = tuple[Floats, int, bool, Floats]
Lookup = Callable[[Floats], Found]


def as_table(channels: Floats) -> Floats:
    """Channels (..., n, count) laid out for the filters: whole vectors, and nothing denormal."""
    *leading, count, width = channels.shape
    table = _aligned_zeros(int(np.prod(leading)) * (count + _SPARE_ROWS), padded(width))
    table = table.reshape(*leading, count + _SPARE_ROWS, padded(width))
    table[..., :count, :width] = np.where(np.abs(channels) > 1e-10, channels, 0)
    return table


@dataclass(frozen=True, eq=False)
class Discrete:
    """Readings with few values, each of which has a row."""

    table: Floats
    rows_per_unit: int = 1

    def __call__(self, readings: Floats) -> Found:
        return self.table[None], self.rows_per_unit, False, readings


@dataclass(frozen=True, eq=False)
class Interpolated:
    """Readings in the unit cube. Channels are a product of one smooth function for each axis."""

    tables: Floats  # One for each of 1 or 3 axes, sampled evenly from 0 to 1

    def __call__(self, readings: Floats) -> Found:
        return self.tables, self.tables.shape[1] - _SPARE_ROWS - 1, True, readings


@dataclass(frozen=True, eq=False)
class Evaluated:
    """Any readings, with channels worked out afresh for each."""

    channels: Callable[[Floats], Floats]

    def __call__(self, readings: Floats) -> Found:
        height, width, _ = readings.shape
        pieces = np.array_split(readings.reshape(height * width, -1), 1 + height * width // _PIECE)
        table = as_table(np.concatenate([self.channels(each) for each in pieces], dtype=np.float32))
        return table[None], 1, False, np.arange(height * width, dtype=np.float32)


@compiled()
def _aligned_zeros(rows: int, width: int) -> Floats:
    """numba aligns an array to whole vectors; numpy does not."""
    return np.zeros((rows, width), np.float32)


@inner
def _between(tables: Floats, at: int, fraction: float) -> Any:
    low = load(tables, at)
    return fma(splat(fraction), load(tables, at + tables.shape[2]) - low, low)


@inner
def look_up_row(
    tables: Floats, steps: int, smooth: bool, readings: Floats,
    starts: Ints, fractions: Floats, line: Floats,
) -> None:  # fmt: skip
    """Set where each pixel's channels start: in `line` if `smooth`, or else in `tables`.

    `starts` and `fractions` have room for every reading, and serve as scratch meanwhile.
    """
    axes, rows, channels = tables.shape
    last = np.float32(rows - _SPARE_ROWS - 1)
    for at in range(len(readings)):
        place = min(max(np.float32(0), readings[at] * np.float32(steps)), last)
        starts[at] = np.int32(place) * channels
        fractions[at] = place - np.floor(place)
    if smooth and axes == 1:
        for x in range(len(readings)):
            start, fraction = starts[x], fractions[x]
            starts[x] = x * channels
            for lane in range(0, channels, LANES):
                store(line, x * channels + lane, _between(tables, start + lane, fraction))
    elif smooth:
        for x in range(len(readings) // 3):
            red, green, blue = starts[3 * x], starts[3 * x + 1], starts[3 * x + 2]
            green, blue = green + rows * channels, blue + 2 * rows * channels
            r, g, b = fractions[3 * x], fractions[3 * x + 1], fractions[3 * x + 2]
            starts[x] = x * channels
            for lane in range(0, channels, LANES):
                value = _between(tables, red + lane, r) * _between(tables, green + lane, g)
                store(line, x * channels + lane, value * _between(tables, blue + lane, b))
