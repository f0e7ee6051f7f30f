"""A kernel made finite: its basis points and the eigenpairs of their kernel matrix.

These matrices have repeated eigenvalues, for which a solver's vectors differ between machines.
Each constructor fixes the vectors, their order and their signs, so descriptors mean the same
everywhere.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce

import numpy as np

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.kdes.kernels import Gaussian, Kernel, directions, squared_distances

RANK_THRESHOLD = 1e-12  # Eigenvalues this far below the largest are rounding error.
_TIE_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False)
class Factor:
    kernel: Kernel
    points: Floats  # (n, d): the basis
    values: Floats  # (rank,), descending
    vectors: Floats  # (n, rank)

    @property
    def projection(self) -> Floats:
        """Gᵀ of [KDES] Eq. 10. Dividing by √λ makes inner products approach the kernel."""
        return self.vectors / np.sqrt(self.values)

    def features(self, samples: Floats, which: Ints | slice = slice(None)) -> Floats:
        """The finite features of each sample, or some of them."""
        return self.kernel(samples, self.points) @ self.projection[:, which]

    def approximate(self, a: Floats, b: Floats) -> Floats:
        """The finite kernel of [KDES] Eq. 10."""
        return self.features(a) @ self.features(b).T


def tie_groups(descending: Floats) -> Ints:
    """A number for each value, shared by neighbours that are equal but for rounding."""
    drops = -np.diff(descending, prepend=descending[:1])
    return np.cumsum(drops > _TIE_TOLERANCE * np.abs(descending))


def descending_order(values: Floats) -> Ints:
    """Indices of the values within the numerical rank, largest first; ties keep their order."""
    order = np.argsort(-values, kind="stable")
    order = order[values[order] > RANK_THRESHOLD * values.max(initial=0)]
    return order[np.lexsort((order, tie_groups(values[order])))]


def leading_products(spectra: Sequence[Floats]) -> tuple[Floats, Ints]:
    """The eigenvalues of a Kronecker product, descending, from those of its factors.

    Also returns, as (rank, n_factors), which eigenvalue of each factor goes into each.
    """
    products = reduce(np.multiply.outer, spectra)
    order = descending_order(products.ravel())
    return products.ravel()[order], np.stack(np.unravel_index(order, products.shape), axis=1)


def _sorted_factor(kernel: Kernel, points: Floats, values: Floats, vectors: Floats) -> Factor:
    order = descending_order(values)
    return Factor(kernel, points, values[order], vectors[:, order])


@lru_cache(64)
def line_factor(size: int, gamma: float) -> Factor:
    """A Gaussian kernel on `size` even steps from 0 to 1."""
    points = (np.linspace(0, 1, size) if size > 1 else np.array([0.5]))[:, None]
    # K = I + scale · coupling. The coupling keeps distinct eigenvalues even when K is nearly I.
    step = 1 / max(size - 1, 1) ** 2
    excess = squared_distances(points, points) - step
    np.fill_diagonal(excess, np.inf)
    shifts, vectors = np.linalg.eigh(np.exp(-gamma * excess))
    values = 1 + np.exp(-gamma * step) * shifts
    signed = vectors * np.where(vectors[0] < 0, -1, 1)
    return _sorted_factor(Gaussian(gamma), points, values[::-1], signed[:, ::-1])


@lru_cache(16)
def cube_factor(size: int, gamma: float, dimensions: int) -> Factor:
    """A Gaussian kernel on a grid over the unit cube: the product of one line for each axis."""
    line = line_factor(size, gamma)
    values, choices = leading_products([line.values] * dimensions)
    cells = np.indices([size] * dimensions).reshape(dimensions, -1)
    vectors = reduce(np.multiply, map(lambda c, k: line.vectors[c][:, k], cells, choices.T))
    return Factor(line.kernel, line.points[cells.T, 0], values, vectors)


@lru_cache(256)
def circle_factor(size: int, kernel: Kernel, start: float = 0.0) -> Factor:
    """A kernel on `size` evenly spread directions, the first at `start` turns.

    The matrix is circulant, so its eigenvectors are sines and cosines.
    """
    turns = np.arange(size) / size
    points = directions(turns + start)
    index = np.arange(size)
    phases = 2 * np.pi * np.outer(turns, (index + 1) // 2)
    waves = np.where((index % 2 == 0) & (index > 0), np.sin(phases), np.cos(phases))
    values = kernel(points[:1], points)[0] @ np.cos(phases)
    return _sorted_factor(kernel, points, values, waves / np.linalg.norm(waves, axis=0))


def scattered_factor(points: Floats, kernel: Kernel) -> Factor:
    """A kernel on any basis points, such as a user's own or k-means centres."""
    points = np.asarray(points, np.float64)
    factor = _sorted_factor(kernel, points, *np.linalg.eigh(kernel(points, points)))
    vectors = factor.vectors
    # An uneven weighting of the points has no symmetry, so it settles both ties and signs.
    uneven = np.sqrt(np.arange(2, len(points) + 2))
    groups = tie_groups(factor.values)
    for group in np.flatnonzero(np.bincount(groups) > 1):
        tied = vectors[:, groups == group]
        vectors[:, groups == group] = tied @ np.linalg.eigh(tied.T * uneven @ tied)[1]
    return Factor(kernel, points, factor.values, vectors * np.where(uneven @ vectors < 0, -1, 1))
