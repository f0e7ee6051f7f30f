"""Kernel descriptors written straight from their definitions."""

import itertools

import numpy as np
from scipy import ndimage


def grey(image):
    return image.astype(float) @ [0.299, 0.587, 0.114] if image.ndim == 3 else image.astype(float)


def gradient(image):
    """Angles in radians, and magnitudes."""
    x = np.arange(-2, 3)
    bell = np.exp(-(x**2) / (2 * 0.8**2))
    kernel = np.outer(bell / bell.sum(), x * bell / (x * bell)[3:].sum())
    across = ndimage.correlate(grey(image), kernel, mode="nearest")
    down = ndimage.correlate(grey(image), kernel.T, mode="nearest")
    return np.arctan2(down, across), np.hypot(down, across)


def attribute(kind, image):
    """a(z) as (H, W, d), and w(z)."""
    if kind == "gradient":
        angles, magnitudes = gradient(image)
        return np.dstack([np.sin(angles), np.cos(angles)]), magnitudes
    if kind == "color":
        return np.dstack([image] * 3) if image.ndim == 2 else image, np.ones(image.shape[:2])
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(grey(image), 1, "edge"), (3, 3))
    windows = windows.reshape(*image.shape[:2], 9)
    return np.delete(windows > windows[..., 4:5], 4, axis=-1).astype(float), windows.std(axis=-1)


def gaussian(a, b, gamma):
    return np.exp(-gamma * ((a[:, None] - b[None]) ** 2).sum(axis=-1))


def grid(size, dimensions):
    return np.array(list(itertools.product(np.linspace(0, 1, size), repeat=dimensions)))


def patch(values, weights, corner, size, eps):
    """One patch's values (n, d) and normalised weights (n,)."""
    area = np.s_[corner[0] : corner[0] + size, corner[1] : corner[1] + size]
    chosen = weights[area].ravel()
    return values[area].reshape(size * size, -1), chosen / np.sqrt((chosen**2).sum() + eps)


def match_kernel(first, second, kernel, gamma_p):
    (a, w), (b, v) = first, second
    places = grid(round(len(w) ** 0.5), 2)
    return w @ (kernel(a, b) * gaussian(places, places, gamma_p)) @ v


def dense_kpca(points, gamma, grid_p, gamma_p, centred):
    """Eigenvalues, and a function from a patch to its descriptor, from the whole joint matrix."""
    sites = grid(grid_p, 2)
    joint = np.kron(gaussian(points, points, gamma), gaussian(sites, sites, gamma_p))
    if centred:
        centring = np.eye(len(joint)) - 1 / len(joint)
        joint = centring @ joint @ centring
    values, vectors = np.linalg.eigh(joint)
    values, vectors = values[::-1], vectors[:, ::-1]

    def describe(one_patch, count):
        a, w = one_patch
        places = gaussian(grid(round(len(w) ** 0.5), 2), sites, gamma_p)
        sums = np.einsum("z,zi,zj->ij", w, gaussian(a, points, gamma), places).ravel()
        return sums @ vectors[:, :count] / np.sqrt(values[:count])

    return values, describe
