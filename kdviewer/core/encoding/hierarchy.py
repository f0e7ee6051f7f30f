"""A further layer of kernel descriptors, with descriptors as its pixels ([Survey] Section 1.3)."""

from collections.abc import Iterable
from itertools import product

import numpy as np

from kdviewer.core.arrays import Floats
from kdviewer.core.encoding.emk import JITTER
from kdviewer.core.encoding.gaussian import GaussianBasis, gaussian_kernel
from kdviewer.core.kdes.factors import cube_factor, leading_products, scattered_factor
from kdviewer.core.kdes.kernels import Gaussian
from kdviewer.core.kdes.sets import DescriptorSet

_EPS = 1e-8  # ε_h of [Survey] Eq. 17.
_BLOCK = 1024


def patch_weights(patches: DescriptorSet, weighted: bool) -> Floats:
    """W̃ of [Survey] Eq. 17. Unless `weighted`, all patches count alike."""
    weights = patches.weights if weighted else np.ones_like(patches.weights)
    normalized: Floats = weights / np.sqrt(weights @ weights + _EPS)
    return normalized


def exact_layer_kernel(
    first: DescriptorSet, second: DescriptorSet, gamma: float, gamma_p: float, weighted: bool
) -> float:
    """[Survey] Eq. 17, summed over all pairs of patches."""
    weights, others = patch_weights(first, weighted), patch_weights(second, weighted)
    total = 0.0
    for start in range(0, len(weights), _BLOCK):
        block = slice(start, start + _BLOCK)
        pairs = gaussian_kernel(first.vectors[block], second.vectors, gamma)
        pairs *= gaussian_kernel(first.centres[block], second.centres, gamma_p)
        total += float(weights[block] @ pairs @ others)
    return total


class Layer:
    """The leading components of K_F ⊗ K_C, for k-means `words` and a grid of positions.

    `spectrum` holds every eigenvalue of the product, descending, and `products` says which of
    `word_spectrum` and of `position.values` each is made of. Components past the rank are zero.
    """

    def __init__(
        self,
        words: Floats,
        gamma: float,
        *,
        gamma_p: float,
        grid_p: int,
        n_components: int,
        weighted: bool,
    ) -> None:
        factor = scattered_factor(words, Gaussian(gamma))
        # Dividing by the root of a smaller eigenvalue would magnify single-precision rounding.
        self.word_spectrum = factor.values[factor.values > JITTER]
        self.position = cube_factor(grid_p, gamma_p, 2)
        self.spectrum, self.products = leading_products([self.word_spectrum, self.position.values])
        self.n_components, self.weighted = n_components, weighted
        self._basis = GaussianBasis(words, gamma)
        of_word, of_position = self.products[:n_components].T
        projection = factor.projection.astype(np.float32)
        self._places = [np.flatnonzero(of_position == j) for j in range(of_position.max() + 1)]
        self._projections = [projection[:, of_word[places]] for places in self._places]

    def encode(self, sets: Iterable[DescriptorSet]) -> Floats:
        """One descriptor per set ([Survey] Eq. 20), of shape (sets, n_components)."""
        pooled = np.stack([self._pool(patches) for patches in sets], axis=1)
        descriptors = np.zeros((pooled.shape[1], self.n_components), np.float32)
        for sums, places, projection in zip(pooled, self._places, self._projections, strict=True):
            descriptors[:, places] = sums @ projection
        return descriptors

    def describe(self, patches: DescriptorSet, extent: float) -> DescriptorSet:
        """The next layer's input: descriptors of windows whose sides are `extent` of the image's.

        Neighbouring windows overlap by half.
        """
        windows = []
        corners = np.array(list(product(np.arange(0, 1 - extent / 2, extent / 2), repeat=2)))
        for corner in corners:
            places = (patches.centres - corner) / extent
            inside = ((places >= 0) & (places <= 1)).all(axis=1)
            windows.append(
                DescriptorSet(patches.vectors[inside], places[inside], patches.weights[inside])
            )
        weights = [window.weights.sum() / max(len(window.weights), 1) for window in windows]
        return DescriptorSet(self.encode(windows), corners + extent / 2, np.array(weights, "f4"))

    def _pool(self, patches: DescriptorSet) -> Floats:
        """Σ W̃ φ_C(C) k_F(F, Y), of shape (position components, words)."""
        positions = self.position.features(patches.centres, slice(len(self._places)))
        shares = (positions.T * patch_weights(patches, self.weighted)).astype(np.float32)
        pooled = np.zeros((len(shares), len(self._projections[0])), np.float32)
        for start in range(0, len(patches.vectors), _BLOCK):
            block = slice(start, start + _BLOCK)
            pooled += shares[:, block] @ self._basis.kernels(patches.vectors[block])
        return pooled
