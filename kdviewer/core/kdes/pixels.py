"""What is measured at each pixel: orientation, colour or binary pattern, and a weight.

Each measure takes a stack of images of one shape, and puts their windows one below the other.
Images may still be 8-bit: a large one is then never held as floats.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from kdviewer.core.arrays import LUMA_BLUE, LUMA_RED, Floats, Ints
from kdviewer.core.compiling import compiled
from kdviewer.core.image import to_unit_range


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

    @staticmethod
    def stacked(parts: "Sequence[Pixels]") -> "Pixels":
        readings, weights = [part.readings for part in parts], [part.weights for part in parts]
        return Pixels(np.concatenate(readings), np.concatenate(weights))

    def patches(self, corners: Ints, size: int) -> "Pixels":
        """The square patches at (n, 2) top-left corners, stacked one below the other."""
        steps = np.arange(size)
        rows = (corners[:, :1] + steps).reshape(-1, 1)
        cols = np.repeat(corners[:, 1:] + steps, size, axis=0)
        return Pixels(self.readings[rows, cols], self.weights[rows, cols])


def gradients(images: Floats, window: Region) -> Pixels:
    """Orientation, in turns from the columns' axis towards the rows', weighted by magnitude."""
    return Pixels(*_gradients(_grey(images, window, 2)))


def patterns(images: Floats, window: Region) -> Pixels:
    """Which of the 8 neighbours are brighter, weighted by the 3×3 standard deviation.

    The bits run through the neighbours in reading order, the highest first.
    """
    return Pixels(*_patterns(_grey(images, window, 1)))


def colors(images: Floats, window: Region) -> Pixels:
    """RGB, with grey as three equal channels, all weighted alike."""
    area = _cut(images, window)
    rgb = area if area.shape[3] == 3 else np.concatenate([area] * 3, axis=3)
    readings = rgb.reshape(-1, window.width, 3)
    return Pixels(readings, np.ones(readings.shape[:2], np.float32))


def _cut(images: Floats, window: Region) -> Floats:
    """A float32 copy of as much of the window as there is, with an axis for channels."""
    top, left, height, width = window
    area = images[:, max(top, 0) : top + height, max(left, 0) : left + width]
    copy = to_unit_range(area) if area.dtype == np.uint8 else np.array(area, np.float32, order="C")
    return copy.reshape(*area.shape[:3], -1)


def _grey(images: Floats, window: Region, margin: int) -> Floats:
    """The window and a margin around it, with the images' edges replicated."""
    top, left = window.top - margin, window.left - margin
    height, width = window.height + 2 * margin, window.width + 2 * margin
    area = _cut(images, Region(top, left, height, width))
    grey: Floats = _padded_grey(area, max(-top, 0), max(-left, 0), height, width)
    return grey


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
def _padded_grey(images: Floats, top: int, left: int, height: int, width: int) -> Floats:
    """Grey images of this height and width, in which the given ones lie at (top, left)."""
    grey = np.empty((len(images), height, width), np.float32)
    for i, y in np.ndindex(grey.shape[:2]):
        source = images[i, min(max(y - top, 0), images.shape[1] - 1)].ravel()
        inside = grey[i, y, left : left + images.shape[2]]
        if images.shape[3] == 1:
            for x in range(len(inside)):
                inside[x] = source[x]
        else:
            for x in range(len(inside)):
                # Written about green, so that equal channels give exactly their own value.
                green = source[3 * x + 1]
                red, blue = source[3 * x] - green, source[3 * x + 2] - green
                inside[x] = green + LUMA_RED * red + LUMA_BLUE * blue
        for x in range(left):
            grey[i, y, x] = inside[0]
        for x in range(left + len(inside), width):
            grey[i, y, x] = inside[-1]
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
def _gradients(greys: Floats) -> tuple[Floats, Floats]:
    count, height, width = len(greys), greys.shape[1] - 4, greys.shape[2] - 4
    angles = np.empty((count * height, width), np.float32)
    magnitudes = np.empty((count * height, width), np.float32)
    level = np.empty(width + 4, np.float32)
    rise = np.empty(width + 4, np.float32)
    for i, y in np.ndindex(count, height):
        grey, row = greys[i], i * height + y
        for x in range(width + 4):
            a, b, d, e = grey[y, x], grey[y + 1, x], grey[y + 3, x], grey[y + 4, x]
            level[x] = _smooth(a, b, grey[y + 2, x], d, e)
            rise[x] = _slope(a, b, d, e)
        for x in range(width):
            down = _smooth(rise[x], rise[x + 1], rise[x + 2], rise[x + 3], rise[x + 4])
            across = _slope(level[x], level[x + 1], level[x + 3], level[x + 4])
            magnitudes[row, x] = np.sqrt(down * down + across * across)
            angles[row, x] = _turns(down, across)
    return angles.reshape(count * height, width, 1), magnitudes


@compiled(error_model="numpy")
def _patterns(greys: Floats) -> tuple[Floats, Floats]:
    count, height, width = len(greys), greys.shape[1] - 2, greys.shape[2] - 2
    codes = np.empty((count * height, width), np.float32)
    deviations = np.empty((count * height, width), np.float32)
    for i, y in np.ndindex(count, height):
        grey, row = greys[i], i * height + y
        for x in range(width):
            code = total = squares = np.float32(0)
            for neighbour in range(9):
                if neighbour != 4:
                    step = grey[y + neighbour // 3, x + neighbour % 3] - grey[y + 1, x + 1]
                    code += code + np.float32(step > 0)
                    total += step
                    squares += step * step
            codes[row, x] = code
            deviations[row, x] = np.sqrt(np.float32(9) * squares - total * total) / np.float32(9)
    return codes.reshape(count * height, width, 1), deviations
