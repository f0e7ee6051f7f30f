"""Figures as plain data. The window draws, pins and exports them all in one way.

Colours are names that the theme resolves: a pixel attribute's name, "ink", "muted", "accent",
"a" and "b" for the two patches, and "1" to "6" for anything else.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray

Values = NDArray[Any]
Changes = Mapping[str, Any]  # New values of parameters, by path
Pointer = Callable[[float, float], Changes]
# Beams are bars that lie on their side.
Style = Literal["solid", "dash", "dot", "dashdot", "points", "rings", "bars", "beams"]

LINE_STYLES: tuple[Style, ...] = ("solid", "dash", "dot", "dashdot")


@dataclass(frozen=True)
class Scale:
    """How numbers become colours, with a colour bar. A signed scale is centred on zero."""

    low: float
    high: float
    colors: Literal["signed", "grey", "evidence", "viridis", "magma"] = "viridis"
    ends: tuple[str, str] | None = None  # Words for the bar's ends, in place of the numbers


def signed(limit: float) -> Scale:
    return Scale(-float(limit) or -1, float(limit) or 1, "signed")


@dataclass(frozen=True)
class Axis:
    label: str = ""
    limits: tuple[float, float] | None = None  # None fits the data.
    log: bool = False
    ticks: tuple[tuple[float, str], ...] = ()


@dataclass(frozen=True, eq=False)
class Series:
    label: str  # Empty keeps it out of the legend.
    x: Values
    y: Values
    color: str = "accent"
    style: Style = "solid"
    weight: float = 1.0  # Thickness of a line, or size of a point, relative to the usual
    interval: Values | None = None  # (2, points): the ends of their error bars
    link: str = ""  # The name by which a symbol in the equation lights it
    faint: bool = False  # As a pinned one is
    shaded: bool = False  # The intervals join up into a band.


@dataclass(frozen=True)
class Note:
    """Text on a plot, just above a point or in the middle of a heat map's cell."""

    x: float
    y: float
    text: str
    beside: bool = False  # To the right of the point instead


@dataclass(frozen=True, eq=False)
class Heat:
    """Coloured cells under a plot: values[row, col] lies at x = col, y = row, the first on top."""

    values: Values
    scale: Scale
    marked: tuple[int, int] | None = None  # The (row, col) of a cell to outline


@dataclass(frozen=True, eq=False)
class Plot:
    title: str
    x: Axis
    y: Axis
    series: tuple[Series, ...] = ()
    guide: float | None = None  # A vertical line at this x
    notes: tuple[Note, ...] = ()
    heat: Heat | None = None
    pointer: Pointer | None = None  # What pressing or dragging at (x, y) does
    diagram: bool = False  # Square, with no axes
    hint: str = ""  # What the user can do here. Exports leave it out.


@dataclass(frozen=True)
class Box:
    """A rectangle on a picture, in its pixels."""

    top: float
    left: float
    height: float
    width: float
    color: str
    label: str = ""
    move: Pointer | None = None  # What taking it to a new (top, left) does
    filled: bool = False


@dataclass(frozen=True, eq=False)
class Lines:
    ends: Values  # (n, 4): from (row, col) to (row, col)
    color: str = "marker"
    opacity: float = 1.0
    weight: float = 1.0


@dataclass(frozen=True, eq=False)
class Tile:
    image: Values  # RGB or grey in [0, 1], or numbers under the figure's scale; NaN is blank.
    caption: str = ""
    boxes: tuple[Box, ...] = ()
    lines: tuple[Lines, ...] = ()
    outline: str = ""  # A colour
    pointer: Pointer | None = None  # What pressing at (row, col) does
    scaled: bool = True  # False shows grey as grey although the figure has a scale.
    reading: Callable[[int, int], str] | None = None  # On hover, for the pixel at (row, col)
    scene: str = ""  # On a page, the tiles that name one scene zoom and hover together.


@dataclass(frozen=True, eq=False)
class Pictures:
    title: str
    tiles: tuple[Tile, ...]
    scale: Scale | None = None
    columns: int | None = None  # None takes whatever makes the tiles largest.
    hint: str = ""
    absent: str = ""  # Why there are no tiles
    pinned: tuple[Tile, ...] = ()  # Drawn beside the others


Figure = Plot | Pictures
