"""The steps of matching two images, in scikit-image. Points are (x, y), as it takes them."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from skimage.feature import corner_shi_tomasi, match_descriptors, peak_local_max
from skimage.measure import ransac
from skimage.transform import AffineTransform, SimilarityTransform, warp

import kdviewer as kd

Array = NDArray[Any]

MOST_CORNERS = 200
TOLERANCE = 4  # Pixels
LEAST_INLIERS = 8  # Any three matches fit a map, and a few more do by chance.
TRIALS = 1000


def true_map(shape: tuple[int, ...], change: str, amount: float) -> Any:
    """Where the points of an image lie in its copy."""
    centre = (np.array([shape[1], shape[0]]) - 1) / 2
    about_centre = SimilarityTransform(
        rotation=np.radians(amount) if change == "angle" else 0,
        scale=amount if change == "zoom" else 1,
        translation=centre,
    )
    return SimilarityTransform(translation=-centre) + about_centre


def changed_copy(image: Array, change: str, amount: float) -> Array:
    if change == "dimming":
        # A dark photo has few grey levels.
        copy = np.rint(image * 255 * (1 - amount / 100)) / 255
    elif change == "noise":
        copy = image + amount * np.random.default_rng(0).standard_normal(image.shape, np.float32)
    else:
        # Repeating the edge makes no false corners, as a black fill would.
        back = true_map(image.shape, change, amount).inverse
        copy = warp(image.copy(), back, mode="edge", clip=False)  # It refuses read-only arrays.
    return np.clip(copy, 0, 1).astype(np.float32)


def corner_strength(image: Array) -> Array:
    return np.asarray(corner_shi_tomasi(kd.to_grey(image), sigma=1.5))


def find_corners(strength: Array, size: int) -> Array:
    """Centres for patches of this size, the strongest first. Flat parts have none."""
    margin = max(size // 2, 8)  # The frame itself looks like a corner.
    if min(strength.shape) <= 2 * margin + 1:
        return np.empty((0, 2), int)
    inside = strength[margin:-margin, margin:-margin]
    peaks = peak_local_max(
        inside, TOLERANCE, threshold_abs=1e-5, threshold_rel=0.01, exclude_border=False
    )
    return np.asarray(peaks[:, ::-1] + margin)


def in_view(points: Array, size: int, mapping: Any, shape: tuple[int, ...]) -> Array:
    """Whether the whole patch about each point is mapped into the frame."""
    outline = points[:, None] + size / 2 * np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])
    mapped = mapping(outline.reshape(-1, 2)).reshape(-1, 4, 2)
    return np.asarray(((mapped > -1) & (mapped < (shape[1], shape[0]))).all(axis=(1, 2)))


def top_lefts(points: Array, size: int) -> Array:
    """The (row, col) at which the patch about each point begins."""
    return points[:, ::-1] - size // 2


def mutual_matches(first: Array, second: Array) -> Array:
    """Index pairs of the descriptors that are each other's most alike, by their cosine."""
    unit = (d / np.linalg.norm(d, axis=1, keepdims=True).clip(1e-20) for d in (first, second))
    return np.asarray(match_descriptors(*unit, metric="sqeuclidean", cross_check=True))


def find_inliers(starts: Array, ends: Array, trials: int = TRIALS) -> Array:
    """Which matches agree on one affine map. None do, if chance could explain them."""
    if len(starts) >= LEAST_INLIERS:
        with warnings.catch_warnings(action="ignore"):  # Points in a line fit no map.
            _, inliers = ransac(
                (starts, ends), AffineTransform, 3, TOLERANCE,
                max_trials=trials, stop_probability=0.999, rng=0,
            )  # fmt: skip
        if inliers is not None and inliers.sum() >= LEAST_INLIERS:
            return np.asarray(inliers)
    return np.zeros(len(starts), bool)


def right_pairs(first: Array, second: Array, truth: Any) -> Array:
    """For each corner of the image and each of its copy, whether they are the same place."""
    return np.asarray(np.linalg.norm(truth(first)[:, None] - second, axis=2) <= TOLERANCE)
