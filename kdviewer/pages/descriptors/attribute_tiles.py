"""A patch's three pixel attributes as pictures."""

import numpy as np

from kdviewer.core.image import to_grey
from kdviewer.core.kdes.pixels import Pixels
from kdviewer.features.attributes import Kind
from kdviewer.figures.elements import KIND_NAMES, Tile, Values
from kdviewer.pages.inputs import ImageRef
from kdviewer.pages.shared.descriptors import measured_at

_MOST_ARROWS = 8  # Along a side


def attribute_tile(
    working: ImageRef, corner: tuple[int, int], size: int, kind: Kind, outline: str
) -> Tile:
    pixels, name = measured_at(working, kind, [corner], size), KIND_NAMES[kind]
    if kind == "color":
        return Tile(pixels.readings, name, outline=outline)
    if kind == "shape":
        return Tile(_pattern_glyphs(pixels), name, outline=outline)
    grey = to_grey(measured_at(working, "color", [corner], size).readings)
    return Tile(0.6 * grey, name, lines=_arrows(pixels), outline=outline)


def _arrows(pixels: Pixels) -> Values:
    """Shafts and barbs that point from dark to bright, longer where the gradient is strong."""
    step = -(-len(pixels.weights) // _MOST_ARROWS)
    chosen = np.s_[step // 2 :: step, step // 2 :: step]
    rows, cols = np.indices(pixels.weights.shape) + 0.5
    centres = (cols + 1j * rows)[chosen].ravel()
    strength = np.sqrt(pixels.weights[chosen] / (pixels.weights.max() or 1))
    half = (0.5 * step * strength * np.exp(2j * np.pi * pixels.readings[chosen][..., 0])).ravel()
    tips = centres + half
    ends = np.concatenate([centres - half, tips - half * (0.6 + 0.4j), tips - half * (0.6 - 0.4j)])
    tips = np.tile(tips, 3)
    return np.stack([tips.imag, tips.real, ends.imag, ends.real], axis=1)


def _pattern_glyphs(pixels: Pixels) -> Values:
    """Each pixel as its 3×3 pattern, brighter neighbours lit, dimmed by its weight."""
    size = len(pixels.weights)
    bits = np.insert(np.unpackbits(pixels.readings.astype(np.uint8), axis=2), 4, 0, axis=2)
    glyphs = np.zeros((size, size, 4, 4))
    strength = np.sqrt(pixels.weights / (pixels.weights.max() or 1))
    glyphs[..., :3, :3] = 0.15 + 0.85 * (bits * strength[..., None]).reshape(size, size, 3, 3)
    return glyphs.swapaxes(1, 2).reshape(4 * size, 4 * size)[:-1, :-1]
