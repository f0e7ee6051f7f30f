"""Remembered steps from an image to its descriptors, shared by the kernel pages."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kdviewer.cache import cached
from kdviewer.core.kdes.dense import DescriptorGrid, FilterBank, describe_grid, grid_shape
from kdviewer.core.kdes.kpca import JointBasis, Kpca, solve_kpca
from kdviewer.core.kdes.pixels import Pixels, Region
from kdviewer.errors import InputError
from kdviewer.features.attributes import KINDS, Kind
from kdviewer.features.descriptors import joint_basis
from kdviewer.pages.inputs import ImageRef
from kdviewer.pages.settings import DEFAULTS, AppSettings

MAX_PATCH = 64  # An exact kernel costs the fourth power of the side.
MAX_DIMENSIONS = 6400
_MAX_VALUES = 2**27
# No parameter affects what is measured at a pixel.
_ANY_ATTRIBUTE = {kind: joint_basis(kind, DEFAULTS).attribute for kind in KINDS}


@dataclass(frozen=True)
class DescriptorSpec:
    """A descriptor's settings as a hashable value."""

    basis: JointBasis
    n_components: int
    centred: bool
    size: int

    @property
    def kpca(self) -> Kpca:
        return solve_kpca(self.basis, self.n_components, self.centred)

    @property
    def bank(self) -> FilterBank:
        return self.kpca.filters(self.size)


def describer(settings: AppSettings, kind: Kind) -> DescriptorSpec:
    """The dimension stops at what the basis holds, so that a grid's slider can go all the way."""
    basis, size = joint_basis(kind, settings), settings.or_usual("patch.size")
    if size > MAX_PATCH:
        raise InputError(f"The pages draw patches of up to {MAX_PATCH} pixels, not {size}.")
    n_components = min(settings.kpca.n_components, basis.size, MAX_DIMENSIONS)
    return DescriptorSpec(basis, n_components, settings.kpca.centred, size)


def dimension_remark(settings: AppSettings, spec: DescriptorSpec) -> str:
    if spec.n_components == settings.kpca.n_components:
        return ""
    reason = "This basis holds" if spec.n_components == spec.basis.size else "The pages draw"
    return f"{reason} only {spec.n_components:,} dimensions."


def kind_controls(kind: Kind) -> tuple[str, ...]:
    """The paths of a kind's own parameters, γ first."""
    return tuple(f"{kind}.{name}" for name in DEFAULTS.get(kind).flat())


@cached
def measured(working: ImageRef, kind: Kind) -> Pixels:
    return _ANY_ATTRIBUTE[kind].measure(working.pixels)


def measured_at(
    working: ImageRef, kind: Kind, corners: Sequence[tuple[int, int]], size: int
) -> Pixels:
    """A few patches, stacked, without measuring the whole image."""
    read = _ANY_ATTRIBUTE[kind].reader(working.pixels)
    patches = [read(Region(*corner, size, size)) for corner in corners]
    return Pixels(np.vstack([p.readings for p in patches]), np.vstack([p.weights for p in patches]))


@cached
def dense(working: ImageRef, spec: DescriptorSpec, stride: int) -> DescriptorGrid:
    working.require_patch(spec.size)
    rows, cols = grid_shape(working.pixels.shape, spec.size, stride)
    if rows * cols * spec.n_components > _MAX_VALUES:
        raise InputError(
            f"{rows * cols:,} patches of {spec.n_components} dimensions are too many to draw. "
            "Raise the stride or lower the working size."
        )
    return describe_grid(working.pixels, spec.bank, stride)
