"""The overcomplete cosine dictionary, a fixed baseline and a start for K-SVD."""

from math import isqrt

import numpy as np

from kdviewer.core.arrays import Floats
from kdviewer.core.sparse.omp import unit_rows

_OPPONENT_COLORS = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]])


def dct_atoms(n_atoms: int, size: int, channels: int = 1) -> Floats:
    """Unit, mean-free atoms for patches of `size` ≥ 2, low frequencies first.

    For RGB each wave comes in grey and in two pairs of opposite colours.
    """
    colors = _OPPONENT_COLORS if channels == 3 else np.ones((1, 1))
    # The constant grey atom is left out, as patches lose their mean.
    n_frequencies = max(size, isqrt(n_atoms // channels) + 1)
    frequencies = np.arange(n_frequencies) / n_frequencies
    waves = np.cos(np.pi * np.outer(frequencies, np.arange(size) + 0.5))
    waves[1:] -= waves[1:].mean(axis=1, keepdims=True)
    down, across, color = np.indices((n_frequencies, n_frequencies, channels)).reshape(3, -1)
    order = np.argsort(down + across, kind="stable")[1 : n_atoms + 1]
    atoms = np.einsum(
        "ni,nj,nc->nijc", waves[down[order]], waves[across[order]], colors[color[order]]
    )
    return unit_rows(atoms.reshape(n_atoms, -1))
