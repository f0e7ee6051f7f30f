"""Many small square pictures as one, with a way from each to its place and back."""

from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np

from kdviewer.figures.elements import Box, Values


def atom_pictures(atoms: Values, size: int, limit: float | None = None) -> Values:
    """Rows as (n, size, size) in [-1, 1], or as RGB about mid grey.

    Each is stretched to its own peak, unless all share a `limit`.
    """
    peaks = np.abs(atoms).max(axis=1, keepdims=True) if limit is None else limit
    pictures = (atoms / np.maximum(peaks, 1e-12)).reshape(len(atoms), size, size, -1)
    return pictures[..., 0] if pictures.shape[3] == 1 else 0.5 + 0.5 * pictures


@dataclass(frozen=True, eq=False)
class Mosaic:
    image: Values
    count: int
    columns: int
    pitch: int

    def box(self, index: int, color: str, label: str = "") -> Box:
        row, col = divmod(int(index), self.columns)
        return Box(
            row * self.pitch + 0.5, col * self.pitch + 0.5, self.pitch, self.pitch, color, label
        )

    def index_at(self, row: float, col: float) -> int:
        across = min(int(col // self.pitch), self.columns - 1)
        return min(int(row // self.pitch) * self.columns + across, self.count - 1)


def mosaic(pictures: Values, frames: Values | None = None) -> Mosaic:
    """Pictures in reading order, parted by blank lines or by each one's RGB colour in `frames`."""
    count, size, _, *depth = pictures.shape
    columns, pitch = ceil(sqrt(count)), size + 1
    rows = -(-count // columns)
    cells = np.full((rows * columns, pitch, pitch, *depth), np.nan, np.float32)
    if frames is not None:
        cells[:count] = frames[:, None, None]
    cells[:count, 1:, 1:] = pictures
    image = np.full((rows * pitch + 1, columns * pitch + 1, *depth), np.nan, np.float32)
    grid = cells.reshape(rows, columns, pitch, pitch, *depth).swapaxes(1, 2)
    image[:-1, :-1] = grid.reshape(rows * pitch, columns * pitch, *depth)
    return Mosaic(image, count, columns, pitch)


def distinct_colors(labels: Values) -> Values:
    """An RGB colour for each whole number, with neighbouring numbers far apart in hue."""
    hues = (labels[..., None] * 0.381966 + np.array([0, 1 / 3, 2 / 3])) * 2 * np.pi
    return 0.6 + 0.35 * np.cos(hues)
