"""Kernels between attribute values. Each maps (n, d) and (m, d) to an (n, m) matrix."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kdviewer.core.arrays import Floats

Kernel = Callable[[Floats, Floats], Floats]


def squared_distances(a: Floats, b: Floats) -> Floats:
    lengths = np.einsum("ij,ij->i", a, a)[:, None] + np.einsum("ij,ij->i", b, b)
    distances: Floats = np.maximum(lengths - 2 * (a @ b.T), 0)
    return distances


@dataclass(frozen=True)
class Gaussian:
    """exp(−γ‖a − b‖²)."""

    gamma: float

    def __call__(self, a: Floats, b: Floats) -> Floats:
        return np.exp(-self.gamma * squared_distances(a, b))


def directions(turns: Floats) -> Floats:
    """[sin θ, cos θ] for angles given in whole turns ([KDES] Eq. 6)."""
    angles = 2 * np.pi * np.asarray(turns, np.float64)
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1)


@dataclass(frozen=True)
class Binning:
    """The inner product of two directions' histogram votes ([KDES] Eq. 3)."""

    bins: int
    soft: bool

    @property
    def centres(self) -> Floats:
        """Where the bins lie, in turns. A hard bin starts where a soft one peaks."""
        return (np.arange(self.bins) + (0 if self.soft else 0.5)) / self.bins

    def votes(self, vectors: Floats) -> Floats:
        """δ(z) of [KDES] Eq. 1 or Eq. 4, as (n, bins)."""
        if self.soft:
            return np.maximum(vectors @ directions(self.centres).T, 0) ** 9
        turns = np.arctan2(vectors[:, 0], vectors[:, 1]) / (2 * np.pi)
        # The nudge keeps an angle that lies on a bin's edge from rounding into the bin below.
        chosen = np.floor(turns * self.bins + 1e-9).astype(int) % self.bins
        return np.eye(self.bins)[chosen]

    def __call__(self, a: Floats, b: Floats) -> Floats:
        return self.votes(a) @ self.votes(b).T
