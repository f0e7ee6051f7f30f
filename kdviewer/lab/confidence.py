"""How sure a score is. Images of one group may all be right or wrong together, so count groups."""

from collections.abc import Sequence
from math import sqrt

import numpy as np

from kdviewer.core.arrays import Floats, Ints

_Z = 1.96  # For 95%


def image_weights(truths: Sequence[Ints]) -> Floats:
    """Each image's share of the mean over splits of the mean accuracy per class."""
    shares = [1 / (np.bincount(truth)[truth] * len(np.unique(truth))) for truth in truths]
    return np.concatenate(shares) / len(truths)


def by_group(values: Floats, groups: Ints) -> Floats:
    return np.bincount(np.unique(groups, return_inverse=True)[1], values).astype(float)


def interval(score: float, weights: Floats, groups: Ints) -> tuple[float, float]:
    """Wilson's 95% interval, for as many equal trials as the groups are worth."""
    count = 1 / float(np.sum(by_group(weights, groups) ** 2))
    middle, scale = score + _Z**2 / (2 * count), 1 + _Z**2 / count
    reach = _Z * sqrt(max(score * (1 - score), 0) / count + _Z**2 / (4 * count**2))
    low, high = (middle - reach) / scale, (middle + reach) / scale
    return max(min(low, score), 0), min(max(high, score), 1)


def is_tie(first: Sequence[float], second: Sequence[float]) -> bool:
    """Whether two scores, given group by group, differ by no more than chance would explain.

    Only the groups on which they disagree count, as in McNemar's test.
    """
    if not 0 < len(first) == len(second):
        return False
    gaps = np.subtract(first, second)
    return bool(abs(gaps.sum()) <= _Z * np.linalg.norm(gaps) + 1e-9)


def score_text(score: float, ends: tuple[float, float] | None) -> str:
    if ends is None:
        return f"{score:.1%}"
    digits = int(ends[1] - ends[0] < 0.05)
    return f"{score:.1%} ({100 * ends[0]:.{digits}f} to {100 * ends[1]:.{digits}f})"
