"""The spatial pyramid: the whole image, its quarters, and a finer grid."""

import numpy as np

from kdviewer.core.arrays import Floats, Ints


class Pyramid:
    """Cells of 1×1, 2×2 and `finest`×`finest` grids, in that order, row by row.

    Patches are summed once, in tiles half as wide as the finest cells, and each cell is a sum of
    tiles. `soft` cells share a tile with their neighbours, by its distance from their middles.
    """

    def __init__(self, finest: int, soft: bool = False) -> None:
        self.levels = sorted({1, min(2, finest), finest})
        self._side = 2 * finest
        middles = (np.arange(self._side) + 0.5) / self._side
        strips = []
        for n in self.levels:
            places = np.clip(middles * n - 0.5, 0, n - 1) if soft else np.floor(middles * n)
            strips.append(np.maximum(1 - np.abs(places - np.arange(n)[:, None]), 0))
        self._members = np.vstack([np.kron(strip, strip) for strip in strips]).astype(np.float32)
        self.n_cells, self.n_tiles = self._members.shape

    def tiles(self, centres: Floats) -> Ints:
        """The tile that holds each (row, col), given as fractions of the image."""
        strips = (centres * self._side).astype(np.intp).clip(0, self._side - 1)
        tiles: Ints = strips[:, 0] * self._side + strips[:, 1]
        return tiles

    def shares(self, centres: Floats) -> Floats:
        """What each patch counts for in each cell, of shape (cells, patches)."""
        return self._members[:, self.tiles(centres)]

    def means(self, tile_sums: Floats, tiles: Ints) -> Floats:
        """Each cell's mean. An empty cell gives zeros."""
        counts = self._members @ np.bincount(tiles, minlength=self.n_tiles).astype(np.float32)
        means: Floats = (self._members / np.where(counts > 0, counts, 1)[:, None]) @ tile_sums
        return means
