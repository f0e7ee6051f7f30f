"""One-against-rest support vector machines, by coordinate descent on the dual.

Each class minimises ½‖w‖² + ½b² + C Σ max(0, 1 − y (w·x + b))², as liblinear does. One step
solves exactly for one sample's coefficient, so it needs only that sample's row of the Gram matrix.
C may differ from sample to sample.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.compiling import compiled
from kdviewer.core.threads import parallel_map

_TOLERANCE = 0.01  # Of a margin of 1.
_MOST_SWEEPS = 300
MOST_EPOCHS = 8
EARLY_EPOCHS = 3
_BATCH = 64


class Rows(Protocol):
    """A float32 matrix that may be on disk."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, index: Any, /) -> Floats: ...


def class_signs(labels: Ints, n_classes: int) -> Floats:
    """(classes, samples): +1 for a class's own samples and −1 for the rest."""
    return np.where(np.arange(n_classes)[:, None] == labels, 1, -1).astype(np.float32)


def solve_kernel_svm(gram: Floats, signs: Floats, c: float | Floats) -> Floats:
    """Coefficients A, (classes, samples), such that the scores of x are A (k(X, x) + 1)."""
    biased = np.add(gram, 1, dtype=np.float32, order="C")
    costs = np.full(len(gram), c, np.float64)

    def solve(own_signs: Floats) -> Floats:
        coefficients, scores = np.zeros((2, len(gram)), np.float32)
        _descend(biased, own_signs, coefficients, scores, costs, _MOST_SWEEPS)
        return np.asarray(coefficients)

    return np.stack(parallel_map(solve, list(signs)))


@dataclass(frozen=True, eq=False)
class LinearEpoch:
    weights: list[Floats]  # For each part, (classes, features), to apply to the raw features.
    bias: Floats  # (classes,)


def linear_svm_epochs(
    parts: Sequence[Rows],
    means: Sequence[Floats],
    scales: Sequence[float],
    signs: Floats,
    c: float | Floats,
    late: Ints | None = None,
) -> Iterator[LinearEpoch]:
    """The same problem for the joined features `√scale · (part − mean)`, a few rows at a time.

    No Gram matrix is held but that of one batch. The `late` rows join only after `EARLY_EPOCHS`,
    so that until then they can stand for unseen images.
    """
    n_classes, n_samples = signs.shape
    random = np.random.default_rng(0)
    coefficients, costs = np.zeros_like(signs), np.full(n_samples, c, np.float64)
    weights = [np.zeros((n_classes, part.shape[1]), np.float32) for part in parts]
    indices = range(len(parts))

    def read(rows: Ints, part: int) -> tuple[Floats, Floats, Floats]:
        batch = parts[part][rows]
        batch -= means[part]
        return batch, scales[part] * (batch @ batch.T), weights[part] @ batch.T

    def update(change: Floats, batches: Sequence[Floats], part: int) -> None:
        weights[part] += (scales[part] * change) @ batches[part]

    for epoch in range(MOST_EPOCHS):
        worst, order = 0.0, random.permutation(n_samples)
        if late is not None and epoch < EARLY_EPOCHS:
            worst, order = np.inf, order[~np.isin(order, late)]
        for start in range(0, len(order), _BATCH):
            rows = order[start : start + _BATCH]
            batches, grams, scores = zip(*parallel_map(partial(read, rows), indices), strict=True)
            gram = sum(grams) + np.float32(1)
            total = sum(scores) + coefficients.sum(axis=1, keepdims=True)
            own_signs, own = signs.take(rows, axis=1), coefficients.take(rows, axis=1)
            for k in range(n_classes):
                worst = max(worst, _descend(gram, own_signs[k], own[k], total[k], costs[rows], 1))
            parallel_map(partial(update, own - coefficients[:, rows], batches), indices)
            coefficients[:, rows] = own
        offset = sum(own @ mean for own, mean in zip(weights, means, strict=True))
        yield LinearEpoch([own.copy() for own in weights], coefficients.sum(axis=1) - offset)
        if worst < _TOLERANCE:
            return


@compiled(fastmath=True)
def _descend(
    gram: Floats, signs: Floats, coefficients: Floats, scores: Floats, costs: Floats, sweeps: int
) -> float:
    """Improve `coefficients`, keeping `scores` in step. Returns the last sweep's worst error."""
    order = np.arange(len(gram))
    state, worst = 1, 0.0
    for _ in range(sweeps):
        worst = 0.0
        for place in range(len(order)):
            # A fresh order each sweep converges many times sooner than a fixed one.
            state = state * 48271 % 2147483647
            other = place + state % (len(order) - place)
            i = order[other]
            order[other], order[place] = order[place], i
            slack = 0.5 / costs[i]
            curvature = gram[i, i] + slack
            step = (signs[i] - scores[i] - slack * coefficients[i]) / curvature
            if signs[i] * (coefficients[i] + step) < 0:
                step = -coefficients[i]
            if abs(step) * curvature > _TOLERANCE / 10:
                worst = max(worst, abs(step) * curvature)
                change, row = np.float32(step), gram[i]
                coefficients[i] += change
                for j in range(len(row)):
                    scores[j] += change * row[j]
        if worst < _TOLERANCE:
            break
    return worst
