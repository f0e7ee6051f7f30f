"""Short sketches of features, which keep the distances between images (Charikar's count sketch)."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.svm.classifiers import part_scale
from kdviewer.core.svm.solver import Rows
from kdviewer.progress import Progress, Steps

STAGE = "Remembering the training images"
_LEAST_WIDTH, _MOST_WIDTH = 16, 1024
_LEAST_FOLD = 4  # Features in each value of a sketch, so that not even pixels can be read back
_BLOCK_VALUES = 2**22
_RIDGE = 1.0  # Beside the sketches' variance, which is 1
_OFFSET = 100.0  # Added to all products, it frees the span from passing through the mean.


@dataclass(frozen=True, eq=False)
class Sketches:
    """Those of some training images, and how to make more."""

    scales: Floats  # (parts,)
    mean: Floats  # (width,)
    steps: Floats  # (images,): what 1 stands for in each row of `codes`
    codes: NDArray[np.int8]  # (images, width)

    @classmethod
    def learning_steps(
        cls, parts: Sequence[Rows], weights: Sequence[float], chosen: Ints
    ) -> Steps[Self]:
        """Sketch the chosen rows. Each part counts for its weight, as in the classifier."""
        n_features = sum(part.shape[1] for part in parts)
        width = int(np.clip(n_features // _LEAST_FOLD, _LEAST_WIDTH, _MOST_WIDTH))
        rows, scales = np.zeros((len(chosen), width), np.float32), []
        for index, (part, weight) in enumerate(zip(parts, weights, strict=True)):
            blocks = []
            for block in np.array_split(chosen, 1 + len(chosen) * part.shape[1] // _BLOCK_VALUES):
                yield Progress(STAGE, index, len(parts))
                blocks.append(_folded(part[block], index, width))
            own = np.concatenate(blocks)
            variance = float(own.var(axis=0, dtype=np.float64).sum())
            scales.append(part_scale(weight / sum(weights), variance) ** 0.5)
            rows += scales[-1] * own
        mean = rows.mean(axis=0)
        steps = np.maximum(np.abs(rows - mean).max(axis=1) / 127, np.float32(1e-12))
        codes = np.rint((rows - mean) / steps[:, None]).astype(np.int8)
        return cls(np.array(scales, np.float32), mean, steps, codes)

    def of(self, parts: Sequence[Floats]) -> Floats:
        """The sketches of other images, from their features."""
        rows = -self.mean
        for index, (part, scale) in enumerate(zip(parts, self.scales, strict=True)):
            rows = rows + scale * _folded(part, index, len(self.mean))
        return rows

    def nearest(self, sketches: Floats, count: int) -> Ints:
        """For each sketch, the places of the nearest training images."""
        distances = np.vecdot(self._rows, self._rows) - 2 * sketches @ self._rows.T
        return np.argsort(distances, axis=1)[:, :count]

    def strangeness(self, sketches: Floats) -> Floats:
        """The squared distance from the training images' span, softened as in ridge regression."""
        products = sketches @ self._rows.T + _OFFSET
        explained = np.vecdot(products @ self._inverse, products)
        return np.asarray(np.vecdot(sketches, sketches) + _OFFSET + _RIDGE - explained)

    def left_out_strangeness(self, groups: Ints) -> Floats:
        """That of each training image, had its group not been among them."""
        values = np.empty(len(groups))
        for group in np.unique(groups):
            own = np.flatnonzero(groups == group)
            values[own] = np.linalg.inv(self._inverse[np.ix_(own, own)]).diagonal()
        return values

    @cached_property
    def _rows(self) -> Floats:
        return self.codes.astype(np.float64) * self.steps[:, None]

    @cached_property
    def _inverse(self) -> Floats:
        gram = self._rows @ self._rows.T + _OFFSET
        return np.linalg.inv(gram + _RIDGE * np.eye(len(gram)))

    def __getstate__(self) -> dict[str, NDArray[np.generic]]:
        """Without what is cached."""
        return {name: array for name, array in vars(self).items() if not name.startswith("_")}


def _folded(features: Floats, part: int, width: int) -> Floats:
    """Each feature, with a random sign, is added to one of `width` sums in turn."""
    signed = features * _signs(part, features.shape[1])
    whole = features.shape[1] // width * width
    sums: Floats = signed[:, :whole].reshape(len(signed), whole // width, width).sum(axis=1)
    sums[:, : features.shape[1] - whole] += signed[:, whole:]
    return sums


@lru_cache(64)
def _signs(part: int, count: int) -> NDArray[np.int8]:
    """From a hash, as numpy's random numbers may change and stored sketches must stay valid."""
    return np.frombuffer(hashlib.shake_128(str(part).encode()).digest(count), np.int8) >> 7 | 1
