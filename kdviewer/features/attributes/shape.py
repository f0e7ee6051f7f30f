"""Local binary patterns, weighted by the local contrast."""

from typing import TYPE_CHECKING

import numpy as np

from kdviewer.core.arrays import Floats
from kdviewer.features.attributes.kind import AttributeKind, from_core
from kdviewer.params.declare import Group
from kdviewer.params.kdes import eps_parameter, gamma_parameter

if TYPE_CHECKING:
    from kdviewer.core.kdes.pixels import Pixels


class ShapeParams(Group):
    gamma: float = gamma_parameter(2.0, "Pattern γ", "binary-pattern")
    eps: float = eps_parameter(0.2, "Shape ε")


def _glyphs(pixels: "Pixels", patch: Floats) -> tuple[Floats, None]:
    """Each pixel as its 3×3 pattern, with brighter neighbours lit, and dimmed by its weight."""
    size = len(patch)
    bits = np.insert(np.unpackbits(pixels.readings.astype(np.uint8), axis=2), 4, 0, axis=2)
    glyphs = np.zeros((size, size, 4, 4))
    strength = np.sqrt(pixels.weights / (pixels.weights.max() or 1))
    glyphs[..., :3, :3] = 0.15 + 0.85 * (bits * strength[..., None]).reshape(size, size, 3, 3)
    return glyphs.swapaxes(1, 2).reshape(4 * size, 4 * size)[:-1, :-1], None


KIND = AttributeKind(
    label="Shape",
    params=ShapeParams,
    make=from_core("Shape"),
    method="kdes-s",
    tile=_glyphs,
    value_text="binary pattern",
    weight_text="local contrast",
    basis_text="pattern",
    colors=("#009e73", "#2fd0a0"),
    style="dashdot",
    source="Eq. 8",
)
