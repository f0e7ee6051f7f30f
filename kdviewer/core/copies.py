"""Near copies: one picture that was re-encoded, resized, dimmed or mirrored.

An image's slowest cosine waves find its nearest neighbours. A neighbour is a copy only if it is far
nearer than the next. Faces, garments and machined parts can pass that test by chance, so where the
next is near too, the two must also agree in their finest detail.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dctn
from scipy.ndimage import gaussian_filter

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.image import resize, shrunk_size
from kdviewer.core.threads import parallel_map

_WAVES, _SEARCH_WAVES = 12, 6  # Along each side
_LONGEST = 512  # Pixels of a side that are looked at
_MOST_VALUE = 1e9
_NEIGHBOURS, _CHUNKS, _ROWS = 24, 256, 64
# Distances are one less the correlation.
_VERY_NEAR, _NEAR, _FAR, _STANDS_OUT = 0.005, 0.05, 0.3, 0.2
_DETAIL_SIDE, _SAME_DETAIL, _SAME_WAVES, _MOST_LOCAL_CHANGE = 64, 0.8, 0.72, 0.4

_DOWN, _ACROSS = np.indices((_WAVES, _WAVES)).reshape(2, -1)
# Mirroring an image only changes the signs of its odd waves.
_MIRRORS = np.array([(-1) ** (a * _DOWN + b * _ACROSS) for a in (0, 1) for b in (0, 1)], "f4")


def thinned(samples: NDArray[Any]) -> Floats:
    """(height, width, channels) as one grey image of a size that is quick to work on."""
    step = 1 + max(samples.shape[:2]) // (2 * _LONGEST)
    kept = samples[::step, ::step]
    if kept.dtype.kind == "f":  # Gaps and "no data" values must not swamp the picture.
        kept = np.where(np.abs(kept, dtype=float) < _MOST_VALUE, kept, 0)
    if kept.shape[2] == 1:  # A product with one column is slow.
        return kept[..., 0].astype(np.float32)
    return kept.astype(np.float32) @ _grey_weights(samples.shape[2])


def signature(grey: Floats) -> Floats:
    """The strengths of the slowest cosine waves, whatever the image's size."""
    return (_cosines(grey.shape[0]) @ (grey - grey[0, 0]) @ _cosines(grey.shape[1]).T).ravel()


def find_copies(signatures: Floats, grey_of: Callable[[int], Floats]) -> Ints:
    """Pairs of copies, as (n, 2) indices. `grey_of` is asked only about doubtful ones."""
    # Slow waves are the strongest in any picture, so each is weighed by its frequency.
    waves = _unit(signatures * np.hypot(_DOWN, _ACROSS, dtype=np.float32))
    claims: dict[tuple[int, int], bool] = {}  # Whether the pair is doubtful

    for image, others in _neighbours(waves):
        distances = 1 - (waves[others] @ (_MIRRORS * waves[image]).T).max(axis=1)
        order = np.argsort(distances)
        # With no further image in a small set, nothing else is near.
        ranked = np.append(distances[order], 1 if len(waves) <= _NEIGHBOURS + 1 else 0)
        gaps = np.flatnonzero((ranked[:-1] < _NEAR) & (ranked[:-1] < _STANDS_OUT * ranked[1:]))
        for count in gaps + 1:
            for other, distance in zip(others[order[:count]].tolist(), ranked, strict=False):
                is_doubtful = (
                    distance > (_VERY_NEAR if count > 1 else _NEAR / 2) or ranked[count] < _FAR
                )
                claims[image, other] = claims.get((image, other), True) and is_doubtful
    mutual = [(a, b) for a, b in claims if a < b and (b, a) in claims]

    def holds(pair: tuple[int, int]) -> bool:
        is_doubtful = claims[pair] or claims[pair[::-1]]
        return not is_doubtful or _same_detail(*map(grey_of, pair))

    return np.array(mutual, int).reshape(-1, 2)[np.array(parallel_map(holds, mutual), bool)]


def _neighbours(waves: Floats) -> list[tuple[int, Ints]]:
    """Each image that has a near one, with about its nearest few."""
    slowest = (_DOWN < _SEARCH_WAVES) & (_ACROSS < _SEARCH_WAVES)
    is_odd = (_MIRRORS < 0).any(axis=0)
    points = _unit(np.where(is_odd, np.abs(waves), waves)[:, slowest])
    # The best of each chunk of columns is far quicker to find than the best few of them all.
    count, depth = len(points), -(-len(points) // _CHUNKS)
    columns = np.arange(depth * min(count, _CHUNKS)).reshape(depth, -1).T
    padded = np.pad(points, [(0, columns.size - count), (0, 0)])[columns.ravel()].T.copy()
    places = np.argsort(columns.ravel())

    def search(start: int) -> list[tuple[int, Ints]]:
        rows = np.arange(start, min(start + _ROWS, count))
        likeness = points[rows] @ padded
        likeness[np.arange(len(rows)), places[rows]] = -1
        found = []
        for row in np.flatnonzero(likeness.max(axis=1) > 1 - _NEAR):
            by_chunk = likeness[row].reshape(columns.shape)
            best = np.arange(len(columns)), by_chunk.argmax(axis=1)
            others = columns[best][np.argsort(-by_chunk[best])[:_NEIGHBOURS]]
            found.append((int(rows[row]), others[(others != rows[row]) & (others < count)]))
        return found

    return [each for found in parallel_map(search, range(0, count, _ROWS)) for each in found]


def _same_detail(first: Floats, second: Floats) -> bool:
    size = shrunk_size(tuple(np.minimum(first.shape, second.shape)), _DETAIL_SIDE)
    a, b = (resize(grey, *size) for grey in (first, second))
    a, b = ((grey - grey.mean()) / (grey.std() or 1) for grey in (a, b))
    b = min((b, b[::-1], b[:, ::-1], b[::-1, ::-1]), key=lambda each: np.square(a - each).sum())
    if np.abs(gaussian_filter(a - b, 1)).max() > _MOST_LOCAL_CHANGE:
        return False  # One has a mark that the other lacks.
    return _agreement(_detail, a, b) > _SAME_DETAIL and _agreement(_flattened, a, b) > _SAME_WAVES


def _agreement(view: Callable[[Floats], Floats], first: Floats, second: Floats) -> float:
    a, b = _unit(np.stack([view(first).ravel(), view(second).ravel()]))
    return float(a @ b)


def _flattened(grey: Floats) -> Floats:
    """The slower half of the waves, all about equally strong, so that no one pattern decides."""
    waves = dctn(grey, norm="ortho")[: (len(grey) + 1) // 2, : (grey.shape[1] + 1) // 2]
    return waves / np.hypot(waves, 0.1)


def _detail(grey: Floats) -> Floats:
    """The image less its blur, over its local contrast, so that faint grain counts as edges do."""
    fine = grey - gaussian_filter(grey, 1)
    return fine / np.sqrt(gaussian_filter(fine**2, 2.5) + 0.02**2)


def _unit(rows: Floats) -> Floats:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-20)


@lru_cache(1024)
def _cosines(length: int) -> Floats:
    turns = np.outer(np.arange(_WAVES), np.arange(length) + 0.5) / length
    return np.cos(np.pi * turns).astype(np.float32) * (np.arange(_WAVES) < length)[:, None]


@lru_cache(8)
def _grey_weights(n_channels: int) -> Floats:
    return np.array((0.299, 0.587, 0.114) if n_channels == 3 else [1] * n_channels, np.float32)
