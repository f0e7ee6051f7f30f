"""What is measured at each pixel: orientation, colour or binary pattern, and a weight."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from kdviewer.core.arrays import LUMA_BLUE, LUMA_RED, Floats, Ints, read_only
from kdviewer.core.compiling import compiled


class Region(NamedTuple):
    top: int
    left: int
    height: int
    width: int


@dataclass(frozen=True, eq=False)
class Pixels:
    readings: Floats  # (height, width, d), float32: an angle in turns, RGB, or a pattern's code
    weights: Floats  # (height, width), float32

    def crop(self, window: Region) -> "Pixels":
        top, left, height, width = window
        area = np.s_[top : top + height, left : left + width]
        return Pixels(self.readings[area].copy(), self.weights[area].copy())

    def patches(self, corners: Ints, size: int) -> "Pixels":
        """The square patches at (n, 2) top-left corners, stacked one below the other."""
        steps = np.arange(size)
        rows = (corners[:, :1] + steps).reshape(-1, 1)
        cols = np.repeat(corners[:, 1:] + steps, size, axis=0)
        return Pixels(self.readings[rows, cols], self.weights[rows, cols])


def gradients(image: Floats, window: Region) -> Pixels:
    """Orientation, in turns from the columns' axis towards the rows', weighted by magnitude."""
    return Pixels(*_gradients(_grey_with_margin(_channels(image), *window, 2)))


def patterns(image: Floats, window: Region) -> Pixels:
    """Which of the 8 neighbours are brighter, weighted by the 3×3 standard deviation.

    The bits run through the neighbours in reading order, the highest first.
    """
    return Pixels(*_patterns(_grey_with_margin(_channels(image), *window, 1)))


def colors(image: Floats, window: Region) -> Pixels:
    """RGB, with grey as three equal channels, all weighted alike."""
    top, left, height, width = window
    readings = np.empty((height, width, 3), np.float32)
    readings[:] = _channels(image)[top : top + height, left : left + width]
    return Pixels(readings, np.ones((height, width), np.float32))


def _channels(image: Floats) -> Floats:
    return read_only(np.atleast_3d(np.ascontiguousarray(image, np.float32)))


# A Gaussian of σ = 0.8 on five taps, and its derivative scaled to give 1 on a unit step.
_BELL = np.exp(-(np.arange(3) ** 2) / (2 * 0.8**2))
_SMOOTH = tuple((_BELL / (2 * _BELL.sum() - 1)).astype(np.float32))
_SLOPE = tuple((np.arange(3) * _BELL / (np.arange(3) @ _BELL)).astype(np.float32))

# arctan(t) / (2π t) in powers of t², highest first: a Chebyshev fit, good to 1e-7 turns.
_ARCTAN = np.array(
    [0.0012172733, -0.0057869423, 0.013229986, -0.02140294, 0.031627334, -0.053039464, 0.15915482],
    np.float32,
)


@compiled()
def _grey_with_margin(
    image: Floats, top: int, left: int, height: int, width: int, margin: int
) -> Floats:
    """The window and a margin around it, with the image's edges replicated."""
    grey = np.empty((height + 2 * margin, width + 2 * margin), np.float32)
    first, last = max(left - margin, 0), min(left + width + margin, image.shape[1])
    start = first - (left - margin)
    for y in range(len(grey)):
        source = image[min(max(top - margin + y, 0), len(image) - 1), first:last].ravel()
        inside = grey[y, start : start + last - first]
        if image.shape[2] == 1:
            for x in range(len(inside)):
                inside[x] = source[x]
        else:
            for x in range(len(inside)):
                # Written about green, so that equal channels give exactly their own value.
                green = source[3 * x + 1]
                red, blue = source[3 * x] - green, source[3 * x + 2] - green
                inside[x] = green + LUMA_RED * red + LUMA_BLUE * blue
        for x in range(start):
            grey[y, x] = inside[0]
        for x in range(start + len(inside), grey.shape[1]):
            grey[y, x] = inside[-1]
    return grey


@njit(inline="always")
def _smooth(a: float, b: float, c: float, d: float, e: float) -> float:
    return _SMOOTH[0] * c + _SMOOTH[1] * (b + d) + _SMOOTH[2] * (a + e)


@njit(inline="always")
def _slope(a: float, b: float, d: float, e: float) -> float:
    # Differences first, so that a flat region has no gradient at all.
    return _SLOPE[1] * (d - b) + _SLOPE[2] * (e - a)


@njit(inline="always")
def _turns(down: float, across: float) -> np.float32:
    """arctan2 in [0, 1], without the library call that would stop a loop from vectorising."""
    steep = abs(down) > abs(across)
    small, large = (abs(across), abs(down)) if steep else (abs(down), abs(across))
    ratio = small / (large + np.float32(1e-30))
    series = np.float32(0)
    for coefficient in _ARCTAN:
        series = series * ratio * ratio + coefficient
    angle = np.float32(0.25) - series * ratio if steep else series * ratio
    angle = np.float32(0.5) - angle if across < 0 else angle
    return np.float32(1) - angle if down < 0 else angle


@compiled(error_model="numpy")
def _gradients(grey: Floats) -> tuple[Floats, Floats]:
    height, width = grey.shape[0] - 4, grey.shape[1] - 4
    angles = np.empty((height, width), np.float32)
    magnitudes = np.empty((height, width), np.float32)
    level = np.empty(width + 4, np.float32)
    rise = np.empty(width + 4, np.float32)
    for y in range(height):
        for x in range(width + 4):
            a, b, d, e = grey[y, x], grey[y + 1, x], grey[y + 3, x], grey[y + 4, x]
            level[x] = _smooth(a, b, grey[y + 2, x], d, e)
            rise[x] = _slope(a, b, d, e)
        for x in range(width):
            down = _smooth(rise[x], rise[x + 1], rise[x + 2], rise[x + 3], rise[x + 4])
            across = _slope(level[x], level[x + 1], level[x + 3], level[x + 4])
            magnitudes[y, x] = np.sqrt(down * down + across * across)
            angles[y, x] = _turns(down, across)
    return angles.reshape(height, width, 1), magnitudes


@compiled(error_model="numpy")
def _patterns(grey: Floats) -> tuple[Floats, Floats]:
    height, width = grey.shape[0] - 2, grey.shape[1] - 2
    codes = np.empty((height, width), np.float32)
    deviations = np.empty((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            code = total = squares = np.float32(0)
            for neighbour in range(9):
                if neighbour != 4:
                    step = grey[y + neighbour // 3, x + neighbour % 3] - grey[y + 1, x + 1]
                    code += code + np.float32(step > 0)
                    total += step
                    squares += step * step
            codes[y, x] = code
            deviations[y, x] = np.sqrt(np.float32(9) * squares - total * total) / np.float32(9)
    return codes.reshape(height, width, 1), deviations
