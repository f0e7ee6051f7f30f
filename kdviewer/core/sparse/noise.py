"""White Gaussian noise: adding it to an image, and measuring it in one."""

import numpy as np

from kdviewer.core.arrays import Floats, principal_axes
from kdviewer.core.sparse.patches import remove_means, sample_squares, windows
from kdviewer.errors import InputError

_PATCHES = 16_000
_LEAST_SIDE = 16
_SMALL_IMAGE = 64**2  # Under this many pixels, there are too few patches for 64 axes.


def add_noise(image: Floats, sigma: float) -> Floats:
    """Always the same draw, and not clipped."""
    noise = np.random.default_rng(0).standard_normal(image.shape, np.float32)
    return image + np.float32(sigma) * noise


def noise_level(image: Floats) -> float:
    """σ, from the principal axes along which patches vary least.

    Noise adds σ² to every axis, and the picture to only some. Those are dropped, largest first,
    until the rest lie evenly about their mean.
    """
    height, width = image.shape[:2]
    if min(height, width) < _LEAST_SIDE:
        raise InputError(
            f"A {width}×{height} image is too small to estimate its noise from: "
            f"that takes {_LEAST_SIDE}×{_LEAST_SIDE} pixels."
        )
    size = 8 if height * width >= _SMALL_IMAGE else 4
    squares = sample_squares(windows(image, size), _PATCHES, np.random.default_rng(0))
    signals = remove_means(np.moveaxis(squares, 3, 1)[..., None]).signals
    # Blank borders and burnt-out skies have lost their noise.
    signals = signals[signals.any(axis=1)]
    if not len(signals):
        return 0.0
    variances = principal_axes(signals)[0][:-1] / len(signals)  # The last axis is the mean's.
    while len(variances) > 1 and variances.mean() > np.median(variances):
        variances = variances[1:]
    return float(np.sqrt(max(variances.mean(), 0)))
