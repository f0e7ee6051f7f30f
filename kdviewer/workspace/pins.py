"""Curves frozen for comparison, and drawn faintly behind the live ones."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from pydantic import model_validator

from kdviewer.figures.elements import LINE_STYLES, Figure, Plot, Series, Style
from kdviewer.workspace.record import Record

_HAIRLINE = 0.5  # Lines this thin are guides, not results.
_COLORS = ("ink", "4", "6", "5", "a")


class PinnedCurve(Record):
    figure: str
    axes: tuple[str, str]  # A curve is drawn only under the axis labels that it was pinned with.
    style: Style
    x: tuple[float, ...]
    y: tuple[float, ...]

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        if len(self.x) != len(self.y):
            raise ValueError(f"x has {len(self.x)} values, but y has {len(self.y)}.")
        return self


class Pin(Record):
    page: str
    label: str
    curves: tuple[PinnedCurve, ...]

    def ghosts(self, key: str, plot: Plot, number: int) -> list[Series]:
        """This pin's curves in one plot, coloured by its number. The first has the label."""
        own = [c for c in self.curves if (c.figure, c.axes) == (key, (plot.x.label, plot.y.label))]
        return [
            Series(
                self.label * (c is own[0]),
                np.array(c.x),
                np.array(c.y),
                _COLORS[number % len(_COLORS)],
                c.style,
            )
            for c in own
        ]


def pin_curves(page: str, label: str, figures: Mapping[str, Figure]) -> Pin:
    curves = [
        PinnedCurve(
            figure=key,
            axes=(figure.x.label, figure.y.label),
            style=series.style,
            x=series.x[finite].tolist(),
            y=series.y[finite].tolist(),
        )
        for key, figure in figures.items()
        if isinstance(figure, Plot) and not figure.diagram
        for series in figure.series
        if series.style in LINE_STYLES
        and series.weight > _HAIRLINE
        and (finite := np.isfinite(series.x + series.y)).any()
    ]
    return Pin(page=page, label=label, curves=tuple(curves))
