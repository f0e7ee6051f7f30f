"""A figure's data as a table."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from kdviewer.figures.elements import Figure, Pictures, Plot
from kdviewer.io.formats import write_csv


def write_table(path: Path, figure: Figure) -> None:
    rows = _plot_rows(figure) if isinstance(figure, Plot) else _picture_rows(figure)
    write_csv(path, next(rows), rows)


def _plot_rows(plot: Plot) -> Iterator[list[Any]]:
    x_names, y_names = dict(plot.x.ticks), dict(plot.y.ticks)
    if plot.heat:
        yield [plot.y.label, plot.x.label, "Value"]
        for (row, col), value in np.ndenumerate(plot.heat.values):
            yield [y_names.get(row, row), x_names.get(col, col), value]
        return
    has_intervals = any(series.interval is not None for series in plot.series)
    yield ["Series", plot.x.label, plot.y.label, *["Low", "High"] * has_intervals]
    for number, series in enumerate(plot.series, start=1):
        for index, (x, y) in enumerate(zip(series.x, series.y, strict=True)):
            ends = [] if series.interval is None else series.interval[:, index].tolist()
            place = x_names.get(x, x) if series.style == "bars" else x
            yield [series.label or f"Series {number}", place, y, *ends]


def _picture_rows(pictures: Pictures) -> Iterator[list[Any]]:
    depth = max((np.atleast_3d(tile.image).shape[2] for tile in pictures.tiles), default=1)
    yield ["Picture", "Row", "Column", *(["Red", "Green", "Blue"] if depth == 3 else ["Value"])]
    for number, tile in enumerate(pictures.tiles, start=1):
        image = np.broadcast_to(np.atleast_3d(tile.image), (*tile.image.shape[:2], depth))
        for row, pixels in enumerate(image):
            for col in np.flatnonzero(~np.isnan(pixels[:, 0])):
                yield [tile.caption or number, row, col, *pixels[col]]
