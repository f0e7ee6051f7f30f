"""Gradient directions, weighted by their magnitude."""

from typing import TYPE_CHECKING

import numpy as np

from kdviewer.core.arrays import Floats
from kdviewer.core.image import to_grey
from kdviewer.features.attributes.kind import AttributeKind, from_core
from kdviewer.params.declare import Group, parameter
from kdviewer.params.kdes import eps_parameter, gamma_parameter

if TYPE_CHECKING:
    from kdviewer.core.kdes.pixels import Pixels

_MOST_ARROWS = 8  # Along a side


class GradientParams(Group):
    gamma: float = gamma_parameter(5.0, "Orientation γₒ", "orientation")
    grid: int = parameter(25, "Orientation grid", "Basis angles around the circle.", 2, 64)
    eps: float = eps_parameter(0.8, "Gradient ε")


def _arrows(pixels: "Pixels", patch: Floats) -> tuple[Floats, Floats]:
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
    return 0.6 * to_grey(patch), np.stack([tips.imag, tips.real, ends.imag, ends.real], axis=1)


KIND = AttributeKind(
    label="Gradient",
    params=GradientParams,
    make=from_core("Gradient"),
    method="kdes-g",
    tile=_arrows,
    value_text="gradient direction",
    weight_text="gradient magnitude",
    basis_text="angle",
    colors=("#d55e00", "#ff8f40"),
    style="solid",
    source="Eq. 5",
)
