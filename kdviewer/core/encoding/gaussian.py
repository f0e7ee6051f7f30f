"""The Gaussian kernel between many descriptors and a fixed set of words."""

import numpy as np

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.compiling import compiled
from kdviewer.core.kdes.kernels import Gaussian
from kdviewer.core.simd import LANES, exp2, load, padded, splat, store
from kdviewer.progress import check_stop

_LOG2_E = float(np.log2(np.e))
_BLOCK = 512  # Rows whose kernel values are still in the processor's cache when they are used.


class GaussianBasis:
    """k(x, z) = exp(−γ‖x − z‖²) for fixed words z, as one matrix product and one pass over it.

    Words that span few dimensions are met inside their span, which shortens the product.
    """

    def __init__(self, words: Floats, gamma: float) -> None:
        self._n_words = len(words)
        self._origin = words.mean(axis=0, dtype=np.float64).astype(np.float32)
        self._rate = np.float32(gamma * _LOG2_E)
        centred = np.zeros((padded(len(words)), words.shape[1]), np.float32)
        centred[: len(words)] = words - self._origin
        self._word_terms = -self._rate * np.vecdot(centred, centred)
        self._factors = _cheapest_factors(2 * self._rate * centred.T)

    def kernels(self, vectors: Floats) -> Floats:
        """k(x, z), of shape (vectors, words)."""
        products, terms = self._exponents(vectors)
        _exponentiate(products, terms, self._word_terms)
        return products[:, : self._n_words]

    def sums(self, vectors: Floats, groups: Ints, n_groups: int) -> Floats:
        """Σ k(x, z) over the vectors of each group, of shape (groups, words)."""
        sums = np.zeros((n_groups, len(self._word_terms)), np.float32)
        for start in range(0, len(vectors), _BLOCK):
            check_stop()
            block = slice(start, start + _BLOCK)
            _accumulate(*self._exponents(vectors[block]), self._word_terms, groups[block], sums)
        return sums[:, : self._n_words]

    def _exponents(self, vectors: Floats) -> tuple[Floats, Floats]:
        products = np.subtract(vectors, self._origin, dtype=np.float32)
        terms = -self._rate * np.vecdot(products, products)
        for factor in self._factors:
            products = products @ factor
        return products, terms


def _cheapest_factors(matrix: Floats) -> list[Floats]:
    """Matrices whose product is `matrix`, to rounding: two thin ones, where that is less work."""
    precise = matrix.astype(np.float64)
    energies, axes = np.linalg.eigh(precise @ precise.T)
    axes = axes[:, energies >= 1e-11 * energies[-1]]
    if axes.shape[1] * sum(matrix.shape) >= matrix.size:
        return [np.ascontiguousarray(matrix)]
    return [axes.astype(np.float32), (axes.T @ precise).astype(np.float32)]


def gaussian_kernel(first: Floats, second: Floats, gamma: float) -> Floats:
    """exp(−γ‖x − y‖²) for every pair of rows, in double precision."""
    return Gaussian(gamma)(first.astype(np.float64), second.astype(np.float64))


@compiled()
def _exponentiate(products: Floats, row_terms: Floats, word_terms: Floats) -> None:
    width = len(word_terms)
    for row in range(len(products)):
        term = splat(row_terms[row])
        for word in range(0, width, LANES):
            at = row * width + word
            store(products, at, exp2(load(products, at) + load(word_terms, word) + term))


@compiled()
def _accumulate(
    products: Floats, row_terms: Floats, word_terms: Floats, groups: Ints, sums: Floats
) -> None:
    width = len(word_terms)
    for row in range(len(products)):
        term, total = splat(row_terms[row]), sums[groups[row]]
        for word in range(0, width, LANES):
            kernel = exp2(load(products, row * width + word) + load(word_terms, word) + term)
            store(total, word, load(total, word) + kernel)
