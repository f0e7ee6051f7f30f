"""Fisher vectors: how a set's descriptors and their places differ from a Gaussian mixture.

The inner product of two is a sum match kernel too, whose local kernel compares descriptors to
second order about the words that they share.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kdviewer.core.arrays import Floats
from kdviewer.core.encoding.codebook import kmeans, leading_axes, nearest_words
from kdviewer.core.encoding.omitting import Kept, Pool, kept_sums
from kdviewer.core.kdes.sets import DescriptorSet
from kdviewer.core.threads import parallel_map

_BLOCK = 512
_ROUNDS = 6
_LEAST_LOG_SHARE = -40  # Smaller shares would lead to denormal products, which are slow.


@dataclass(frozen=True, eq=False)
class Mixture:
    """Gaussians with diagonal covariances, over the points `(sample − origin) @ axes`."""

    origin: Floats  # (sample length,)
    axes: Floats  # (sample length, d)
    means: Floats  # (components, d)
    variances: Floats  # (components, d)
    priors: Floats  # (components, 1)

    def encode(self, patches: DescriptorSet) -> Floats:
        """The log-likelihood's gradient in the means and deviations, as (components, 2d)."""
        return self._gradient(*self.moments(self._points(patches)))

    def pool(self, patches: DescriptorSet) -> Pool:
        """`encode` for any choices among one set's patches."""
        summed = kept_sums(*self._shares_and_terms(self._points(patches)))

        def pooled(kept: Kept) -> Floats:
            sums = summed(kept)
            sums /= np.maximum(kept.sum(axis=1, dtype=np.float32), 1)[:, None, None]
            return self._gradient(*self._by_order(sums))

        return pooled

    def moments(self, points: Floats) -> list[Floats]:
        """The means of q, q·x and q·x² over the points, where q is a component's share of x."""

        def add(start: int) -> Floats:
            return np.asarray(np.matmul(*self._shares_and_terms(points[start : start + _BLOCK])))

        total = np.sum(parallel_map(add, range(0, len(points), _BLOCK)), axis=0) / len(points)
        return self._by_order(total)

    def _points(self, patches: DescriptorSet) -> Floats:
        return np.asarray((with_places(patches).vectors - self.origin) @ self.axes)

    def _shares_and_terms(self, points: Floats) -> tuple[Floats, Floats]:
        """Two matrices whose product holds the sums of q, q·x and q·x²."""
        terms = np.hstack([np.ones((len(points), 1), np.float32), points, points * points])
        shares = self._log_density @ terms.T
        shares -= shares.max(axis=0)
        np.exp(np.maximum(shares, _LEAST_LOG_SHARE, out=shares), out=shares)
        terms /= shares.sum(axis=0)[:, None]
        return shares, terms

    def _by_order(self, moments: Floats) -> list[Floats]:
        return np.split(moments, [1, 1 + self.means.shape[1]], axis=-1)

    def _gradient(self, shares: Floats, first: Floats, second: Floats) -> Floats:
        shift = first - shares * self.means
        stretch = (second - (first + shift) * self.means) / self.variances - shares
        gradient = np.concatenate([shift / np.sqrt(self.variances), stretch * 0.5**0.5], axis=-1)
        scaled: Floats = gradient / np.sqrt(self.priors)
        return scaled

    @cached_property
    def _log_density(self) -> Floats:
        """Each component's weighted log-density, as coefficients of 1, x and x²."""
        spread = (self.means**2 / self.variances + np.log(self.variances)).sum(1, keepdims=True)
        constant = np.log(self.priors) - spread / 2
        return np.hstack([constant, self.means / self.variances, -0.5 / self.variances])


def with_places(patches: DescriptorSet) -> DescriptorSet:
    """Each descriptor followed by its row and column, which stand in for a pyramid."""
    return replace(patches, vectors=np.hstack([patches.vectors, patches.centres], dtype="f4"))


def learn_mixture(samples: Floats, n_components: int, dimensions: int) -> Mixture:
    """Expectation maximisation from k-means, on shuffled samples from `with_places`."""
    origin = samples.mean(axis=0, dtype=np.float64).astype(np.float32)
    centred = samples - origin
    leading = leading_axes(centred[:, :-2], dimensions)
    axes = np.zeros((len(origin), leading.shape[1] + 2), np.float32)
    axes[:-2, :-2] = leading / max((centred[:, :-2] @ leading[:, 0]).std(), 1e-6)
    axes[-2:, -2:] = 2 * np.eye(2)  # Places then spread a little less than the leading axis.
    points = centred @ axes
    floor = 0.01 * points.var(axis=0) + 1e-6

    means = kmeans(points, n_components)
    errors = np.mean((points - means[nearest_words(points, means)]) ** 2, axis=0)
    priors = np.full((n_components, 1), 1 / n_components, np.float32)
    mixture = Mixture(origin, axes, means, np.tile(errors + floor, (n_components, 1)), priors)
    for _ in range(_ROUNDS):
        shares, first, second = mixture.moments(points)
        priors = shares + 1e-8
        means = first / priors
        variances = np.maximum(second / priors - means**2, floor)
        mixture = Mixture(origin, axes, means, variances, priors)
    return mixture
