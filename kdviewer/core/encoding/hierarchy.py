"""A further layer of kernel descriptors, with descriptors as its pixels ([Survey] Section 1.3)."""

from collections.abc import Callable, Iterable
from itertools import product

import numpy as np

from kdviewer.core.arrays import Floats
from kdviewer.core.encoding.emk import JITTER
from kdviewer.core.encoding.gaussian import GaussianBasis, gaussian_kernel
from kdviewer.core.encoding.omitting import Kept, Pool, kept_means, kept_sums
from kdviewer.core.kdes.factors import cube_factor, leading_products, scattered_factor
from kdviewer.core.kdes.kernels import Gaussian
from kdviewer.core.kdes.sets import DescriptorSet
from kdviewer.progress import check_stop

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
        check_stop()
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
        return self._project(np.stack([self._pool(patches) for patches in sets], axis=1))

    def describe(self, patches: DescriptorSet, extent: float) -> DescriptorSet:
        """The next layer's input: descriptors of windows whose sides are `extent` of the image's.

        Neighbouring windows overlap by half.
        """
        centres, _, windows = _windows(patches, extent)
        weights = [window.weights.sum() / max(len(window.weights), 1) for window in windows]
        return DescriptorSet(self.encode(windows), centres, np.array(weights, "f4"))

    def pool(self, patches: DescriptorSet) -> Pool:
        """`encode` for any choices among one set's patches."""
        weights = patch_weights(patches, self.weighted)
        summed = kept_sums(self._shares(patches), self._basis.kernels(patches.vectors))

        def pooled(kept: Kept) -> Floats:
            lengths = np.sqrt(kept @ weights**2)[:, None]  # W̃ has unit length over those kept.
            descriptors = self._project(summed(kept).swapaxes(0, 1))
            return np.asarray(descriptors / np.where(lengths > 0, lengths, 1))

        return pooled

    def pool_windows(
        self, patches: DescriptorSet, extent: float
    ) -> Callable[[Kept], list[DescriptorSet]]:
        """`describe` for any choices among one set's patches."""
        centres, members, windows = _windows(patches, extent)
        pools = [self.pool(window) for window in windows]
        mean_weights = kept_means(members.astype(np.float32), patches.weights[:, None])

        def pooled(kept: Kept) -> list[DescriptorSet]:
            vectors = [pool(kept[:, own]) for pool, own in zip(pools, members, strict=True)]
            weights = mean_weights(kept)
            choices = zip(np.stack(vectors, axis=1), weights[..., 0], strict=True)
            return [DescriptorSet(rows, centres, own) for rows, own in choices]

        return pooled

    def _project(self, pooled: Floats) -> Floats:
        """From (position components, sets, words) to (sets, n_components)."""
        descriptors = np.zeros((pooled.shape[1], self.n_components), np.float32)
        for sums, places, projection in zip(pooled, self._places, self._projections, strict=True):
            descriptors[:, places] = sums @ projection
        return descriptors

    def _shares(self, patches: DescriptorSet) -> Floats:
        """W̃ φ_C(C), of shape (position components, patches)."""
        positions = self.position.features(patches.centres, slice(len(self._places)))
        return np.asarray(positions.T * patch_weights(patches, self.weighted), np.float32)

    def _pool(self, patches: DescriptorSet) -> Floats:
        """Σ W̃ φ_C(C) k_F(F, Y), of shape (position components, words)."""
        shares = self._shares(patches)
        pooled = np.zeros((len(shares), len(self._projections[0])), np.float32)
        for start in range(0, len(patches.vectors), _BLOCK):
            check_stop()
            block = slice(start, start + _BLOCK)
            pooled += shares[:, block] @ self._basis.kernels(patches.vectors[block])
        return pooled


def _windows(patches: DescriptorSet, extent: float) -> tuple[Floats, Kept, list[DescriptorSet]]:
    """The windows' centres, which patches each holds, and those with their places within it."""
    corners = np.array(list(product(np.arange(0, 1 - extent / 2, extent / 2), repeat=2)))
    places = (patches.centres - corners[:, None]) / extent
    members = ((places >= 0) & (places <= 1)).all(axis=2)
    windows = [
        DescriptorSet(patches.vectors[inside], own[inside], patches.weights[inside])
        for own, inside in zip(places, members, strict=True)
    ]
    return corners + extent / 2, members, windows
