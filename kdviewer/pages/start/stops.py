"""The stages on the map, and what leads to what."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Station:
    title: str
    line: str
    page: str  # The one that a click opens
    column: int
    route: int | None = None  # Which of `ROUTES` it lies on, unless both share it


ROUTES = ("Kernel descriptors", "accent"), ("Hierarchical matching pursuit (HMP)", "for")
STOPS = {
    "pixels": Station("Pixels", "A photo is a grid of colours.", "kernels", 0),
    "patches": Station("Patches", "It is cut into small squares.", "kpca", 1),
    "descriptors": Station(
        "Descriptors", "Similar patches get similar numbers.", "descriptors", 2, 0
    ),
    "emk": Station("Image feature", "Each region sums up its descriptors.", "emk", 3, 0),
    "codes": Station("Sparse codes", "A few shapes rebuild each patch.", "pursuit", 2, 1),
    "hmp": Station("Image feature", "Each region keeps its strongest codes.", "hmp", 3, 1),
    "class": Station("Class", "Examples like these teach the classes.", "classify", 4),
}
ARROWS = [(a, b) for a in STOPS for b in STOPS if STOPS[b].column == STOPS[a].column + 1
          and {STOPS[a].route, STOPS[b].route} != {0, 1}]  # fmt: skip
