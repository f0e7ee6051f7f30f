"""The paper's four kernels on their grids, and how far a grid can be wrong."""

from dataclasses import replace
from typing import Literal

import numpy as np

from kdviewer.core.arrays import Floats
from kdviewer.core.kdes.factors import Factor, circle_factor, cube_factor, line_factor
from kdviewer.core.kdes.kernels import Gaussian, directions
from kdviewer.errors import InputError

KernelName = Literal["orientation", "position", "color", "pattern"]

_AXES = {"position": 2, "color": 3}


def finite_kernel(name: KernelName, gamma: float, size: int) -> Factor:
    """A kernel with `size` angles, `size` steps an axis, or `size` of the patterns' components."""
    if not (gamma > 0 and size >= 1):
        raise InputError(f"γ and the size must be positive, not {gamma} and {size}.")
    if name == "orientation":
        return circle_factor(size, Gaussian(gamma))
    if name == "pattern":
        whole = cube_factor(2, gamma, 8)
        return replace(whole, values=whole.values[:size], vectors=whole.vectors[:, :size])
    if name not in _AXES:
        raise InputError(f"The kernel must be orientation, position, color or pattern: {name!r}.")
    return cube_factor(size, gamma, _AXES[name])


def worst_error(name: KernelName, gamma: float, size: int) -> float:
    """The largest |k(a, b) − k̃(a, b)| over all pairs.

    What a projection leaves out is itself a kernel, so it is largest at some a = b.
    """
    samples: Floats
    if name in _AXES:
        factor, samples = line_factor(size, gamma), np.linspace(0, 1, 201)[:, None]
    else:
        factor = finite_kernel(name, gamma, size)
        # Angles are worst halfway between two nodes. All patterns fare alike.
        samples = factor.points[:1] if name == "pattern" else directions(np.array([0.5 / size]))
    kept = np.sum(factor.features(samples) ** 2, axis=1).min()
    return max(1 - float(kept) ** _AXES.get(name, 1), 0.0)
