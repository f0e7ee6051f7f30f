"""Descriptors on a grid of patches: weighted pixel channels under separable filters.

This one engine computes every kernel descriptor ([KDES] Eq. 12), HOG and SIFT.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, product

import numpy as np

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.kdes.attributes import Attribute, Reader
from kdviewer.core.kdes.lookup import Lookup, as_table
from kdviewer.core.kdes.pixels import Pixels, Region
from kdviewer.core.kdes.separable import BLOCK, Plan, filter_tile, plan_passes
from kdviewer.core.simd import padded
from kdviewer.core.threads import parallel_map
from kdviewer.errors import InputError

MAX_VALUES = 2**31  # 8 GB of descriptors from one image
_TILE_HEIGHT, _TILE_WIDTH = 256, 160  # Pixels. The channels of one row then stay in the cache.


@dataclass(frozen=True, eq=False)
class Mixing:
    """Components that are sums of products, as the few are that centring changes."""

    components: Ints  # (k,)
    products: Ints  # (m, 3)
    amounts: Floats  # (m, k), float32


@dataclass(frozen=True, eq=False)
class FilterBank:
    """What the engine needs to describe patches of one size."""

    attribute: Attribute
    lookup: Lookup
    plan: Plan
    patch_size: int
    length: int


@dataclass(frozen=True, eq=False)
class DescriptorGrid:
    vectors: Floats  # (rows, cols, length)
    weights: Floats  # (rows, cols): each patch's mean pixel weight


def filter_bank(
    attribute: Attribute,
    lookup: Lookup,
    taps: Floats,
    products: Ints,
    length: int,
    mixing: Mixing | None = None,
) -> FilterBank:
    """Plan only the passes that `products`, rows of (channel, row filter, column filter), need."""
    mixing = mixing or Mixing(products[:0, 0], products[:0], np.empty((0, 0)))
    channel, row_filter, col_filter = np.vstack([products, mixing.products]).T
    across, places = plan_passes(channel, col_filter)
    down, places = plan_passes(places, row_filter)
    picks, terms = np.split(places, [len(products)])
    # To mix is to put the table of amounts under one filter, whose taps are the terms.
    columns = np.arange(len(mixing.components))
    mix, mixed = plan_passes(columns, 0 * columns)
    picks[mixing.components] = down[:, 2].sum() * BLOCK + mixed

    size = taps.shape[1]
    laid_out = np.zeros((len(taps), padded(size)), np.float32)
    laid_out[:, :size] = np.where(np.abs(taps) > 1e-8, taps, 0)
    amounts = as_table(mixing.amounts)
    plan = Plan(laid_out, across, down, terms.astype("u4"), amounts, mix, picks.astype("u4"))
    return FilterBank(attribute, lookup, plan, size, length)


def grid_shape(image_shape: tuple[int, ...], patch_size: int, stride: int) -> tuple[int, int]:
    """How many patches fit down and across, the first at the top left."""
    height, width = image_shape[:2]
    if min(height, width) < patch_size:
        raise InputError(
            f"The image, {width}×{height} pixels, is smaller than a patch of "
            f"{patch_size}×{patch_size}. Use a smaller patch or a larger image."
        )
    return (height - patch_size) // stride + 1, (width - patch_size) // stride + 1


def describe_grid(image: Floats, bank: FilterBank, stride: int) -> DescriptorGrid:
    shape = 1, *grid_shape(image.shape, bank.patch_size, stride)
    vectors, weights = _describe(bank.attribute.reader(image[None]), bank, stride, shape)
    return DescriptorGrid(vectors[0], weights[0])


def describe_concentric(image: Floats, banks: Sequence[FilterBank], stride: int) -> Floats:
    """Descriptors of several patch sizes about the same centres, side by side."""
    largest = max(bank.patch_size for bank in banks)
    shape = 1, *grid_shape(image.shape, largest, stride)
    read = banks[0].attribute.reader(image[None])
    grids = [_describe(read, b, stride, shape, (largest - b.patch_size) // 2)[0][0] for b in banks]
    return grids[0] if len(banks) == 1 else np.dstack(grids)


def describe_sets(
    images: Floats, banks: Sequence[FilterBank], stride: int
) -> tuple[Floats, Floats, Floats]:
    """The vectors, centres and weights of all patches of all sizes, for each image of a stack."""
    count, sides = len(images), images.shape[1:3]
    read, parts = banks[0].attribute.reader(images), []
    for bank in banks:
        shape = grid_shape(sides, bank.patch_size, stride)
        vectors, weights = _describe(read, bank, stride, (count, *shape))
        centres = _centres(shape, sides, bank.patch_size, stride).repeat(count, axis=0)
        parts.append((vectors.reshape(count, -1, bank.length), centres, weights.reshape(count, -1)))
    if len(parts) == 1:
        return parts[0]
    vectors, centres, weights = map(np.hstack, zip(*parts, strict=True))
    return vectors, centres, weights


def describe_patches(patches: Pixels, bank: FilterBank) -> Floats:
    """One descriptor for each patch of a stack from `Pixels.patches`."""
    size = bank.patch_size
    vectors, _ = _describe(patches.crop, bank, size, (1, len(patches.weights) // size, 1))
    return vectors[0, :, 0]


def _describe(
    read: Reader, bank: FilterBank, stride: int, shape: tuple[int, int, int], margin: int = 0
) -> tuple[Floats, Floats]:
    """Descriptors and mean weights on a grid of (images, rows, cols)."""
    if shape[1] * shape[2] * bank.length > MAX_VALUES:
        raise InputError(
            f"{shape[1]:,}×{shape[2]:,} patches of {bank.length} dimensions would take more than "
            f"{MAX_VALUES * 4 // 2**30} GB. Use a larger stride or a smaller image."
        )
    vectors = np.empty((*shape, bank.length), np.float32)
    means = np.empty(shape, np.float32)
    size, eps = bank.patch_size, float(bank.attribute.eps)

    def fill(tile: Sequence[tuple[int, int]]) -> None:
        (top, bottom), (left, right) = tile
        height, width = (bottom - top - 1) * stride + size, (right - left - 1) * stride + size
        pixels = read(Region(margin + top * stride, margin + left * stride, height, width))
        *table, readings = bank.lookup(pixels.readings)
        rows = (each.reshape(shape[0], height, -1) for each in (readings, pixels.weights))
        filter_tile(*table, *rows, tuple(bank.plan), size, stride, eps, vectors, means, (top, left))

    parallel_map(fill, _tiles(shape[1:], size, stride))
    return vectors, means


@lru_cache(16)
def _tiles(shape: tuple[int, int], size: int, stride: int) -> list[Sequence[tuple[int, int]]]:
    """Even spans of patch rows and columns, each covering about one tile of pixels."""

    def spans(count: int, side: int) -> Iterable[tuple[int, int]]:
        most = (max(side, 3 * size) - size) // stride + 1
        return pairwise(np.linspace(0, count, -(-count // most) + 1).astype(int).tolist())

    return list(product(spans(shape[0], _TILE_HEIGHT), spans(shape[1], _TILE_WIDTH)))


@lru_cache(16)
def _centres(shape: tuple[int, int], sides: tuple[int, int], size: int, stride: int) -> Floats:
    corners = stride * np.indices(shape).reshape(2, -1).T
    return np.ascontiguousarray([(corners + size / 2) / sides], np.float32)
