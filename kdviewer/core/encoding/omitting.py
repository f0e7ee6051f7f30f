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


def kept_sums(weights: Floats, values: Floats, kept: Kept) -> Floats:
    """`weights @ values` over the kept patches: (choices, rows of weights, columns of values).

    Patches that every choice keeps are summed once, so choices that lie close together are cheap.
    Nothing is subtracted, as a signed power would magnify what rounding leaves of an empty sum.
    """
    always = kept.all(axis=0)
    sometimes = np.flatnonzero(kept.any(axis=0) & ~always)
    touched = np.flatnonzero(weights[:, sometimes].any(axis=1))
    own = weights[np.ix_(touched, sometimes)] * kept[:, None, sometimes]
    changing = own.reshape(len(kept) * len(touched), len(sometimes)) @ values[sometimes]
    sums = np.tile((weights * always) @ values, (len(kept), 1, 1))
    sums[:, touched] += changing.reshape(len(kept), len(touched), values.shape[1])
    return np.asarray(sums)


def kept_means(weights: Floats, values: Floats, kept: Kept) -> Floats:
    """`kept_sums` over the sum of the kept weights. With none left, it is zero."""
    totals = kept.astype(np.float32) @ weights.T
    sums = kept_sums(weights, values, kept)
    sums /= np.where(totals > 0, totals, 1)[..., None]
    return sums
