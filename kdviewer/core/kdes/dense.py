"""Descriptors on a grid of patches: weighted pixel channels under separable filters.

This one engine computes every kernel descriptor ([KDES] Eq. 12), HOG and SIFT.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, product

import numpy as np
from numba import njit

from kdviewer.core.arrays import Floats, Ints, read_only
from kdviewer.core.compiling import compiled
from kdviewer.core.kdes.attributes import Attribute, Reader
from kdviewer.core.kdes.lookup import Lookup
from kdviewer.core.kdes.pixels import Pixels, Region
from kdviewer.core.kdes.sets import DescriptorSet
from kdviewer.core.simd import LANES, fma, load, splat, store
from kdviewer.core.threads import parallel_map
from kdviewer.errors import InputError

MAX_VALUES = 2**31  # 8 GB of descriptors from one image
_BLOCK = 3 * LANES  # Channels summed at once; three sums hide the latency of one.
_TILE = 128  # Pixels per side: a tile's channels then stay in the cache.


@dataclass(frozen=True, eq=False)
class Mixing:
    """Components that are sums of products, as the few are that centring changes."""

    components: Ints  # (k,)
    products: Ints  # (m, 3)
    amounts: Floats  # (m, k), float32


@dataclass(frozen=True, eq=False)
class FilterBank:
    """A plan for the engine. A pass filters one block of channels, down or across a patch."""

    attribute: Attribute
    lookup: Lookup
    taps: Floats  # (filters, patch_size)
    down: Ints  # (passes, 2): the filter, and where its block starts among the channels
    across: Ints  # (passes, 2): the filter, and where its block starts in the results of `down`
    picks: Ints  # Where each product lies in the results of `across`
    mixing: Mixing | None  # Its products are the last of `picks`.
    length: int

    @property
    def patch_size(self) -> int:
        return int(self.taps.shape[1])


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
    channel, row_filter, col_filter = products.T
    block, lane = np.divmod(channel, _BLOCK)

    def passes(filters: Ints, blocks: Ints) -> tuple[Ints, Ints]:
        keys, which = np.unique(blocks * len(taps) + filters, return_inverse=True)
        return read_only(np.stack([keys % len(taps), keys // len(taps) * _BLOCK], axis=1)), which

    down, down_pass = passes(row_filter, block)
    across, across_pass = passes(col_filter, down_pass)
    return FilterBank(
        attribute,
        lookup,
        read_only(np.where(np.abs(taps) > 1e-8, taps, 0).astype(np.float32, order="C")),
        down,
        across,
        read_only((across_pass * _BLOCK + lane).astype(np.uint32)),
        mixing,
        length,
    )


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
    shape = grid_shape(image.shape, bank.patch_size, stride)
    return _describe(bank.attribute.reader(image), bank, stride, shape)


def describe_concentric(image: Floats, banks: Sequence[FilterBank], stride: int) -> Floats:
    """Descriptors of several patch sizes about the same centres, side by side."""
    largest = max(bank.patch_size for bank in banks)
    shape = grid_shape(image.shape, largest, stride)
    read = banks[0].attribute.reader(image)
    grids = [_describe(read, b, stride, shape, (largest - b.patch_size) // 2) for b in banks]
    return grids[0].vectors if len(banks) == 1 else np.dstack([grid.vectors for grid in grids])


def describe_set(image: Floats, banks: Sequence[FilterBank], stride: int) -> DescriptorSet:
    """All patches of all sizes as one set."""
    parts = []
    for bank in banks:
        grid = describe_grid(image, bank, stride)
        corners = stride * np.indices(grid.weights.shape).reshape(2, -1).T
        centres = ((corners + bank.patch_size / 2) / image.shape[:2]).astype(np.float32)
        parts.append((grid.vectors.reshape(-1, bank.length), centres, grid.weights.ravel()))
    joined = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
    return DescriptorSet(*joined)


def describe_patches(patches: Pixels, bank: FilterBank) -> Floats:
    """One descriptor for each patch of a stack from `Pixels.patches`."""
    size = bank.patch_size
    return _describe(patches.crop, bank, size, (len(patches.weights) // size, 1)).vectors[:, 0]


def _describe(
    read: Reader, bank: FilterBank, stride: int, shape: tuple[int, int], margin: int = 0
) -> DescriptorGrid:
    if shape[0] * shape[1] * bank.length > MAX_VALUES:
        raise InputError(
            f"{shape[0]:,}×{shape[1]:,} patches of {bank.length} dimensions would take more than "
            f"{MAX_VALUES * 4 // 2**30} GB. Use a larger stride or a smaller image."
        )
    vectors = np.empty((*shape, bank.length), np.float32)
    weights = np.empty(shape, np.float32)
    size = bank.patch_size

    def fill(tile: Sequence[tuple[int, int]]) -> None:
        (top, bottom), (left, right) = tile
        rows, cols = bottom - top, right - left
        extent = (rows - 1) * stride + size, (cols - 1) * stride + size
        pixels = read(Region(margin + top * stride, margin + left * stride, *extent))
        table, entries = bank.lookup(pixels.readings)
        if bank.mixing is None:
            out, corner = vectors, (top, left)
        else:
            out, corner = np.empty((rows, cols, len(bank.picks)), np.float32), (0, 0)
        weights[top:bottom, left:right] = _filter(
            read_only(table),
            entries,
            pixels.weights,
            (bank.taps, bank.down, bank.across, bank.picks),
            stride,
            float(bank.attribute.eps),
            out,
            corner,
        )
        if mixing := bank.mixing:
            count = len(bank.picks) - len(mixing.products)
            own = vectors[top:bottom, left:right]
            own[..., :count], own[..., count:] = out[..., :count], 0
            own[..., mixing.components] = out[..., count:] @ mixing.amounts

    parallel_map(fill, _tiles(shape, size, stride))
    return DescriptorGrid(vectors, weights)


@lru_cache(16)
def _tiles(shape: tuple[int, int], size: int, stride: int) -> list[Sequence[tuple[int, int]]]:
    """Even spans of patch rows and columns, each covering about one tile of pixels."""
    most = (max(_TILE, 3 * size) - size) // stride + 1
    edges = (np.linspace(0, count, -(-count // most) + 1).astype(int).tolist() for count in shape)
    return list(product(*map(pairwise, edges)))


@njit(inline="always")
def _sum_block(
    source: Floats, starts: Ints, shift: int, amounts: Floats, taps: Floats, row: int,
    out: Floats, at: int,
) -> None:  # fmt: skip
    """out[at:] = Σₖ amounts[k] · taps[row, k] · source[starts[k] + shift:], one block long."""
    first = second = third = splat(0)
    for k in range(len(starts)):
        amount, start = splat(amounts[k] * taps[np.uintp(row), k]), starts[k] + shift
        first = fma(amount, load(source, start), first)
        second = fma(amount, load(source, start + LANES), second)
        third = fma(amount, load(source, start + 2 * LANES), third)
    store(out, at, first)
    store(out, at + LANES, second)
    store(out, at + 2 * LANES, third)


@compiled(error_model="numpy")
def _filter(
    table: Floats,
    entries: Ints,
    weights: Floats,
    plan: tuple[Floats, Ints, Ints, Ints],
    stride: int,
    eps: float,
    out: Floats,
    corner: tuple[int, int],
) -> Floats:
    """Write one tile's descriptors into `out` at `corner`. Returns the patches' mean weights."""
    taps, down, across, picks = plan
    size = taps.shape[1]
    height, width = weights.shape
    means = np.empty(((height - size) // stride + 1, (width - size) // stride + 1), np.float32)
    pitch = len(down) * _BLOCK
    columns = np.empty(width * pitch, np.float32)
    totals, energies = np.empty(width, np.float32), np.empty(width, np.float32)
    sums = np.empty(len(across) * _BLOCK, np.float32)
    starts, amounts = np.empty(size, np.intp), np.empty(size, np.float32)

    for row in range(means.shape[0]):
        for x in range(width):
            total = energy = np.float32(0)
            for k in range(size):
                y = np.uintp(row * stride + k)
                starts[k], amounts[k] = entries[y, x] * table.shape[1], weights[y, x]
                total += amounts[k]
                energy += amounts[k] * amounts[k]
            totals[x], energies[x] = total, energy
            for p in range(len(down)):
                at = x * pitch + p * _BLOCK
                _sum_block(table, starts, down[p, 1], amounts, taps, down[p, 0], columns, at)

        for col in range(means.shape[1]):
            total = energy = np.float32(0)
            for k in range(size):
                starts[k] = (col * stride + k) * pitch
                total += totals[col * stride + k]
                energy += energies[col * stride + k]
            means[row, col] = total / size**2
            scale = 1 / np.sqrt(energy + eps) if energy > 0 else 0
            for k in range(size):
                amounts[k] = scale
            for p in range(len(across)):
                at = p * _BLOCK
                _sum_block(columns, starts, across[p, 1], amounts, taps, across[p, 0], sums, at)
            descriptor = out[corner[0] + row, corner[1] + col]
            for t in range(len(picks)):
                descriptor[t] = sums[picks[t]]
            for t in range(len(picks), len(descriptor)):
                descriptor[t] = 0
    return means
