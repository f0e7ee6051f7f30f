"""A pinned figure and the live one as a single figure, on one scale."""

from dataclasses import replace

import numpy as np

from kdviewer.figures.elements import Axis, Figure, Heat, Pictures, Plot, Scale, Series

_OLDER_COLORS = "ink", "4", "6", "5", "a"
_HAIRLINE = 0.5  # Lines this thin are guides, not results.
_BAR_SHIFT = 0.19


def compared(live: Figure, pinned: Figure, label: str, age: int = 0) -> Figure:
    """Of an older pin, with an `age` above 0, only the curves show, in one colour."""
    if isinstance(live, Pictures) and isinstance(pinned, Pictures) and not age:
        if (live.scale is None) != (pinned.scale is None):  # Such as grey atoms and colour ones
            pinned = replace(
                pinned,
                tiles=tuple(replace(t, scaled=t.scaled and not live.scale) for t in pinned.tiles),
            )
        return replace(live, pinned=pinned.tiles, scale=_joined(live.scale, pinned.scale))
    if not (isinstance(live, Plot) and isinstance(pinned, Plot)):
        return live
    if (live.x.label, live.y.label) != (pinned.x.label, pinned.y.label):
        return live
    if live.heat:
        return _heat_beside(live, live.heat, pinned, label) if not age else live
    return _overlaid(live, pinned, label, age)


def _joined(live: Scale | None, pinned: Scale | None) -> Scale | None:
    if live and pinned and not live.ends:
        return replace(live, low=min(live.low, pinned.low), high=max(live.high, pinned.high))
    return live or pinned


def _overlaid(live: Plot, pinned: Plot, label: str, age: int) -> Plot:
    shown = [s for s in pinned.series if s.weight > _HAIRLINE or s.style == "points"]
    ghosts = [
        replace(_by_name(s, pinned, live), label="", link="", interval=None, faint=True)
        for s in shown
        if not (age and s.style in ("bars", "beams"))
    ]
    if not ghosts:
        return live
    if age:
        ghosts = [replace(s, color=_OLDER_COLORS[(age - 1) % len(_OLDER_COLORS)]) for s in ghosts]
    ghosts[0] = replace(ghosts[0], label=label)
    series, notes = live.series, live.notes
    if styles := {s.style for s in ghosts} & {"bars", "beams"}:
        series, ghosts = tuple(_aside(s, -1) for s in series), [_aside(s, 1) for s in ghosts]
        x, y = (-_BAR_SHIFT, 0) if "bars" in styles else (0, _BAR_SHIFT)
        notes = tuple(replace(note, x=note.x + x, y=note.y + y) for note in notes)
    x_axis, y_axis = _widened(live.x, pinned.x), _widened(live.y, pinned.y)
    return replace(live, x=x_axis, y=y_axis, series=(*series, *ghosts), notes=notes)


def _by_name(series: Series, pinned: Plot, live: Plot) -> Series:
    """A bar goes beside the live one of its name, wherever that now stands."""
    name = {"bars": "x", "beams": "y"}.get(series.style)
    if not (name and getattr(pinned, name).ticks and getattr(live, name).ticks):
        return series
    names, places = (
        dict(getattr(pinned, name).ticks),
        {t: at for at, t in getattr(live, name).ticks},
    )
    moved = np.array(
        [places.get(names[at], np.nan) if at in names else at for at in getattr(series, name)],
        float,
    )
    kept = np.isfinite(moved)
    x, y = (moved, series.y) if name == "x" else (series.x, moved)
    return replace(series, x=x[kept], y=y[kept])


def _aside(series: Series, side: int) -> Series:
    if series.style == "bars":
        return replace(series, x=series.x + side * _BAR_SHIFT, weight=min(series.weight, 1) / 2)
    if series.style == "beams":
        return replace(series, y=series.y - side * _BAR_SHIFT, weight=series.weight / 2)
    return series


def _widened(live: Axis, pinned: Axis) -> Axis:
    if not (live.limits and pinned.limits) or live.ticks or live.log != pinned.log:
        return live
    ends = *live.limits, *pinned.limits
    return replace(live, limits=(min(ends), max(ends)))


def _heat_beside(live: Plot, heat: Heat, pinned: Plot, label: str) -> Plot:
    if pinned.heat is None or live.y.ticks != pinned.y.ticks:
        return live
    start = heat.values.shape[1] + 1
    values = np.hstack([heat.values, np.full((len(heat.values), 1), np.nan), pinned.heat.values])
    ticks = *live.x.ticks, *((start + at, text) for at, text in pinned.x.ticks)
    return replace(
        live,
        x=replace(live.x, label=f"{live.x.label}. On the right: {label}", ticks=ticks),
        heat=replace(
            heat, values=values, scale=_joined(heat.scale, pinned.heat.scale) or heat.scale
        ),
        notes=(*live.notes, *(replace(note, x=start + note.x) for note in pinned.notes)),
    )
