"""How alike a patch stays to itself when it is turned, moved, dimmed or made noisy."""

import numpy as np
from scipy.ndimage import map_coordinates

from kdviewer.cache import cached
from kdviewer.core.arrays import Floats
from kdviewer.core.kdes.dense import FilterBank, describe_patches
from kdviewer.figures.elements import Axis
from kdviewer.pages.inputs import ImageRef

_MARGIN = 2  # As far as a pixel's attribute looks
_STEPS = 25


def amounts(change: str, size: int) -> tuple[Axis, Floats, float]:
    """The axis of a change, the amounts tried, and the amount that changes nothing."""
    label, low, high, neutral = {
        "rotation": ("Rotation, degrees", -90, 90, 0),
        "shift": ("Shift to the right, pixels", -size / 2, size / 2, 0),
        "brightness": ("Brightness factor", 0.1, 1.9, 1),
        "noise": ("Standard deviation of the noise", 0, 0.24, 0),
    }[change]
    return Axis(label, (low, high)), np.linspace(low, high, _STEPS), neutral


@cached
def altered_patches(working: ImageRef, corner: tuple[int, int], size: int, change: str) -> Floats:
    """The patch with a margin at each amount, then unchanged, stacked as one tall image."""
    _, tried, neutral = amounts(change, size)
    amount = np.append(tried, neutral)[:, None, None]
    side = size + 2 * _MARGIN
    rows, cols = np.indices((side, side)) - (side - 1) / 2
    angle = np.radians(amount) * (change == "rotation")
    centre = np.array(corner) + (size - 1) / 2
    places = [
        centre[0] + rows * np.cos(angle) - cols * np.sin(angle),
        centre[1] + rows * np.sin(angle) + cols * np.cos(angle) - amount * (change == "shift"),
    ]
    planes = np.moveaxis(np.atleast_3d(working.pixels), 2, 0)
    stack = np.stack([map_coordinates(p, places, order=1, mode="nearest") for p in planes], -1)
    if change == "brightness":
        stack = stack * amount[..., None]
    if change == "noise":
        stack = stack + amount[..., None] * np.random.default_rng(0).normal(size=(side, side, 1))
    return np.clip(stack, 0, 1).astype(np.float32).reshape(-1, side, len(planes))


def similarity_to_original(stack: Floats, bank: FilterBank) -> Floats:
    tops = np.arange(_MARGIN, len(stack), stack.shape[1])
    corners = np.stack([tops, np.full_like(tops, _MARGIN)], axis=1)
    patches = bank.attribute.measure(stack).patches(corners, bank.patch_size)
    descriptors = describe_patches(patches, bank)
    return cosines(descriptors[:-1], descriptors[-1])


def cosines(vectors: Floats, other: Floats) -> Floats:
    """The cosine of each vector with `other`; 0 where either is empty, as on a flat patch."""
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors) * (other @ other))
    return vectors @ other / np.maximum(lengths, 1e-20)
