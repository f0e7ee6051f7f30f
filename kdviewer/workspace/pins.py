"""A page frozen for comparison: its figures and numbers, and the values that gave them."""

import base64
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from math import prod
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Base64Bytes, ConfigDict, Field, model_validator

from kdviewer.figures.elements import (
    Axis,
    Box,
    Figure,
    Heat,
    Lines,
    Note,
    Pictures,
    Plot,
    Scale,
    Series,
    Style,
    Tile,
    Values,
)
from kdviewer.pages.page import Number
from kdviewer.workspace.record import Record

_LONGEST_SIDE = 1024  # Larger pictures are pinned at every second pixel, or fewer.
_MOST_VALUES = 2**22
_SHORT_NAME = 48
_Weight = Annotated[float, Field(gt=0, le=10)]


class _Array(Record):
    shape: Annotated[tuple[Annotated[int, Field(ge=0)], ...], Field(min_length=2, max_length=3)]
    data: Base64Bytes  # Deflated little-endian floats: 16-bit for RGB, otherwise 32-bit

    @classmethod
    def of(cls, values: Values) -> Self:
        data = zlib.compress(values.astype(_kind(values.shape)).tobytes(), 1)
        return cls(shape=values.shape, data=base64.b64encode(data))

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if prod(self.shape) > _MOST_VALUES or self.shape[2:] not in ((), (1,), (3,)):
            raise ValueError(f"a pinned picture cannot have the shape {self.shape}.")
        try:
            _ = self.values
        except zlib.error:
            raise ValueError("a pinned picture is damaged.") from None
        return self

    @cached_property
    def values(self) -> Values:
        data = zlib.decompressobj().decompress(self.data, 4 * _MOST_VALUES)
        return np.frombuffer(data, _kind(self.shape)).astype(np.float32).reshape(self.shape)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Array) and (self.shape, self.data) == (other.shape, other.data)


def _kind(shape: Sequence[int]) -> str:
    return "<f2" if len(shape) == 3 else "<f4"


class PinnedCurve(Record):
    figure: str
    axes: tuple[str, str]  # A curve is drawn only under the axis labels that it was pinned with.
    style: Style
    x: tuple[float, ...]
    y: tuple[float, ...]
    color: str = "ink"
    weight: _Weight = 1

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        if len(self.x) != len(self.y):
            raise ValueError(f"x has {len(self.x)} values, but y has {len(self.y)}.")
        return self

    def series(self) -> Series:
        return Series("", np.array(self.x), np.array(self.y), self.color, self.style, self.weight)


class _Plain(Record):
    """Checking the figures' dataclasses turns any numpy numbers in them into ones for JSON."""

    model_config = ConfigDict(revalidate_instances="always")


class _Frame(_Plain):
    """A plot without its curves."""

    x: Axis
    y: Axis
    heat: _Array | None = None
    scale: Scale | None = None
    notes: tuple[Note, ...] = ()


class _Tile(Record):
    image: _Array
    caption: str = ""
    boxes: tuple[tuple[float, float, float, float, str, str, bool], ...] = ()
    lines: tuple[tuple[_Array, str, Annotated[float, Field(ge=0, le=1)], _Weight], ...] = ()
    scaled: bool = True
    scene: str = ""

    @classmethod
    def of(cls, tile: Tile) -> Self:
        step = -(-max(tile.image.shape[:2]) // _LONGEST_SIDE)
        return cls(
            image=_Array.of(tile.image[::step, ::step]),
            caption=tile.caption,
            boxes=tuple(
                (
                    b.top / step,
                    b.left / step,
                    b.height / step,
                    b.width / step,
                    b.color,
                    b.label,
                    b.filled,
                )
                for b in tile.boxes
            ),
            lines=tuple(
                (_Array.of(s.ends / step), s.color, s.opacity, s.weight) for s in tile.lines
            ),
            scaled=tile.scaled,
            scene=tile.scene,
        )

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        if not prod(self.image.shape) or any(ends.shape[1:] != (4,) for ends, *_ in self.lines):
            raise ValueError("a pinned picture is damaged.")
        return self

    def tile(self) -> Tile:
        boxes = tuple(Box(*box[:6], filled=box[6]) for box in self.boxes)
        lines = tuple(Lines(each[0].values, *each[1:]) for each in self.lines)
        return Tile(
            self.image.values, self.caption, boxes, lines, scaled=self.scaled, scene=self.scene
        )


class _Pictures(_Plain):
    tiles: tuple[_Tile, ...]
    scale: Scale | None = None


class Pin(Record):
    page: str
    label: str = ""  # Versions 1 and 2 have this, and the curves, in place of the rest.
    curves: tuple[PinnedCurve, ...]
    plots: dict[str, _Frame] = Field(default_factory=dict)
    pictures: dict[str, _Pictures] = Field(default_factory=dict)
    numbers: dict[str, str] = Field(default_factory=dict)  # As they were shown, by name
    values: dict[str, str] = Field(default_factory=dict)  # Of the image and the controls, by label

    @cached_property
    def figures(self) -> dict[str, Figure]:
        plots = {c.figure: Plot("", Axis(c.axes[0]), Axis(c.axes[1])) for c in self.curves}
        for key, own in self.plots.items():
            heat = Heat(own.heat.values, own.scale) if own.heat and own.scale else None
            plots[key] = Plot("", own.x, own.y, notes=own.notes, heat=heat)
        figures: dict[str, Figure] = {
            key: replace(plot, series=tuple(c.series() for c in self.curves if c.figure == key))
            for key, plot in plots.items()
        }
        for key, pictures in self.pictures.items():
            figures[key] = Pictures("", tuple(t.tile() for t in pictures.tiles), pictures.scale)
        return figures

    def differences(self, values: Mapping[str, str]) -> str:
        """In words, from its own values to the live ones."""
        return ";  ".join(f"{n}: {self.values[n]} → {values[n]}" for n in self._differing(values))

    def name(self, values: Mapping[str, str]) -> str:
        """For a legend."""
        own = ", ".join(f"{name} = {self.values[name]}" for name in self._differing(values))
        return self.label or (f"Pinned: {own}" if 0 < len(own) <= _SHORT_NAME else "Pinned")

    def _differing(self, values: Mapping[str, str]) -> list[str]:
        return [name for name, value in self.values.items() if values.get(name, value) != value]

    def __eq__(self, other: object) -> bool:
        fields = type(self).model_fields
        return self is other or (
            isinstance(other, Pin) and all(getattr(self, f) == getattr(other, f) for f in fields)
        )


def pin_page(
    page: str,
    figures: Mapping[str, Figure],
    numbers: Sequence[Number] = (),
    values: Mapping[str, Any] | None = None,
) -> Pin:
    plots = {key: plot for key, plot in figures.items() if isinstance(plot, Plot)}
    curves = [
        PinnedCurve(
            figure=key,
            axes=(plot.x.label, plot.y.label),
            style=series.style,
            x=series.x[finite].tolist(),
            y=series.y[finite].tolist(),
            color=series.color,
            weight=series.weight,
        )
        for key, plot in plots.items()
        for series in plot.series
        if (finite := np.isfinite(series.x + series.y)).any()
    ]
    return Pin(
        page=page,
        curves=tuple(curves),
        plots={key: _frame(plot) for key, plot in plots.items()},
        pictures={
            key: _Pictures(tiles=tuple(map(_Tile.of, each.tiles)), scale=each.scale)
            for key, each in figures.items()
            if isinstance(each, Pictures)
        },
        numbers={number.name: number.text for number in numbers},
        values=dict(values or {}),
    )


def _frame(plot: Plot) -> _Frame:
    if heat := plot.heat:
        return _Frame(
            x=plot.x, y=plot.y, heat=_Array.of(heat.values), scale=heat.scale, notes=plot.notes
        )
    return _Frame(x=plot.x, y=plot.y)
