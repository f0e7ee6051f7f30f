"""Classifiers over several parts of a feature vector, each with its own weight in the kernel."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import starmap
from typing import Self

import numpy as np

from kdviewer.core.arrays import Floats
from kdviewer.core.svm.calibration import Calibration
from kdviewer.core.svm.distances import l1_distances
from kdviewer.core.svm.solver import Rows

_SLAB_VALUES = 2**25  # Features are read 128 MB at a time.
_USUAL_IMAGES = 256


def column_slabs(*matrices: Rows) -> list[slice]:
    """Ranges of columns that are small enough to read from all these matrices at once."""
    width = max(1, _SLAB_VALUES // sum(matrix.shape[0] for matrix in matrices))
    return [slice(start, start + width) for start in range(0, matrices[0].shape[1], width)]


def row_blocks(matrix: Rows) -> Iterator[Floats]:
    height = max(1, _SLAB_VALUES // matrix.shape[1])
    return (matrix[start : start + height] for start in range(0, matrix.shape[0], height))


def compare(kernel: str, first: Floats, second: Floats) -> Floats:
    """What the kernel is made from, for each pair of rows. It adds up over ranges of columns.

    The linear kernel is centred on `first`. Intersection extends to signed features as
    (‖x‖₁ + ‖y‖₁ − ‖x − y‖₁) / 2, which is Σ min(x, y) for histograms.
    """
    if kernel == "linear":
        mean = first.mean(axis=0)
        centred = first - mean
        products: Floats = centred @ (centred if second is first else second - mean).T
        return products
    distances = l1_distances(first, second)
    if kernel == "laplacian":
        return distances
    overlaps: Floats = (np.abs(first).sum(1)[:, None] + np.abs(second).sum(1) - distances) / 2
    return overlaps


def typical_size(kernel: str, comparisons: Floats) -> float:
    """The training images' mean distance for the Laplacian kernel, and otherwise their variance."""
    mean = comparisons.mean(dtype=np.float64)
    return float(mean if kernel == "laplacian" else comparisons.diagonal().mean() - mean)


def part_scale(share: float, size: float) -> float:
    """The factor that brings a part's typical size to its `share`. A constant part is dropped."""
    return float(share / size) if size > 1e-9 else 0.0


def kernel_from(kernel: str, joined: Floats, gamma: float) -> Floats:
    """The kernel, from the scaled sum of the parts' comparisons."""
    return np.exp(-gamma * joined) if kernel == "laplacian" else joined


def mean_and_variance(features: Rows) -> tuple[Floats, float]:
    """The mean row, and the mean squared distance from it."""
    origin = features[:1][0].copy()  # Sums about a row lose no precision to a large mean.
    total, energy = np.zeros(features.shape[1]), 0.0
    for block in row_blocks(features):
        shifted = block - origin
        total += shifted.sum(axis=0)
        energy += float(np.vecdot(shifted, shifted).sum())
    mean = total / features.shape[0]
    return (origin + mean).astype(np.float32), energy / features.shape[0] - float(mean @ mean)


@dataclass(frozen=True, eq=False)
class LinearClassifier:
    weights: Sequence[Floats]  # For each part, (classes, features).
    bias: Floats  # (classes,)
    usual: Floats | None = None  # (parts, classes): the terms of the average training image

    def scores(self, parts: Sequence[Rows]) -> Floats:
        """(images, classes): the highest score names the class."""
        scores = self.bias
        for index, part in enumerate(parts):
            scores = scores + self.terms(index, part)
        return scores

    def terms(self, index: int, part: Rows) -> Floats:
        """What one part brings, a row for each image. `scores_from` takes the sum over parts."""
        return np.concatenate([block @ self.weights[index].T for block in row_blocks(part)])

    def scores_from(self, terms: Floats) -> Floats:
        return terms + self.bias

    def usual_terms(self, index: int) -> Floats:
        """One part's terms for the average training image; if that is unknown, for no features."""
        return np.zeros_like(self.bias) if self.usual is None else np.asarray(self.usual[index])

    def calibrated(self, by: Calibration) -> Self:
        weights = [by.slopes[:, None] * part for part in self.weights]
        usual = None if self.usual is None else by.slopes * self.usual
        return replace(self, weights=weights, bias=by.slopes * self.bias + by.offsets, usual=usual)


@dataclass(frozen=True, eq=False)
class KernelClassifier:
    kernel: str
    gamma: float
    supports: Sequence[Rows]  # For each part, the training images' features.
    scales: Floats  # (parts,)
    coefficients: Floats  # (classes, training images)
    bias: Floats | float = 0.0  # (classes,)

    def scores(self, parts: Sequence[Rows]) -> Floats:
        """(images, classes): the highest score names the class."""
        return self.scores_from(reduce(np.add, starmap(self.terms, enumerate(parts))))

    def terms(self, index: int, part: Rows) -> Floats:
        """One part's scaled comparisons, (images, training images). They add up over parts."""
        support = self.supports[index]
        terms = np.zeros((support.shape[0], part.shape[0]), np.float32)
        for slab in column_slabs(support, part):
            terms += self.scales[index] * compare(self.kernel, support[:, slab], part[:, slab])
        return terms.T

    def scores_from(self, terms: Floats) -> Floats:
        return (kernel_from(self.kernel, terms, self.gamma) + 1) @ self.coefficients.T + self.bias

    def usual_terms(self, index: int) -> Floats:
        """One part's mean terms over training images, which are taken at even steps."""
        support = self.supports[index]
        sample = support[:: -(-support.shape[0] // _USUAL_IMAGES)]
        return np.asarray(self.terms(index, sample).mean(axis=0))

    def calibrated(self, by: Calibration) -> Self:
        coefficients = by.slopes[:, None] * self.coefficients
        return replace(self, coefficients=coefficients, bias=by.slopes * self.bias + by.offsets)

    def as_linear(self) -> LinearClassifier:
        """The same scores from one weight vector per class, if the kernel is linear."""
        totals = self.coefficients.sum(axis=1)
        centring = self.coefficients - self.coefficients.mean(axis=1, keepdims=True)
        all_weights, usual = [], np.zeros((len(self.supports), len(totals)), np.float32)
        for support, scale, own in zip(self.supports, self.scales, usual, strict=True):
            weights = np.empty((len(totals), support.shape[1]), np.float32)
            for slab in column_slabs(support):
                columns = support[:, slab]
                weights[:, slab] = scale * centring @ columns
                own += weights[:, slab] @ columns.mean(axis=0)
            all_weights.append(weights)
        return LinearClassifier(all_weights, totals + self.bias - usual.sum(axis=0), usual)
