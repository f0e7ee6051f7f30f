"""From an SVM's scores to probabilities, by logistic regression on scores of unseen images.

Every class counts equally in it. That also undoes the SVM's leaning towards large classes.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from kdviewer.core.arrays import Floats, Ints

_USUAL_SLOPE = 4.5


@dataclass(frozen=True, eq=False)
class Calibration:
    """The softmax of `scores * slopes + offsets` gives the probabilities."""

    slopes: Floats  # (classes,)
    offsets: Floats


def fit_calibration(scores: Floats, labels: Ints) -> Calibration:
    """With few images per class, all classes keep nearly one slope and no offset."""
    from scipy.optimize import minimize  # Slow to import, and labelling does without it.

    n_classes = scores.shape[1]
    counts = np.bincount(labels, minlength=n_classes)
    if np.count_nonzero(counts) < 2:
        return Calibration(np.full(n_classes, _USUAL_SLOPE, "f4"), np.zeros(n_classes, "f4"))
    typical = 1 / np.mean(1 / counts[counts > 0])
    weights = typical / counts[labels]
    # Platt's doubt: without it, a set with no mistake would give infinite slopes.
    doubt = 1 / (weights.sum() + 2)
    targets = np.eye(n_classes)[labels] * (1 - doubt) + doubt / n_classes
    # A class with no scores of its own keeps its place among the others.
    means = weights @ scores / weights.sum()
    means[counts == 0] = means[counts > 0].mean()
    centred, is_free = scores - means, np.r_[True, counts > 0, counts > 0]
    stiffness = np.repeat([0.1, max(10, 100 / typical), 10 / typical], [1, n_classes, n_classes])

    def parts(values: Floats) -> tuple[Floats, Floats]:
        return _USUAL_SLOPE * np.exp(values[0] + values[1 : 1 + n_classes]), values[1 + n_classes :]

    def loss(values: Floats) -> tuple[float, Floats]:
        slopes, offsets = parts(values)
        logs = log_softmax(centred * slopes + offsets, axis=1)
        errors = (np.exp(logs) - targets) * weights[:, None]
        by_slope = np.einsum("ij,ij->j", errors, centred) * slopes
        gradient = np.concatenate([[by_slope.sum()], by_slope, errors.sum(axis=0)])
        gradient += stiffness * values
        return stiffness @ values**2 / 2 - weights @ np.vecdot(targets, logs), gradient * is_free

    start = np.zeros(1 + 2 * n_classes)
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(-20, 20)] * len(start))
    slopes, offsets = parts(found.x)
    return Calibration(slopes.astype(np.float32), (offsets - slopes * means).astype(np.float32))
