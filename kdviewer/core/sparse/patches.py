"""Images as rows of patches, and back. A patch is flattened in (row, col, channel) order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.sparse.omp import Pursuit
from kdviewer.errors import InputError

_BAND_VALUES = 2**21  # Patches are cut from a large image in bands of about this many values.


@dataclass(frozen=True)
class Patches:
    signals: Floats  # (n, size² × channels), each without its mean.
    means: Floats  # (n, 1)


def windows(image: Floats, size: int, stride: int = 1) -> Floats:
    """A view of every square of an (H, W) or (H, W, C) array: (rows, cols, size, size, C)."""
    height, width = image.shape[:2]
    if size > min(height, width):
        raise InputError(f"A patch of {size} px does not fit in a {width}×{height} image.")
    image = np.atleast_3d(image)
    return sliding_window_view(image, (size, size, image.shape[2]))[::stride, ::stride, 0]


def remove_means(squares: Floats) -> Patches:
    """Flatten (..., size, size, C) squares and centre each. A flat one becomes exactly zero."""
    signals = np.array(squares, np.float32).reshape(-1, np.prod(squares.shape[-3:]))
    corners = signals[:, :1].copy()
    signals -= corners
    means = signals.mean(axis=1, keepdims=True)
    signals -= means
    return Patches(signals, corners + means)


def extract_patches(image: Floats, size: int, stride: int = 1) -> Patches:
    """All patches, row by row."""
    return remove_means(windows(image, size, stride))


def sample_squares(squares: Floats, count: int, rng: np.random.Generator) -> Floats:
    """`count` different items of a (rows, cols, ...) grid, or all if there are fewer."""
    rows, cols = squares.shape[:2]
    picks = rng.choice(rows * cols, min(count, rows * cols), replace=False)
    return squares[picks // cols, picks % cols]


def sample_patches(images: Sequence[Floats], size: int, count: int, seed: int) -> Floats:
    """Up to `count` mean-free patches, equally many from each image (all grey or all RGB)."""
    rng = np.random.default_rng(seed)
    share = -(-count // len(images))
    squares = np.concatenate([sample_squares(windows(image, size), share, rng) for image in images])
    return remove_means(squares[rng.permutation(len(squares))[:count]]).signals


def rebuild_image(
    image: Floats, pursuit: Pursuit, size: int, n_nonzero: int, stride: int = 1
) -> Floats:
    """Code overlapping patches and average what their codes give back at each pixel."""
    squares = windows(image, size)
    tops, lefts = (patch_starts(count, min(stride, size)) for count in squares.shape[:2])
    total = np.zeros(np.atleast_3d(image).shape, np.float32)
    n_bands = 1 + len(tops) * len(lefts) * squares[0, 0].size // _BAND_VALUES
    for band in np.array_split(tops, min(n_bands, len(tops))):
        originals = squares[np.ix_(band, lefts)]
        patches = remove_means(originals)
        coded = pursuit.encode(patches.signals, n_nonzero).reconstruct(pursuit.atoms)
        coded = (coded + patches.means).reshape(originals.shape)
        for row, col in np.ndindex(size, size):
            total[np.ix_(band + row, lefts + col)] += coded[:, :, row, col]
    average_overlaps(total, tops, lefts, size)
    return total.reshape(image.shape)


def patch_starts(count: int, stride: int) -> Ints:
    """Every `stride`-th of `count` places, and the last, so that patches reach the edge."""
    return np.union1d(np.arange(0, count, stride), [count - 1])


def average_overlaps(total: Floats, tops: Ints, lefts: Ints, size: int, extra: float = 0) -> None:
    """Divide (H, W, C) sums in place by the number of patches on each pixel, plus `extra`."""
    down, across = (
        np.convolve(np.bincount(starts), np.ones(size)).astype(np.float32)
        for starts in (tops, lefts)
    )
    total /= (np.outer(down, across) + extra)[..., None]


def psnr(image: Floats, reference: Floats) -> float:
    """Peak signal-to-noise ratio in dB, for pixels in [0, 1]; 140 if equal within rounding."""
    error = np.mean(np.square(image - reference), dtype=np.float64)
    return float(-10 * np.log10(max(error, 1e-14)))
