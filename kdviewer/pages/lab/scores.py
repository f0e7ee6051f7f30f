"""Validation scores as curves, heat maps and bars. No test score is ever drawn among them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np

from kdviewer.figures.elements import LINE_STYLES, Axis, Heat, Note, Plot, Scale, Series, Style
from kdviewer.tuning.experiments.catalog import Panel, Point
from kdviewer.tuning.ranges import Range
from kdviewer.tuning.sweeps import Sweep
from kdviewer.tuning.trials import Candidate, Trial, best_of, ties_of

_ACCURACY = "Validation accuracy, %"
_KIND_COLORS = {"kdes-g": "gradient", "kdes-c": "color", "kdes-s": "shape", "hmp": "1"}
_MOST_TICKS = 10
_MOST_NUMBERED = 144  # Cells


def sweep_plots(sweep: Sweep, trials: Sequence[Trial]) -> dict[str, Plot]:
    if sweep.budget or len(sweep.ranges) > 2:
        own = {f"parameter{k}": _against(r, trials, False) for k, r in enumerate(sweep.ranges)}
        return {"sweep": _history(trials), **own}
    if len(sweep.ranges) == 2:
        return {"sweep": _heat_map(sweep, trials)}
    return {"sweep": _against(sweep.ranges[0], trials, True)}


def panel_plot(panel: Panel, results: Mapping[Point, Trial]) -> Plot:
    planned = list(dict.fromkeys(point.x for curve in panel.curves.values() for point in curve))
    spare, series = cycle("4236"), list[Series]()
    for place, (label, curve) in enumerate(panel.curves.items()):
        ended = [(p, s) for p in curve if p in results and (s := results[p].validation)]
        trials, color = [results[p] for p, _ in ended], _KIND_COLORS.get(label) or next(spare)
        label = label * (len(panel.curves) > 1)
        if panel.scale == "log":
            x = [point.x for point, _ in ended]
            series += _curve(label, x, trials, color, LINE_STYLES[place % len(LINE_STYLES)])
            continue
        if panel.scale == "time":
            x = [1000 * score.image_seconds for _, score in ended]
        else:
            shift = 0.3 * (place - (len(panel.curves) - 1) / 2)
            x = [planned.index(point.x) + shift for point, _ in ended]
        series.append(replace(_scores(label, x, trials, color, "points"), weight=1.3))
    if panel.scale == "time":
        times = [at for dots in series for at in dots.x] or [1, 10]
        axis = Axis(panel.x_label, (min(times) / 1.5, max(times) * 1.5), log=True)
    else:
        axis = x_axis(panel.x_label, planned, panel.scale == "log", named=panel.scale == "names")
    y = y_axis(series)
    notes = () if panel.scale == "log" else tuple(_notes(series, y))
    return Plot(panel.title, axis, y, tuple(series), notes=notes)


def _notes(series: Sequence[Series], axis: Axis) -> Iterator[Note]:
    """Each point's value, clear of the point and its error bar."""
    low, high = axis.limits or (0, 100)
    for dots in series:
        assert dots.interval is not None
        tops = np.minimum(np.maximum(dots.interval[1], dots.y + 0.03 * (high - low)), high - 1)
        yield from (
            Note(x, top, f"{y:.1f}") for x, y, top in zip(dots.x, dots.y, tops, strict=True)
        )


def _against(varied: Range, trials: Sequence[Trial], is_grid: bool) -> Plot:
    named = any(isinstance(value, str | bool) for value in varied.values)
    log = varied.log or (
        varied.listed and not named and varied.declared.log and min(varied.values) > 0
    )
    axis = x_axis(varied.declared.label, varied.values, log, named)

    def x_of(trial: Trial) -> float:
        value = trial.setting.values[varied.path]
        return varied.values.index(value) if named else value

    scored = sorted((trial for trial in trials if trial.validation), key=x_of)
    x = list(map(x_of, scored))
    if is_grid and not named:
        series = _curve("Mean and 95% interval", x, scored, "accent", "solid")
    else:
        dots = _scores("", x, scored, "accent", "points")
        series = [dots if is_grid else replace(dots, interval=None, weight=0.8)]
    if best := best_of(trials):
        if is_grid and len(ties := ties_of(trials)) > 1:
            rings = _scores("Ties", list(map(x_of, ties)), ties, "muted", "rings")
            series.append(replace(rings, interval=None, weight=1.5))
        series.append(_ring("Chosen" * is_grid, x_of(best), best))

    def nearest(at: float, height: float) -> dict[str, Any]:
        warp = np.log if log else np.asarray
        distances = np.abs(warp(x) - warp(at)) + 1e-9 * np.abs(series[0].y - height)
        return {"run": scored[distances.argmin()].setting}

    title = f"Accuracy against {varied.path}" if is_grid else varied.path
    y = y_axis(series, _ACCURACY if is_grid else "Validation, %")
    return Plot(title, axis, y, tuple(series), pointer=nearest if scored else None)


def _heat_map(sweep: Sweep, trials: Sequence[Trial]) -> Plot:
    across, down = sweep.ranges
    values = np.full((len(down.values), len(across.values)), np.nan)
    cells: dict[Candidate, tuple[int, int]] = {}
    for trial in trials:
        own = trial.setting.values
        if trial.validation:
            cell = down.values.index(own[down.path]), across.values.index(own[across.path])
            values[cell], cells[trial.setting] = 100 * trial.validation.balanced_accuracy, cell
    best, settings = best_of(trials), {cell: setting for setting, cell in cells.items()}
    ends = (np.floor(np.nanmin(values)), np.ceil(np.nanmax(values))) if cells else (0, 100)
    numbered = cells.values() if values.size <= _MOST_NUMBERED else ()
    return Plot(
        _ACCURACY,
        Axis(across.declared.label, ticks=_names(across.values)),
        Axis(down.declared.label, ticks=_names(down.values)),
        notes=tuple(Note(col, row, f"{values[row, col]:.1f}") for row, col in numbered),
        heat=Heat(values, Scale(*ends), marked=cells[best.setting] if best else None),
        pointer=lambda x, y: {"run": settings.get((round(y), round(x)))},
    )


def _history(trials: Sequence[Trial]) -> Plot:
    numbers = [number for number, trial in enumerate(trials, start=1) if trial.validation]
    scored = [trial for trial in trials if trial.validation]
    dots = replace(
        _scores("Trials", numbers, scored, "accent", "points"), interval=None, weight=0.8
    )
    series = [dots, Series("Best so far", dots.x, np.maximum.accumulate(dots.y), "muted", "dash")]
    if best := best_of(trials):
        series.append(_ring("Chosen", trials.index(best) + 1, best))
    settings = {number: trial.setting for number, trial in enumerate(trials, start=1)}
    return Plot(
        "The search, trial by trial",
        Axis("Trial", (0, max(10, len(trials) + 1))),
        y_axis(series, "Validation, %"),
        tuple(series),
        pointer=lambda x, _: {"run": settings.get(round(x))},
    )


def x_axis(label: str, values: Sequence[Any], log: bool, named: bool) -> Axis:
    """Room for every planned value from the start, so that the axis stays still during a run."""
    if named:
        return Axis(label, (-0.5, len(values) - 0.5), ticks=_names(values))
    low, high = np.log([min(values), max(values)]) if log else (min(values), max(values))
    margin = 0.04 * (high - low) or 0.5
    limits = (np.exp if log else np.asarray)([low - margin, high + margin]).tolist()
    ticks = tuple((value, f"{value:.3g}" if value < 1000 else f"{value:g}") for value in values)
    return Axis(label, (limits[0], limits[1]), log, ticks if len(values) <= _MOST_TICKS else ())


def _names(values: Sequence[Any]) -> tuple[tuple[float, str], ...]:
    return tuple((k, f"{v:g}" if isinstance(v, float) else str(v)) for k, v in enumerate(values))


def y_axis(series: Sequence[Series], label: str = _ACCURACY) -> Axis:
    values = np.concatenate([s.y if s.interval is None else s.interval.ravel() for s in series])
    if not len(values):
        return Axis(label, (0, 100))
    margin = max(1, 0.15 * np.ptp(values))
    low, high = np.floor(values.min() - margin), np.ceil(values.max() + margin)
    return Axis(label, (max(low, 0), min(high, 101)))


def _scores(
    label: str, x: Sequence[float], trials: Sequence[Trial], color: str, style: Style
) -> Series:
    scores = [trial.validation for trial in trials if trial.validation]
    rows = [(s.balanced_accuracy, *(s.interval or [s.balanced_accuracy] * 2)) for s in scores]
    values = 100 * np.reshape(rows, (-1, 3)).T
    return Series(label, np.array(x, float), values[0], color, style, interval=values[1:])


def _curve(
    label: str, x: Sequence[float], trials: Sequence[Trial], color: str, style: Style
) -> list[Series]:
    line = _scores(label, x, trials, color, style)
    return [line, replace(line, label="", style="points", interval=None, weight=0.9)]


def _ring(label: str, x: float, trial: Trial) -> Series:
    return replace(_scores(label, [x], [trial], "ink", "rings"), interval=None, weight=2)
