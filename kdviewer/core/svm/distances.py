"""L1 distances between long feature vectors, for the Laplacian and intersection kernels."""

import numpy as np

from kdviewer.core.arrays import Floats
from kdviewer.core.compiling import compiled
from kdviewer.core.simd import LANES, load, padded, splat, store
from kdviewer.core.threads import parallel_map

_TILE = 4  # Rows of `first` that share each load from `second`.
_ROWS = 64
_SPAN = 1024  # Columns at a time, so that a block of `first` stays in the processor's cache.


def l1_distances(first: Floats, second: Floats) -> Floats:
    """Σ |x − y| for each row x of `first` and y of `second`."""
    distances = np.zeros((padded(len(first)), padded(len(second))), np.float32)
    for start in range(0, first.shape[1], _SPAN):
        left, right = (_pad(rows[:, start : start + _SPAN]) for rows in (first, second))
        blocks = [slice(row, row + _ROWS) for row in range(0, len(left), _ROWS)]
        jobs = [(left[block], right, distances[block]) for block in blocks]
        parallel_map(lambda job: _add_distances(*job), jobs)
    return distances[: len(first), : len(second)]


def _pad(rows: Floats) -> Floats:
    whole = np.zeros((padded(rows.shape[0]), padded(rows.shape[1])), np.float32)
    whole[: rows.shape[0], : rows.shape[1]] = rows
    return whole


@compiled(fastmath=True)
def _add_distances(first: Floats, second: Floats, distances: Floats) -> None:
    width = first.shape[1]
    lanes = np.empty((2 * _TILE, LANES), np.float32)
    for j in range(0, len(second), 2):
        for i in range(0, len(first), _TILE):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = splat(0)
            for k in range(0, width, LANES):
                a, b = load(second, j * width + k), load(second, (j + 1) * width + k)
                x = load(first, i * width + k)
                a0, b0 = a0 + abs(x - a), b0 + abs(x - b)
                x = load(first, (i + 1) * width + k)
                a1, b1 = a1 + abs(x - a), b1 + abs(x - b)
                x = load(first, (i + 2) * width + k)
                a2, b2 = a2 + abs(x - a), b2 + abs(x - b)
                x = load(first, (i + 3) * width + k)
                a3, b3 = a3 + abs(x - a), b3 + abs(x - b)
            for place, sums in enumerate((a0, b0, a1, b1, a2, b2, a3, b3)):
                store(lanes, place * LANES, sums)
            for place in range(2 * _TILE):
                total = np.float32(0)
                for lane in range(LANES):
                    total += lanes[place, lane]
                distances[i + place // 2, j + place % 2] += total
