"""Constrained kernel SVD: move the words so that their span holds more of the descriptors."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kdviewer.core.arrays import Floats
from kdviewer.core.encoding.emk import JITTER
from kdviewer.core.encoding.gaussian import gaussian_kernel
from kdviewer.progress import check_stop

_BLOCK = 2048
_MOST_HALVINGS = 8


@dataclass(frozen=True, eq=False)
class CksvdStep:
    iteration: int  # 0 is the start.
    words: Floats
    objective: float  # Mean ‖φ(x) − its projection‖², from 0 to 1.


def cksvd_objective(samples: Floats, words: Floats, gamma: float) -> tuple[float, Floats]:
    """R = 1 − mean k_Z(x)ᵀ K_ZZ⁻¹ k_Z(x) ([Survey] Eqs. 8 and 9), and ∂R/∂Z."""
    gram = gaussian_kernel(words, words, gamma)
    inverse = np.linalg.inv(gram + JITTER * np.eye(len(words)))  # scipy's would hold the GIL.
    captured, pull, overlap = 0.0, np.zeros(words.shape), np.zeros_like(gram)
    for start in range(0, len(samples), _BLOCK):
        check_stop()
        block = samples[start : start + _BLOCK]
        kernels = gaussian_kernel(words, block, gamma)
        codes = inverse @ kernels
        shares = codes * kernels
        captured += shares.sum()
        pull += shares @ block - shares.sum(axis=1)[:, None] * words
        overlap += codes @ codes.T
    overlap *= gram
    push = overlap @ words - overlap.sum(axis=1)[:, None] * words
    return 1 - captured / len(samples), -4 * gamma / len(samples) * (pull - push)


def cksvd_steps(
    samples: Floats, words: Floats, gamma: float, iterations: int
) -> Iterator[CksvdStep]:
    """Gradient descent from `words`. The objective never rises, and a minimum ends the steps."""
    objective, gradient = cksvd_objective(samples, words, gamma)
    yield CksvdStep(0, words, objective)
    rate = len(words) / (4 * gamma)  # This would move a lone word to the mean of its samples.
    for iteration in range(1, iterations + 1):
        for _ in range(_MOST_HALVINGS):
            moved = (words - rate * gradient).astype(np.float32)
            new_objective, new_gradient = cksvd_objective(samples, moved, gamma)
            if new_objective < objective:
                break
            rate /= 2
        else:
            return
        words, objective, gradient, rate = moved, new_objective, new_gradient, rate * 1.3
        yield CksvdStep(iteration, words, objective)
