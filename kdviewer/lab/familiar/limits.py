"""The size, brightness and contrast that ordinary images have."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt
from scipy.special import stdtrit

from kdviewer.core.arrays import Floats, Ints

Size = tuple[int, int]

_RARE = 0.005  # The share of ordinary images that may lie past each end of a range
_DARKEST = 1 / 255  # Added to brightness and contrast, so that ratios of them exist
_BLANK_CONTRAST, _BLACK, _STRAY_BLANKS = 0.01, 0.06, 0.03
# Ranges reach past the training images' by at least these factors.
_LIGHT_MARGIN, _SIZE_MARGIN = 1.25, 1.5
_MOST_MARGIN = 3.0
_PHOTO_FACTOR = 3.0
_CROP_SPREAD = 0.05  # Of the logarithms of the sides


def upper_limit(values: Floats, n_groups: int, rate: float) -> float:
    """What a new value exceeds at about this rate.

    Too few groups cannot show so rare a value, so Student's prediction interval extends them.
    """
    if rate * (n_groups + 1) >= 1:
        return float(np.quantile(values, 1 - rate, method="weibull"))
    count = max(n_groups, 2)
    reach = stdtrit(count - 1, 1 - rate) * np.sqrt((count + 1) / (count - 1))
    return float(max(values.max(), values.mean() + reach * values.std()))


def light_of(image: Floats) -> tuple[float, float]:
    """Brightness and contrast: the mean, and the standard deviation within a channel."""
    variances = [plane.var() for plane in np.moveaxis(np.atleast_3d(image), 2, 0)]
    return float(image.mean()) + _DARKEST, float(np.sqrt(np.mean(variances))) + _DARKEST


class Limits(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    size: tuple[PositiveInt, PositiveInt]  # (height, width) of the median image, before shrinking
    side: tuple[PositiveFloat, PositiveFloat]  # The least and the most, of the longer side
    brightness: tuple[PositiveFloat, PositiveFloat]
    contrast: tuple[PositiveFloat, PositiveFloat]

    @classmethod
    def of(
        cls, sizes: Ints, max_size: int, lights: Sequence[tuple[float, float]], groups: Ints
    ) -> Self:
        """`sizes` and `groups` are those of all the images, and `lights` of some of them."""
        n_groups, sides, light = len(np.unique(groups)), sizes.max(axis=1), np.array(lights)
        is_blank = light[:, 1] < _BLANK_CONTRAST
        if is_blank.mean() <= _STRAY_BLANKS:  # A failed exposure does not make others ordinary.
            light = light[~is_blank]
        least = _range(np.minimum(sides, max_size), n_groups, _SIZE_MARGIN)[0]
        most = _range(sides, n_groups, _SIZE_MARGIN)[1]
        # Crops share one scale. Photos of many sizes, all shrunk, share only their framing.
        if sides.min() > max_size and np.log(sides).std() > _CROP_SPREAD:
            most = max(most, _PHOTO_FACTOR * float(np.median(sides)))
        return cls(
            size=sizes[np.argsort(sizes.prod(axis=1))[len(sizes) // 2]].tolist(),
            side=(least, most),
            brightness=_range(light[:, 0], n_groups, _LIGHT_MARGIN),
            contrast=_range(light[:, 1], n_groups, _LIGHT_MARGIN),
        )

    def is_oversized(self, size: Size) -> bool:
        return max(size) > self.side[1]

    def size_problem(self, size: Size) -> str | None:
        if self.side[0] <= max(size) <= self.side[1]:
            return None
        sizes = f"{size[1]}×{size[0]} pixels, against about {self.size[1]}×{self.size[0]}"
        if self.is_oversized(size):
            return f"It is much larger than the training images ({sizes}), so the scale may differ."
        return f"It is much smaller than the training images ({sizes})."

    def light_problem(self, image: Floats) -> str | None:
        brightness, contrast = light_of(image)
        if contrast < min(self.contrast[0], _BLANK_CONTRAST):
            return f"It is {'black' if brightness < _BLACK else 'blank'}, or nearly so."
        if brightness < self.brightness[0]:
            return "It is darker than the training images."
        if brightness > self.brightness[1]:
            return "It is brighter than the training images."
        if contrast < self.contrast[0]:
            return "It has less contrast than the training images."
        if contrast > self.contrast[1]:
            return "It has more contrast than the training images."
        return None


def _range(values: Floats | Ints, n_groups: int, margin: float) -> tuple[float, float]:
    def end(logs: Floats) -> float:
        edge = float(np.quantile(logs, 1 - _RARE, method="weibull"))
        limit = upper_limit(logs, min(n_groups, len(logs)), _RARE)
        return float(np.exp(edge + np.clip(limit - edge, *np.log([margin, _MOST_MARGIN]))))

    return 1 / end(-np.log(values)), end(np.log(values))
