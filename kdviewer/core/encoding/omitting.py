"""Pooling again with some of an image's patches left out, for many choices of them at once."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from kdviewer.core.arrays import Floats

Masks = NDArray[np.bool_]  # (choices, H, W): the pixels to leave out
Kept = NDArray[np.bool_]  # (choices, patches): the patches that stay
Pool = Callable[[Kept], Floats]  # What the kept patches pool to, for each choice

_ROUNDING = 1e-3  # A centre on the line between two pixels belongs to the second.


def kept_at(masks: Masks, centres: Floats) -> Kept:
    """Which (row, col) centres, as fractions of the image, lie outside each mask."""
    rows, cols = (centres * masks.shape[1:] + _ROUNDING).astype(np.intp).T
    return ~masks[:, rows, cols]


def pixel_centres(shape: tuple[int, ...]) -> Floats:
    """The centre of every pixel, row by row, as fractions of the image."""
    return np.asarray((np.indices(shape[:2]).reshape(2, -1).T + 0.5) / shape[:2])


def kept_sums(weights: Floats, values: Floats) -> Pool:
    """`weights @ values` over the kept patches: (choices, rows of weights, columns of values)."""
    whole, counted = weights @ values, (weights != 0).T.astype(np.float32)

    def pool(kept: Kept) -> Floats:
        sums = np.empty((len(kept), *whole.shape), whole.dtype)
        for own, stays in zip(sums, kept, strict=True):
            gone = np.flatnonzero(~stays)
            np.subtract(whole, weights[:, gone] @ values[gone], out=own)
        # Normalising would magnify what rounding leaves of an empty sum.
        sums[kept @ counted == 0] = 0
        return sums

    return pool


def kept_means(weights: Floats, values: Floats) -> Pool:
    """`kept_sums` over the sum of the kept weights. With none left, it is zero."""
    summed = kept_sums(weights, values)

    def pool(kept: Kept) -> Floats:
        sums, totals = summed(kept), kept @ weights.T
        sums /= np.where(totals > 0, totals, 1)[..., None]
        return sums

    return pool
