"""What the layers of HMP code: patches of pixels, or windows of the layer below's pooled codes."""

from dataclasses import dataclass

import numpy as np

from kdviewer.core.arrays import Floats, principal_axes
from kdviewer.core.compiling import compiled
from kdviewer.core.simd import LANES, load, splat, store
from kdviewer.core.sparse.omp import Codes
from kdviewer.core.sparse.patches import windows
from kdviewer.core.sparse.pooling import Normalization, contrast, contrast_normalize, max_pool

_CELL_SURPLUS = 3  # A window's cells keep this many times the dimensions that the window keeps.
_NOISE_FLOOR = 1e-3  # Whitening lifts no axis further than one with this share of the top energy.


def patch_signals(image: Floats, size: int, stride: int) -> Floats:
    """Every patch less its first pixel, which mean-free atoms code as if it were less its mean."""
    rows, cols, _, _, channels = windows(image, size, stride).shape
    length = size * size * channels
    # Whole vectors are copied, so both ends need room to overrun.
    pixels = np.concatenate([image.ravel(), np.zeros(LANES)], dtype=np.float32)
    signals = np.empty(rows * cols * length + LANES, np.float32)
    _cut(pixels, image.shape[1] * channels, channels, size, stride, rows, cols, signals)
    return signals[:-LANES].reshape(-1, length)


def mean_free(squares: Floats) -> Floats:
    """(n, size, size, C) patches as rows, each channel without its mean: edges, not colours."""
    squares = squares - squares[:, :1, :1]  # Flat patches become exactly zero.
    return (squares - squares.mean(axis=(1, 2), keepdims=True)).reshape(len(squares), -1)


@compiled()
def _cut(
    pixels: Floats,
    pitch: int,
    channels: int,
    size: int,
    stride: int,
    rows: int,
    cols: int,
    out: Floats,
) -> None:
    run, at = size * channels, 0
    whole_pixels = LANES - LANES % channels
    for row in range(rows):
        for col in range(cols):
            source = stride * (row * pitch + col * channels)
            if channels == 1:
                first = splat(pixels[np.uintp(source)])
            else:  # The colour twice over, laid out where the patch is about to go.
                store(out, at, load(pixels, source))
                store(out, at + channels, load(pixels, source))
                first = load(out, at)
            for _ in range(size):
                offset = 0
                while offset < run:
                    store(out, at + offset, load(pixels, source + offset) - first)
                    offset += whole_pixels
                source += pitch
                at += run


@dataclass(frozen=True)
class WindowPlan:
    """How the codes of one layer become the signals of the next."""

    step: int  # Codes from one cell to the next, and from one window to the next.
    overlap: int  # A cell's side, in steps.
    size: int  # A window's side, in cells that touch without overlapping.
    n_components: int
    whitening: float
    normalization: Normalization
    eps: float  # As a share of the training windows' mean squared contrast.

    @property
    def reach(self) -> int:
        """A window's side, in codes of the layer below."""
        return self.step * self.overlap * self.size

    def cells(self, codes: Codes, shape: tuple[int, int], n_atoms: int) -> Floats:
        """Square roots of the max-pooled codes, (down, across, 2m). Part cells are left out."""
        rows, cols = (np.arange(count) // self.step for count in shape)
        cells = max_pool(codes, n_atoms, rows, cols)[
            : shape[0] // self.step, : shape[1] // self.step
        ]
        for _ in range(self.overlap - 1):
            cells = np.maximum(cells[:-1], cells[1:])
            cells = np.maximum(cells[:, :-1], cells[:, 1:])
        return np.sqrt(cells, out=cells)

    def windows(self, cells: Floats) -> Floats:
        """A view of every window of cells, (rows, cols, size, size, channels)."""
        span = (self.size - 1) * self.overlap + 1
        return windows(cells, span)[:, :, :: self.overlap, :: self.overlap]

    def learn_cell_basis(self, cells: Floats) -> Floats:
        """The leading principal axes of (n, 2m) cells, as columns."""
        count = max(2, -(-_CELL_SURPLUS * self.n_components // self.size**2))
        return np.ascontiguousarray(principal_axes(cells)[1][:, :count], np.float32)

    def learn_whitener(self, cell_basis: Floats, reduced_windows: Floats) -> "Whitener":
        energies, axes = principal_axes(reduced_windows)
        # Pooled codes are never negative, so the first axis says only how strong a window is.
        energies, axes = energies[1 : self.n_components + 1], axes[:, 1 : self.n_components + 1]
        shares = energies / energies[0] if energies[0] > 0 else np.ones_like(energies)
        basis = np.ascontiguousarray(
            axes * np.maximum(shares, _NOISE_FLOOR) ** -self.whitening, "f4"
        )
        typical = contrast(reduced_windows @ basis, self.normalization).mean(keepdims=True)
        return Whitener(cell_basis, basis, typical)

    def normalize(self, whitened: Floats, whitener: "Whitener") -> Floats:
        eps = self.eps * abs(whitener.typical_contrast.item())
        return contrast_normalize(whitened, self.normalization, eps)


@dataclass(frozen=True, eq=False)
class Whitener:
    """Two learned projections, which shorten first each cell and then each window of them."""

    cell_basis: Floats
    window_basis: Floats
    typical_contrast: Floats  # One value: the mean of `contrast` over the training windows.

    def whiten(self, reduced_windows: Floats) -> Floats:
        """Any selection of `WindowPlan.windows(reduce_cells(cells, cell_basis))`, as rows."""
        length = np.prod(reduced_windows.shape[-3:])
        return reduced_windows.reshape(-1, length) @ self.window_basis


def reduce_cells(cells: Floats, cell_basis: Floats) -> Floats:
    return (cells.reshape(-1, cells.shape[2]) @ cell_basis).reshape(*cells.shape[:2], -1)
