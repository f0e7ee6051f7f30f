"""The array types that the core passes around, and what all of it needs to know of them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Arrays = Mapping[str, NDArray[Any]]

# Their shares of grey; green has the rest.
LUMA_RED, LUMA_BLUE = np.float32(0.299), np.float32(0.114)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A locked view. numba compiles anew for locked arrays, so kernels are given no others."""
    view = array.view()
    view.flags.writeable = False
    return view


def principal_axes(rows: Floats) -> tuple[Floats, Floats]:
    """The rows' energies and axes about the origin, largest first. Axes are columns."""
    energies, axes = np.linalg.eigh((rows.T @ rows).astype(np.float64))
    return energies[::-1], axes[:, ::-1]


def in_turns(labels: Ints) -> Ints:
    """An order in which the labels take turns: the first of each, then the second, and so on."""
    line = np.argsort(labels, kind="stable")
    turns = np.arange(len(line)) - np.searchsorted(labels[line], labels[line])
    return line[np.argsort(turns, kind="stable")]
