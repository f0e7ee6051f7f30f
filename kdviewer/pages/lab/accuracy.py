"""Live accuracy as a figure, and in words."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from kdviewer.figures.elements import Changes, Plot, Series
from kdviewer.pages.lab.scores import x_axis, y_axis
from kdviewer.tuning.live.curves import LiveCurve
from kdviewer.tuning.live.scoring import QuickScore
from kdviewer.tuning.ranges import tidy

_Y_STEP = 10  # Points. The axis then seldom moves during a drag.


def accuracy_plot(curve: LiveCurve, set_name: str) -> Plot:
    axis, declared = curve.axis, curve.axis.declared
    if axis.listed:
        names = [("off", "on")[v] if isinstance(v, bool) else v for v in axis.values]
        x = x_axis(declared.label, names, False, True)
    else:
        ends = [axis.values[0], axis.values[-1], *[curve.value] * _has_place(curve, curve.value)]
        x = replace(x_axis(declared.label, ends, axis.log, False), ticks=())

    def pointer(at: float, _: float) -> Changes:
        if axis.listed:
            return {axis.path: axis.values[int(np.clip(round(at), 0, len(axis.values) - 1))]}
        return {axis.path: tidy(declared, float(f"{np.clip(at, min(ends), max(ends)):.3g}"))}

    # A larger sample takes over the band once it has a curve of its own.
    samples = [own for k, own in enumerate(curve.scores) if len(own) > 1 or not k]
    series = [_line(curve, own, len(curve.scores) > 1) for own in samples]
    series[:-1] = [replace(s, color="muted", style="dot", interval=None) for s in series[:-1]]
    if score := curve.score:
        present = _line(curve, {curve.value: score}, False)
        series.append(replace(present, style="points", interval=None))
    y = y_axis(series, "Accuracy, %")
    low, high = np.divide(y.limits or (0, 100), _Y_STEP)
    y = replace(y, limits=(_Y_STEP * np.floor(low), min(_Y_STEP * np.ceil(high), 102)))
    guide = _place(curve, curve.value) if _has_place(curve, curve.value) else None
    return Plot(f"{curve.method} on {set_name}", x, y, tuple(series), guide, pointer=pointer)


def caveat(curve: LiveCurve) -> str:
    """What the present score was taken on, and how that differs from the Lab."""
    if (score := curve.score) is None:
        return curve.refusal
    share = f" of {curve.n_images:,}" * (score.n_images < curve.n_images)
    facts = ", ".join([f"{score.n_images:,}{share} images", *score.shortcuts])
    return f"Estimate from {facts}. The Lab's score may differ."


def _line(curve: LiveCurve, scores: Mapping[Any, QuickScore], labelled: bool) -> Series:
    rows = [
        (_place(curve, value), score.accuracy, *score.interval)
        for value, score in scores.items()
        if _has_place(curve, value)
    ]
    x, y, *ends = np.reshape(sorted(rows), (-1, 4)).T
    label = next((f"{s.n_images:,} images" for s in scores.values() if labelled), "")
    line = Series(label, x, 100 * y, interval=100 * np.array(ends))
    if curve.axis.listed or len(x) < 2:
        return replace(line, style="points", weight=0.8)
    return replace(line, shaded=True)


def _place(curve: LiveCurve, value: Any) -> float:
    return float(curve.axis.values.index(value) if curve.axis.listed else value)


def _has_place(curve: LiveCurve, value: Any) -> bool:
    return not curve.axis.log or value > 0
