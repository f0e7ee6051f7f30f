"""Black and white for all files of one depth: a range for unbounded values, and a gain."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kdviewer.core.arrays import Floats

_DIM_PEAK = 0.25
_ENOUGH_PEAKS = 64  # Of a set that has proved not to be dim
_PIXELS_PER_HOT_PIXEL = 10_000
_OVERSHOOT = 0.15  # Resampling and noise carry values this far past black or white.
_HEADROOM = 2.5  # How much brighter than the training images new ones may plausibly be


@dataclass(frozen=True)
class Levels:
    low: float = 0.0
    high: float = 1.0
    depth_gain: float = 1.0  # Makes up for unused bits: 16 for 12-bit data in 16-bit files.
    boost: float = 1.0  # Brightens a set that is dim even so.
    peak: float = 1.0  # The brightest value of the images that these were fitted on, after both

    @property
    def gain(self) -> float:
        return self.depth_gain * self.boost

    def scaled(self, samples: NDArray[Any]) -> Floats:
        """Unbounded values in [0, 1]."""
        shifted = samples.astype(np.float64)  # float32 would lose detail on a large offset.
        shifted -= self.low
        shifted /= self.high - self.low or 1
        return shifted.clip(0, 1, out=shifted).astype(np.float32)

    def with_gain(self, gain: float, most_depth_gain: float) -> Self:
        """Data has 8, 10, 12 or more bits, so a power of four is put down to the depth."""
        depth_gain = min(4.0 ** (math.floor(math.log2(gain)) // 2), most_depth_gain)
        return replace(self, depth_gain=depth_gain, boost=gain / depth_gain)

    def fitted(self, peak: float, most_depth_gain: float) -> Self:
        """With the power of two that brings a dim set to full range."""
        gain = 2.0 ** min(32, math.floor(-math.log2(peak))) if 0 < peak <= _DIM_PEAK else 1.0
        return replace(self.with_gain(gain, most_depth_gain), peak=peak * gain)

    def matched(self, peak: float, most_depth_gain: float, other: "Levels") -> Self:
        """With the depth at which these images are about as bright as those of `other`."""
        room = min(1, _HEADROOM * other.peak / other.boost) / peak if peak else 1
        depth_gain = self.with_gain(max(room, 1), most_depth_gain).depth_gain
        return replace(self, depth_gain=depth_gain, boost=other.boost, peak=other.peak)


def peak_of(images: Iterable[Floats]) -> float:
    """The brightest value, hot pixels aside. A bright set is looked at only briefly."""
    peak = 0.0
    for count, image in enumerate(images, 1):
        values = image.ravel()
        rank = values.size - 1 - values.size // _PIXELS_PER_HOT_PIXEL
        peak = max(peak, float(np.partition(values, rank)[rank]))
        if peak > 2 * _DIM_PEAK or (peak > _DIM_PEAK and count >= _ENOUGH_PEAKS):
            break
    return peak


def range_of(samples: NDArray[Any]) -> tuple[float, float]:
    """The least and the greatest value, but for those that lie far outside the rest."""
    values = np.sort(samples, axis=None).astype(np.float64)
    rest = values[np.searchsorted(values, values[0], "right") :]
    # One very negative value marks missing data, however many pixels have it.
    if values[0] < 0 and len(rest) and 0 < 10 * (rest[-1] - rest[0]) < rest[0] - values[0]:
        values = rest
    return _without_strays(values, values, share=0.01, gap=2)


def common_range(ranges: Sequence[tuple[float, float]], is_float: bool) -> tuple[float, float]:
    """One range for a set, from each image's own. Floats that about fill [0, 1] keep that."""
    lows, highs = np.sort(ranges, axis=0).T
    low, high = _without_strays(lows, highs, share=0.05, gap=20)
    return (
        (0, 1) if is_float and -_OVERSHOOT * high <= low and high <= 1 + _OVERSHOOT else (low, high)
    )


def _without_strays(lows: Floats, highs: Floats, share: float, gap: float) -> tuple[float, float]:
    """The ends of ascending values, less a `share` that an empty stretch of `gap` spans cuts off.

    Sparse bright spots fade into their background, so they leave no such stretch and are kept.
    """
    count = int(share * len(lows))
    span = highs[-1 - count] - lows[count]

    def end(outwards: Floats) -> float:
        reach = span + np.abs(outwards[:-1] - outwards[0])
        cuts = np.flatnonzero((np.abs(np.diff(outwards)) > gap * reach) & (reach > 0))
        return float(outwards[cuts[0] if len(cuts) else -1])

    return end(lows[count::-1]), end(highs[-1 - count :])
