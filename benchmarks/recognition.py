"""Encoding sets of descriptors, beside the float32 matrix products that it cannot avoid."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.timing import Row, best_time
from kdviewer import EMK, HierarchicalDescriptor, KernelDescriptor, working_image
from kdviewer.core.encoding.pyramid import Pyramid
from kdviewer.core.threads import parallel_map
from kdviewer.io.samples import PHOTOS, photo_path
from kdviewer.pages.settings import DEFAULTS

_WORDS = DEFAULTS.or_usual("words.count")
_BATCHES = 4


def _products(shapes: list[tuple[int, int, int]]) -> float:
    """The time for products of these (rows, inner, columns), once for each batch."""
    operands = [(np.ones((m, k), "f4"), np.ones((k, n), "f4")) for m, k, n in shapes]

    def multiply(_: int) -> None:
        for left, right in operands:
            left @ right

    return best_time(partial(parallel_map, multiply, range(_BATCHES)))


def rows() -> Iterator[Row]:
    photos = [working_image(photo_path(name), 300) for name in PHOTOS]
    thumbnails = [photo[at : at + 32, 100:132] for photo in photos for at in range(0, 160, 20)]
    cases = {
        "300 px photos": (KernelDescriptor().transform(photos * 2), 4),
        "32 px images": (KernelDescriptor(patch_size=8, stride=2).transform(thumbnails), 3),
    }
    for name, (lazy, finest) in cases.items():
        sets = list(lazy)
        counts, length = [len(patches.vectors) for patches in sets], sets[0].vectors.shape[1]
        # Words within a subspace are met through two thin products, so the peer takes those too.
        inner = DEFAULTS.words.dimensions
        kernels = [shape for n in counts for shape in [(n, length, inner), (n, inner, _WORDS)]]
        # The whitening matrix is triangular, so only half of it counts.
        whitening = len(sets) * Pyramid(finest).n_cells, _WORDS // 2, _WORDS
        pooling = [(DEFAULTS.hkdes.grid_p**2, n, _WORDS) for n in counts]
        projection = len(sets), _WORDS, DEFAULTS.hkdes.n_components
        works = {
            "EMK": (EMK(pyramid=finest), [whitening]),
            "Hierarchical": (HierarchicalDescriptor(), [*pooling, projection]),
        }
        for work, (estimator, shapes) in works.items():
            encode = estimator.fit(sets)._encoder.transformer(estimator._learned)
            yield Row(
                f"{work} encoding, {_BATCHES * len(sets)} {name}",
                best_time(partial(parallel_map, encode, [sets] * _BATCHES)),
                _products(kernels + shapes),
                "its matrix products",
            )
