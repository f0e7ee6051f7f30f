"""Kernel ridge regression, whose errors on unseen images come in closed form."""

import numpy as np

from kdviewer.core.arrays import Floats, Ints


def solve_ridge(
    gram: Floats, targets: Floats, penalty: float | Floats, groups: Ints
) -> tuple[Floats, Floats]:
    """Coefficients A, such that (k(x, X) + 1) A predicts the targets, and each image's residual
    when its whole group is left out of training. All three have a row for each image.
    """
    system = np.add(gram, 1, dtype=np.float64)
    system[np.diag_indices_from(system)] += penalty
    inverse = np.linalg.inv(system)
    coefficients = inverse @ targets
    residuals = coefficients / inverse.diagonal()[:, None]
    for group in np.flatnonzero(np.bincount(groups) > 1):
        own = np.flatnonzero(groups == group)
        residuals[own] = np.linalg.solve(inverse[np.ix_(own, own)], coefficients[own])
    return coefficients.astype(np.float32), residuals.astype(np.float32)
