"""From a figure's `Axis` to a range and ticks. Logarithms are taken here and nowhere else."""

import math
from collections.abc import Iterable

import numpy as np

from kdviewer.figures.elements import Axis, Values

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def to_view(axis: Axis, values: Values | Iterable[float]) -> Values:
    values = np.asarray(values, float)
    return np.log10(np.where(values > 0, values, np.nan)) if axis.log else values


def from_view(axis: Axis, place: float) -> float:
    return 10 ** min(place, 300) if axis.log else place


def view_range(axis: Axis, data: Iterable[Values]) -> tuple[float, float]:
    """The axis's own limits, or else rounded ones, so that a drag seldom moves the axis."""
    if axis.limits:
        low, high = to_view(axis, axis.limits).tolist()
        return low, high if high > low else low + 1
    values = np.concatenate([[], *data])
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    if high - low <= 1e-9 * max(abs(low), abs(high), 1e-3):
        low, high = low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1)
    step = 1 if axis.log and high - low > 1 else _round_step((high - low) / 8)
    return math.floor(low / step) * step, math.ceil(high / step) * step


def ticks(axis: Axis, low: float, high: float, most: int) -> list[tuple[float, str]]:
    """The axis's own ticks, or up to about `most` round ones, in view coordinates."""
    most = max(most, 2)
    if axis.ticks:
        placed = ((float(to_view(axis, [value])[0]), text) for value, text in axis.ticks)
        return [(at, text) for at, text in placed if low - 1e-9 <= at <= high + 1e-9]
    if axis.log and high - low > 1.5:
        step = math.ceil((high - low) / most)
        return [(power, _power_of_ten(round(power))) for power in _multiples(step, low, high)]
    start, end = from_view(axis, low), from_view(axis, high)
    values = _multiples(_round_step((end - start) / most), start, end)
    return [(float(to_view(axis, [value])[0]), _number(value)) for value in values]


def _multiples(step: float, low: float, high: float) -> list[float]:
    first, last = math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6)
    return [count * step for count in range(first, last + 1)]


def _round_step(least: float) -> float:
    unit = 10.0 ** math.floor(math.log10(least))
    return next(unit * factor for factor in (1, 2, 5, 10, 20) if unit * factor >= least)


def _power_of_ten(power: int) -> str:
    return f"{10.0**power:g}" if -2 <= power <= 3 else "10" + str(power).translate(_SUPERSCRIPTS)


def _number(value: float) -> str:
    return f"{value:.6g}".replace("e-0", "e-").replace("-", "−")
