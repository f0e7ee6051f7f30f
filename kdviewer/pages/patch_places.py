"""Where patches A and B start on a new photo."""

import numpy as np

from kdviewer.core.arrays import Floats
from kdviewer.core.image import shrink, to_grey

_SIDE = 300
_PATCH = 16


def textured_places(image: Floats) -> dict[str, float]:
    """The centres of two patches with strong edges in several directions, a little apart."""
    grey = shrink(to_grey(image), _SIDE)
    if min(grey.shape) < 2:
        return {}
    # Pursuit takes only the middle of a patch, so that must have texture too.
    strength = np.sqrt(_texture(grey, _PATCH) * _texture(grey, _PATCH // 2))
    rows, cols = np.indices(grey.shape) + 0.5
    strength *= (np.sin(np.pi * rows / len(grey)) * np.sin(np.pi * cols / grey.shape[1])) ** 0.5
    places = {}
    for name in "ab":
        row, col = np.unravel_index(strength.argmax(), grey.shape)
        places[f"patches.{name}_row"] = round(float(rows[row, col]) / len(grey), 3)
        places[f"patches.{name}_col"] = round(float(cols[row, col]) / grey.shape[1], 3)
        strength[np.maximum(abs(rows - row), abs(cols - col)) < 1.5 * _PATCH] *= 1e-3
    return places


def _texture(grey: Floats, side: int) -> Floats:
    """The structure tensor's smaller eigenvalue, and a little of the larger for plain stripes."""
    from scipy.ndimage import uniform_filter  # The first page is drawn without it.

    down, across = np.gradient(grey)
    a, b, c = (uniform_filter(each, side) for each in (down**2, down * across, across**2))
    return np.maximum(a + c - 0.9 * np.hypot(a - c, 2 * b), 0)
