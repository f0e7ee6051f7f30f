"""Slow, obvious forms of the set features."""

import numpy as np
from scipy.spatial.distance import cdist

from kdviewer.core.kdes.sets import DescriptorSet


def random_set(seed, count=40, dimensions=6):
    random = np.random.default_rng(seed)
    shapes = (count, dimensions), (count, 2), (count,)
    return DescriptorSet(*(random.random(shape, np.float32) for shape in shapes))


def gaussian(first, second, gamma):
    return np.exp(-gamma * cdist(first, second, "sqeuclidean"))


def pyramid_means(values, centres, levels):
    """The mean of `values` in each cell."""
    means = []
    for level in levels:
        for cell in np.ndindex(level, level):
            inside = (np.floor(centres * level) == cell).all(axis=1)
            means.append(values[inside].sum(axis=0) / max(inside.sum(), 1))
    return np.array(means)


def layer_kernel(first, second, gamma, gamma_p):
    total = 0.0
    for f, c, w in zip(first.vectors, first.centres, first.weights, strict=True):
        for g, d, v in zip(second.vectors, second.centres, second.weights, strict=True):
            total += w * v * np.exp(-gamma * np.sum((f - g) ** 2) - gamma_p * np.sum((c - d) ** 2))
    return total / np.linalg.norm(first.weights) / np.linalg.norm(second.weights)


def mixture_log_likelihood(points, means, deviations, priors):
    densities = np.exp(-0.5 * ((points[:, None] - means) / deviations) ** 2) / deviations
    return np.log(densities.prod(axis=2) @ priors).mean()
