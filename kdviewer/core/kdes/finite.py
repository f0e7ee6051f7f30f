"""The paper's four kernels on their grids, and how far a grid can be wrong."""

from dataclasses import replace
from typing import Literal

import numpy as np

from kdviewer.core.kdes.factors import (
    RANK_THRESHOLD,
    Factor,
    circle_factor,
    cube_factor,
    line_factor,
)
from kdviewer.core.kdes.kernels import Gaussian
from kdviewer.errors import InputError

KernelName = Literal["orientation", "position", "color", "pattern"]

_LARGEST = {"orientation": 1024, "position": 32, "color": 16, "pattern": 256}
_AXES = {"position": 2, "color": 3}


def finite_kernel(name: KernelName, gamma: float, size: int) -> Factor:
    """A kernel with `size` angles, `size` steps per axis, or `size` of the patterns' components."""
    _check(name, gamma, size)
    if name == "orientation":
        return circle_factor(size, Gaussian(gamma))
    if name == "pattern":
        whole = cube_factor(2, gamma, 8)
        return replace(whole, values=whole.values[:size], vectors=whole.vectors[:, :size])
    return cube_factor(size, gamma, _AXES[name])


def worst_error(name: KernelName, gamma: float, size: int) -> float:
    """The largest |k(a, b) − k̃(a, b)| over all pairs.

    What a projection leaves out is itself a kernel, so it is largest at some a = b.
    """
    _check(name, gamma, size)
    if name == "orientation":
        # Halfway between two nodes. On the circle the eigenvectors are waves, so an FFT projects.
        kernel = np.exp(2 * gamma * (np.cos(np.pi * np.arange(2 * size) / size) - 1))
        values, halfway = np.abs(np.fft.fft(kernel.reshape(size, 2), axis=0)).T
        within_rank = values > RANK_THRESHOLD * values[0]
        kept = np.sum(halfway[within_rank] ** 2 / values[within_rank]) / size
    elif name == "pattern":
        kept = finite_kernel(name, gamma, size).values.sum() / 256  # All patterns fare alike.
    else:
        features = line_factor(size, gamma).features(np.linspace(0, 1, 201)[:, None])
        kept = np.sum(features**2, axis=1).min() ** _AXES[name]
    return max(1 - float(kept), 0.0)


def _check(name: str, gamma: float, size: int) -> None:
    if name not in _LARGEST:
        raise InputError(f"The kernel must be one of {', '.join(_LARGEST)}, not {name!r}.")
    if not (gamma > 0 and size in range(1, _LARGEST[name] + 1)):
        raise InputError(
            f"γ must be positive and the size from 1 to {_LARGEST[name]}, not {gamma} and {size}."
        )
