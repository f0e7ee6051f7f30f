"""Names for the array types that the core passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A locked view. numba compiles anew for locked arrays, so kernels are given no others."""
    view = array.view()
    view.flags.writeable = False
    return view
