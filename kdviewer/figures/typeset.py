"""LaTeX as SVG outlines."""

from dataclasses import dataclass
from functools import lru_cache

SIZE = 17  # Of the type, in pixels
INK = "#010203"  # A stand-in for the colour, which whoever draws replaces


@dataclass(frozen=True)
class Typeset:
    svg: str
    width: float
    ascent: float
    descent: float


@lru_cache(512)
def typeset(latex: str) -> Typeset:
    import ziamath  # It takes longer to import than the first page takes to draw.

    ziamath.config.svg2 = False  # Qt garbles the newer form.
    drawing = ziamath.Latex(latex, size=SIZE, color=INK)
    _, top, width, height = map(float, drawing.svgxml().attrib["viewBox"].split())
    return Typeset(drawing.svg(), width, -top, height + top)
