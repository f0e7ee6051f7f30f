"""Encoding images, beside the float32 matrix products that it cannot avoid."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import kdviewer as kd
from benchmarks.timing import Row, best_time
from kdviewer import EMK, HierarchicalDescriptor, KernelDescriptor, working_image
from kdviewer.core.arrays import Floats
from kdviewer.core.encoding.pyramid import Pyramid
from kdviewer.core.sparse.hmp import Network
from kdviewer.core.threads import parallel_map
from kdviewer.features.hmp import encode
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
    yield _hmp([photo[:250] for photo in photos[:5]])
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


def _hmp(photos: list[Floats]) -> Row:
    hmp = kd.HMP(n_patches=20_000, max_iter=3).fit(photos)
    images = 2 * photos
    shapes = [
        shape
        for image in images
        for network in hmp.model_.networks
        for shape in _product_shapes(network, image)
    ]
    # With room for their results made beforehand, the products cost their arithmetic alone.
    operands = {
        (n, d, m): [np.ones(shape, np.float32) for shape in ((n, d), (d, m), (n, m))]
        for n, d, m in shapes
    }
    peer = best_time(lambda: parallel_map(lambda shape: np.matmul(*operands[shape]), shapes))
    ours = best_time(partial(hmp.transform, images)) / len(images)
    features = hmp.transform(images)
    assert np.allclose(features[0], hmp.model_.features(images[0]), atol=1e-4)
    work = "HMP encoding, an image of about 300×250"
    return Row(work, ours, peer / len(images), "its float32 products")


def _product_shapes(network: Network, image: Floats) -> Iterator[tuple[int, int, int]]:
    """(n, d, m) for each product of an n×d with a d×m matrix that encoding needs."""
    layers = encode(network, image).layers
    for coded, atoms in zip(layers, network.dictionaries, strict=True):
        yield len(coded.codes.values), *atoms.T.shape
    for coded, whitener in zip(layers[1:], network.whiteners, strict=True):
        yield coded.cells[..., 0].size, *whitener.cell_basis.shape
        yield len(coded.codes.values), *whitener.window_basis.shape
