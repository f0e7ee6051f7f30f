"""The spatial pyramid: the whole image, its quarters, and a finer grid."""

import numpy as np

from kdviewer.core.arrays import Floats, Ints


class Pyramid:
    """Cells of 1×1, 2×2 and `finest`×`finest` grids, in that order, row by row.

    All the grids' lines together cut the image into tiles. Patches are summed once, by tile,
    and each cell is a sum of tiles.
    """

    def __init__(self, finest: int) -> None:
        self.levels = sorted({1, min(2, finest), finest})
        edges = np.unique(np.concatenate([np.arange(n + 1) / n for n in self.levels]))
        middles = (edges[:-1] + edges[1:]) / 2
        strips = [np.arange(n)[:, None] == (middles * n).astype(int) for n in self.levels]
        self._inner_edges = edges[1:-1]
        self._members = np.vstack([np.kron(strip, strip) for strip in strips]).astype(np.float32)
        sizes = np.square(self.levels)
        self._cell_weights = np.repeat(1 / sizes, sizes).astype(np.float32)
        self.n_cells, self.n_tiles = self._members.shape

    def tiles(self, centres: Floats) -> Ints:
        """The tile that holds each (row, col), given as fractions of the image."""
        strips = np.searchsorted(self._inner_edges, centres, side="right")
        return strips[:, 0] * (len(self._inner_edges) + 1) + strips[:, 1]

    def means(self, tile_sums: Floats, tiles: Ints) -> Floats:
        """Each cell's mean, times its share of the image. An empty cell gives zeros."""
        counts = self._members @ np.bincount(tiles, minlength=self.n_tiles).astype(np.float32)
        shares = self._cell_weights / np.maximum(counts, np.float32(1))
        means: Floats = (self._members * shares[:, None]) @ tile_sums
        return means
