"""The pipeline's descriptors as the kernel pages take them, with each step remembered."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kdviewer.cache import cached
from kdviewer.core.arrays import Floats, principal_axes
from kdviewer.core.kdes.attributes import Attribute
from kdviewer.core.kdes.dense import grid_shape
from kdviewer.core.kdes.pixels import Pixels, Region
from kdviewer.errors import InputError
from kdviewer.features.arguments import arguments_of
from kdviewer.features.attributes import KINDS, Kind
from kdviewer.features.descriptors import DescriptorSpec
from kdviewer.pages.inputs import ImageRef, PageInputs
from kdviewer.pages.settings import DEFAULTS
from kdviewer.pages.shared import scripts

MAX_PATCH = 64  # An exact kernel costs the fourth power of the side.
MAX_DIMENSIONS = 6400
_MAX_VALUES = 2**27


def page_descriptor(inputs: PageInputs, kind: Kind | None = None) -> DescriptorSpec:
    """The dimension stops at what the basis holds, so that a grid's slider can go all the way."""
    spec = DescriptorSpec.of(kind or inputs.settings.view.kind, inputs.params)
    if spec.sizes[0] > MAX_PATCH:
        raise InputError(
            f"The pages draw patches of up to {MAX_PATCH} pixels, not {spec.sizes[0]}."
        )
    return replace(spec, n_components=min(spec.n_components, spec.basis.size, MAX_DIMENSIONS))


def patch_descriptor(inputs: PageInputs, kind: Kind | None = None) -> DescriptorSpec:
    """For figures about single patches, which have one size and no stride."""
    spec = page_descriptor(inputs, kind)
    return replace(spec, sizes=spec.sizes[:1], stride=1)


def descriptor_remark(inputs: PageInputs, spec: DescriptorSpec) -> str:
    """Where the descriptor on show is not the one that was asked for."""
    remark = inputs.override_remark({"patch.scales": len(spec.sizes)})
    if spec.n_components == inputs.settings.kpca.n_components:
        return remark
    reason = "This basis holds" if spec.n_components == spec.basis.size else "The pages draw"
    return f"{remark}{reason} only {spec.n_components:,} dimensions. "


def kind_method(inputs: PageInputs) -> str:
    """The method that classifies with the descriptor on show."""
    return KINDS[inputs.settings.view.kind].method


def kind_controls(kind: Kind) -> tuple[str, ...]:
    """The paths of a kind's own parameters, γ first."""
    return tuple(f"{kind}.{name}" for name in DEFAULTS.get(kind).flat())


@cached
def measured(working: ImageRef, attribute: Attribute) -> Pixels:
    return attribute.measure(working.pixels)


def measured_at(
    working: ImageRef, attribute: Attribute, corners: Sequence[tuple[int, int]], size: int
) -> Pixels:
    """A few patches, stacked, without measuring the whole image."""
    read = attribute.reader(working.pixels[None])
    patches = [read(Region(*corner, size, size)) for corner in corners]
    return Pixels(np.vstack([p.readings for p in patches]), np.vstack([p.weights for p in patches]))


@cached
def dense(working: ImageRef, spec: DescriptorSpec, stride: int) -> Floats:
    working.require_patch(max(spec.sizes))
    rows, cols = grid_shape(working.pixels.shape, spec.sizes[0], stride)
    if rows * cols * spec.n_components > _MAX_VALUES:
        raise InputError(
            f"{rows * cols:,} patches of {spec.n_components} dimensions are too many to draw. "
            "Raise the stride or lower the working size."
        )
    return replace(spec, stride=stride).describe(working.pixels)


def false_colors(descriptors: Floats) -> Floats:
    """The three directions in which an image's descriptors vary most, as red, green and blue."""
    flat = descriptors.reshape(-1, descriptors.shape[2])[:, :64]  # Nearly all the variance is here.
    flat = flat - flat.mean(axis=0)
    axes = principal_axes(flat)[1][:, np.arange(3) % flat.shape[1]]
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), range(3)])  # So that colours do not flip
    scores = flat @ axes
    colors = 0.5 + 0.5 * np.tanh(scores / (1.5 * scores.std(axis=0) + 1e-5))
    return colors.reshape(*descriptors.shape[:2], 3)


def descriptor_code(inputs: PageInputs, spec: DescriptorSpec) -> str:
    kind = inputs.settings.view.kind
    arguments = arguments_of(inputs.params, kind, "position", "kpca") | {
        "n_components": spec.n_components,
        "patch_size": spec.sizes if len(spec.sizes) > 1 else spec.sizes[0],
    }
    return scripts.call("kd.KernelDescriptor", kind, **arguments)
