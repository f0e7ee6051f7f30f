"""From sparse codes to dense features: max pooling and contrast normalisation."""

from typing import Literal

import numpy as np

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.compiling import compiled
from kdviewer.core.encoding.omitting import Kept
from kdviewer.core.sparse.omp import Codes

Normalization = Literal["l2", "l1", "none"]


def max_pool(codes: Codes, n_atoms: int, rows: Ints, cols: Ints) -> Floats:
    """The largest code of each atom in each cell (Reubold, Eq. 25): (cells down, across, 2m).

    The codes lie on a grid whose row r and column c fall in the cell (`rows[r]`, `cols[c]`).
    Positive codes of atom j pool in channel 2j, and negative ones in 2j + 1.
    """
    cells = np.zeros((rows[-1] + 1, cols[-1] + 1, 2 * n_atoms), np.float32)
    _scatter(codes.indices, codes.values, rows, cols, cells)
    return cells


def pyramid_pool(codes: Codes, n_atoms: int, shape: tuple[int, int], levels: int) -> list[Floats]:
    """`max_pool` of a grid of codes in 1×1, 2×2, 4×4, … cells (Reubold, Eq. 26)."""
    side = 2 ** (levels - 1)
    finest = max_pool(codes, n_atoms, *(_parts(count, min(count, side)) for count in shape))
    # A grid with fewer codes than cells is stretched, so that no cell is empty.
    pyramid = [finest[np.ix_(*(_parts(side, count) for count in finest.shape[:2]))]]
    while side > 1:
        side //= 2
        pyramid.insert(0, pyramid[0].reshape(side, 2, side, 2, -1).max(axis=(1, 3)))
    return pyramid


def kept_pyramids(
    codes: Codes, n_atoms: int, shape: tuple[int, int], levels: int, kept: Kept
) -> Floats:
    """`pyramid_pool` in one row, for each choice of the codes that stay in the max."""
    side = 2 ** (levels - 1)
    down, across = (_members(count, side) for count in shape)
    rows = np.zeros((len(kept), (4**levels - 1) // 3, 2 * n_atoms), np.float32)
    always = kept.all(axis=0)
    _raise_cells(codes.indices, codes.values, np.flatnonzero(always), down, across, rows[0])
    rows[1:] = rows[0]
    for row, own in zip(rows, kept & ~always, strict=True):
        _raise_cells(codes.indices, codes.values, np.flatnonzero(own), down, across, row)
    return rows.reshape(len(kept), -1)


def _members(count: int, side: int) -> Ints:
    """For each of a line's `count` codes, the first and the last of the `side` cells it fills."""
    own, of_cell = _parts(count, min(count, side)), _parts(side, min(count, side))
    return np.stack([of_cell.searchsorted(own), of_cell.searchsorted(own, "right") - 1], axis=1)


def _parts(count: int, n_parts: int) -> Ints:
    """Which of `n_parts` equal parts of a line holds the centre of each of `count` such parts."""
    return (2 * np.arange(count) + 1) * n_parts // (2 * count)


def contrast(features: Floats, normalization: Normalization) -> Floats:
    """Each row's squared length under the chosen norm."""
    if normalization == "l1":
        return np.asarray(np.square(np.abs(features).sum(axis=1)))
    return np.asarray(np.einsum("ij,ij->i", features, features))


def contrast_normalize(features: Floats, normalization: Normalization, eps: float) -> Floats:
    """Scale each row to nearly unit length (Reubold, Eq. 27).

    Rows much shorter than √eps stay short, so flat regions are not amplified into noise.
    """
    if normalization == "none":
        return features
    squares = contrast(features, normalization) + np.float32(eps)
    return np.asarray(features / np.sqrt(np.where(squares > 0, squares, 1))[:, None])


@compiled()
def _raise_cells(
    indices: Ints, values: Floats, signals: Ints, down: Ints, across: Ints, cells: Floats
) -> None:
    """Max-pool these signals' codes into every level of a pyramid's cells."""
    for signal in signals:
        rows, cols = down[signal // len(across)], across[signal % len(across)]
        for row in range(rows[0], rows[1] + 1):
            for col in range(cols[0], cols[1] + 1):
                side, start, shift = down[-1, 1] + 1, len(cells), 0
                while side:
                    start -= side * side
                    at = start + (row >> shift) * side + (col >> shift)
                    for step in range(values.shape[1]):
                        value = values[signal, step]
                        channel = np.uintp(2 * indices[signal, step] + (value < 0))
                        cells[at, channel] = max(cells[at, channel], abs(value))
                    side, shift = side // 2, shift + 1


@compiled()
def _scatter(indices: Ints, values: Floats, rows: Ints, cols: Ints, cells: Floats) -> None:
    for row in range(len(rows)):
        for col in range(len(cols)):
            signal, cell = np.uintp(row * len(cols) + col), cells[rows[row], cols[col]]
            for step in range(values.shape[1]):
                value = values[signal, step]
                channel = np.uintp(2 * indices[signal, step] + (value < 0))
                cell[channel] = max(cell[channel], abs(value))
