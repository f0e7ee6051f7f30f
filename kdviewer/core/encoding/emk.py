"""Set features whose inner products approach the sum match kernel ([Survey] Section 1.1)."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

import numpy as np
from scipy import linalg

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.compiling import compiled
from kdviewer.core.encoding.codebook import nearest_words
from kdviewer.core.encoding.gaussian import GaussianBasis, gaussian_kernel
from kdviewer.core.encoding.omitting import Pool, kept_means
from kdviewer.core.encoding.pyramid import Pyramid
from kdviewer.core.kdes.sets import DescriptorSet
from kdviewer.core.simd import LANES, aligned_rows, exp2, if_greater, load, log2, splat, store
from kdviewer.core.threads import parallel_map
from kdviewer.progress import check_stop

JITTER = 1e-6  # Added to K_ZZ's diagonal, since words may nearly coincide.
_BLOCK = 1024
_BAND = 256


def sum_match_kernel(first: Floats, second: Floats, gamma: float) -> float:
    """The mean of exp(−γ‖x − y‖²) over all pairs from two sets of rows ([Survey] Eq. 2)."""
    total = sum(
        gaussian_kernel(first[start : start + _BLOCK], second, gamma).sum()
        for start in range(0, len(first), _BLOCK)
    )
    return float(total / (len(first) * len(second)))


def power_normalize(features: Floats, power: float) -> Floats:
    """sign(x)·|x|^power, then each row at unit length. Zero rows stay zero."""
    if power != 1:
        flat = aligned_rows(1, features.size)[0]
        flat[: features.size] = features.ravel()
        _raise_magnitudes(flat, power)
        features = flat[: features.size].reshape(features.shape)
    lengths = np.sqrt(np.vecdot(features, features))[..., None]
    normalized: Floats = features / np.where(lengths > 0, lengths, 1)
    return normalized


@compiled()
def _raise_magnitudes(values: Floats, power: float) -> None:
    """In one pass, since numpy's log and exp take three times as long."""
    zero = splat(0)
    for at in range(0, len(values), LANES):
        value = load(values, at)
        raised = exp2(splat(power) * log2(abs(value)))
        signed = if_greater(zero, value, zero - raised, value)
        store(values, at, if_greater(value, zero, raised, signed))


class SetEncoder(ABC):
    """A feature map φ of one descriptor, averaged over each cell of a pyramid."""

    def encode(self, sets: Iterable[DescriptorSet], pyramid: Pyramid) -> Floats:
        """Mean φ, of shape (sets, cells, features), before any power or normalising."""
        means = []
        for patches in sets:
            check_stop()
            tiles = pyramid.tiles(patches.centres)
            means.append(pyramid.means(self._sums(patches.vectors, tiles, pyramid.n_tiles), tiles))
        return self._finish(np.stack(means))

    def pool(self, patches: DescriptorSet, pyramid: Pyramid) -> Pool:
        """`encode` for any choices among one set's patches."""
        features = self._finish(self._each(patches.vectors))
        return kept_means(pyramid.shares(patches.centres), features)

    @abstractmethod
    def _each(self, vectors: Floats) -> Floats:
        """The terms of `_sums`, one row for each vector."""

    @abstractmethod
    def _sums(self, vectors: Floats, tiles: Ints, n_tiles: int) -> Floats:
        """Σ φ(x) in each tile, but for a linear map that `_finish` may apply."""

    def _finish(self, means: Floats) -> Floats:
        return means


class BagOfWords(SetEncoder):
    """φ(x) marks the nearest word ([Survey] Eq. 1)."""

    def __init__(self, words: Floats) -> None:
        self._words = words

    def _each(self, vectors: Floats) -> Floats:
        nearest = nearest_words(vectors, self._words)
        return np.asarray(nearest[:, None] == np.arange(len(self._words)), np.float32)

    def _sums(self, vectors: Floats, tiles: Ints, n_tiles: int) -> Floats:
        n_words = len(self._words)
        bins = tiles * n_words + nearest_words(vectors, self._words)
        return np.bincount(bins, minlength=n_tiles * n_words).reshape(n_tiles, -1).astype("f4")


class ProjectedKernel(SetEncoder):
    """φ(x) = G k_Z(x), with GᵀG = K_ZZ⁻¹: the kernel within the words' span ([Survey] Eq. 6).

    G is triangular. Any root gives the same inner products, but this one keeps each feature tied
    to one word, which the signed power relies on.
    """

    def __init__(self, words: Floats, gamma: float) -> None:
        self._basis = GaussianBasis(words, gamma)
        gram = gaussian_kernel(words, words, gamma) + JITTER * np.eye(len(words))
        check_stop()
        factor = np.linalg.cholesky(gram)
        check_stop()
        root, _ = linalg.lapack.dtrtri(factor, lower=True)
        root[np.abs(root) < 1e-12] = 0  # Their products would be denormal, and slow.
        self._root = root.astype(np.float32)

    def _each(self, vectors: Floats) -> Floats:
        return self._basis.kernels(vectors)

    def _sums(self, vectors: Floats, tiles: Ints, n_tiles: int) -> Floats:
        return self._basis.sums(vectors, tiles, n_tiles)

    def _finish(self, means: Floats) -> Floats:
        rows = means.reshape(-1, len(self._root))
        whitened = np.empty_like(rows)

        def fill_band(start: int) -> None:  # Bands skip the triangle of zeros.
            end = start + _BAND
            np.matmul(rows[:, :end], self._root[start:end, :end].T, out=whitened[:, start:end])

        parallel_map(fill_band, range(0, len(self._root), _BAND)[::-1])  # The longest first
        return whitened.reshape(means.shape)


class RandomFourier(SetEncoder):
    """φ(x) = √(2/D) cos(ωᵀx + b), with ω ~ N(0, 2γI): the kernel in expectation."""

    def __init__(self, dimensions: int, count: int, gamma: float, seed: int) -> None:
        # Unlike Generator, RandomState promises the same draws for ever, as saved models need.
        random = np.random.RandomState(seed)
        self._frequencies = random.normal(0, np.sqrt(2 * gamma), (dimensions, count)).astype("f4")
        self._phases = random.uniform(0, 2 * np.pi, count).astype(np.float32)

    def _each(self, vectors: Floats) -> Floats:
        return np.asarray(np.cos(vectors @ self._frequencies + self._phases))

    def _sums(self, vectors: Floats, tiles: Ints, n_tiles: int) -> Floats:
        sums = np.zeros((n_tiles, len(self._phases)), np.float32)
        for start in range(0, len(vectors), _BLOCK):
            check_stop()
            block = slice(start, start + _BLOCK)
            waves = self._each(vectors[block])
            sums += (np.arange(n_tiles)[:, None] == tiles[block]).astype(np.float32) @ waves
        return sums

    def _finish(self, means: Floats) -> Floats:
        return np.asarray(means * (2 / len(self._phases)) ** 0.5)
