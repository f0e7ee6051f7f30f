"""The engine's inner loops: separable filters over the channels of every patch in a tile.

A tile is read one row of pixels at a time, so that the row's channels stay in the fastest cache.
Each row is filtered across, and once a patch has all its rows, those results are filtered down.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from kdviewer.core.arrays import Floats, Ints, read_only
from kdviewer.core.compiling import compiled
from kdviewer.core.kdes.lookup import look_up_row
from kdviewer.core.simd import LANES, fma, load, splat, store

# A pass puts one block of channels under up to four filters. Its twelve sums fit in registers.
BLOCK = 3 * LANES
_FILTERS = 4


class Plan(NamedTuple):
    taps: Floats  # (filters, patch size in whole vectors)
    across: Ints  # Passes over the channels
    down: Ints  # Passes over the results of `across`
    terms: Ints  # Where the products that are mixed lie in the results of `down`
    amounts: Floats  # A table with a row for each term
    mix: Ints  # Passes over `amounts`, whose results follow those of `down`
    picks: Ints  # Where each component lies in all those results


def plan_passes(places: Ints, filters: Ints) -> tuple[Ints, Ints]:
    """The passes that put the channel at each place under its filter, and each result's place.

    A pass is a row of: where its block starts, where its results start, their number, the filters.
    """
    block, lane = np.divmod(places, BLOCK)
    pairs, which = np.unique(np.stack([block, filters], axis=1), axis=0, return_inverse=True)
    passes: list[list[int]] = []
    for result, (source, chosen) in enumerate(pairs.tolist()):
        if not passes or passes[-1][0] != source * BLOCK or passes[-1][2] == _FILTERS:
            passes.append([source * BLOCK, result * BLOCK, 0] + [0] * _FILTERS)
        passes[-1][3 + passes[-1][2]] = chosen
        passes[-1][2] += 1
    return read_only(np.array(passes, np.intp).reshape(-1, 3 + _FILTERS)), which * BLOCK + lane


@njit(inline="always")
def _results(passes: Ints) -> int:
    return int(passes[-1, 1] + passes[-1, 2] * BLOCK) if len(passes) else 0


@njit
def _added(sums: Any, amount: float, block: Any) -> Any:
    each = splat(amount)
    return fma(each, block[0], sums[0]), fma(each, block[1], sums[1]), fma(each, block[2], sums[2])


@njit(_nrt=False)
def _load_block(source: Floats, at: int) -> Any:
    return load(source, at), load(source, at + LANES), load(source, at + 2 * LANES)


@njit(_nrt=False)
def _store_block(out: Floats, at: int, block: Any) -> None:
    store(out, at, block[0])
    store(out, at + LANES, block[1])
    store(out, at + 2 * LANES, block[2])


@njit(_nrt=False, forceinline=True)  # Counting references would take as long as the sums.
def _run(
    passes: Ints, source: Floats, starts: Ints, first: int, size: int, taps: Floats,
    out: Floats, at: int,
) -> None:  # fmt: skip
    """For each block and filter, Σₖ taps[filter, k] · source[starts[first + k] + block]."""
    for p in range(len(passes)):
        shift, to, count = passes[p, 0], at + passes[p, 1], passes[p, 2]
        a = b = c = d = (splat(0), splat(0), splat(0))
        for k in range(size):
            block = _load_block(source, starts[np.uintp(first + k)] + shift)
            a = _added(a, taps[np.uintp(passes[p, 3]), k], block)
            if count > 1:
                b = _added(b, taps[np.uintp(passes[p, 4]), k], block)
            if count > 2:
                c = _added(c, taps[np.uintp(passes[p, 5]), k], block)
                d = _added(d, taps[np.uintp(passes[p, 6]), k], block)
        _store_block(out, to, a)
        if count > 1:
            _store_block(out, to + BLOCK, b)
        if count > 2:
            _store_block(out, to + 2 * BLOCK, c)
        if count > 3:
            _store_block(out, to + 3 * BLOCK, d)


@njit(_nrt=False)
def _sum_down(weights: Floats, top: int, size: int, totals: Floats, energies: Floats) -> None:
    """Σ w and Σ w² in each column of a row of patches."""
    for x in range(len(totals)):
        totals[x] = energies[x] = 0
    for y in range(top, top + size):
        for x in range(len(totals)):
            weight = weights[np.uintp(y), x]
            totals[x] += weight
            energies[x] += weight * weight


@compiled(error_model="numpy")
def filter_tile(
    tables: Floats, steps: int, smooth: bool, readings: Floats, weights: Floats,
    plan: Plan, size: int, stride: int, eps: float,
    out: Floats, means: Floats, corner: tuple[int, int],
) -> None:  # fmt: skip
    """Write the descriptors and mean weights of a tile, (images, height, width), at `corner`.

    The first four arguments are what a `Lookup` gives.
    """
    taps, across, down, terms, amounts, mix, picks = plan
    count, height, width = weights.shape
    cols, pitch, mixed = (width - size) // stride + 1, _results(across), _results(down)
    line = np.zeros((width + 2) * tables.shape[2], np.float32)
    source, table_of_amounts = line if smooth else tables.ravel(), amounts.ravel()
    starts, fractions = np.empty(3 * width, np.int32), np.zeros(3 * width, np.float32)
    row_weights = np.zeros(width + LANES, np.float32)
    weighted, products = np.empty(taps.shape, np.float32), np.empty((1, len(terms)), np.float32)
    recent = np.empty(cols * size * pitch, np.float32)  # The last rows of each patch across
    slots, term_starts = np.empty(size, np.int32), np.empty(len(terms), np.int32)
    sums = np.zeros(mixed + _results(mix), np.float32)
    totals, energies = np.zeros(width, np.float32), np.zeros(width, np.float32)
    for t in range(len(terms)):
        term_starts[t] = t * amounts.shape[1]

    for image in range(count):
        for y in range(height):
            if y % stride >= size:
                continue
            look_up_row(tables, steps, smooth, readings[image, y], starts, fractions, line)
            for x in range(width):
                row_weights[x] = weights[image, y, x]
            slot = y % size
            for col in range(cols):
                for k in range(0, size, LANES):
                    weight = load(row_weights, col * stride + k)
                    for f in range(len(taps)):
                        at = f * taps.shape[1] + k
                        store(weighted, at, load(taps, at) * weight)
                at = (col * size + slot) * pitch
                _run(across, source, starts, col * stride, size, weighted, recent, at)

            top = y + 1 - size
            if top < 0 or top % stride:
                continue
            row = corner[0] + top // stride
            _sum_down(weights[image], top, size, totals, energies)
            for k in range(size):
                slots[k] = (top + k) % size * pitch
            for col in range(cols):
                total = energy = np.float32(0)
                for k in range(size):
                    total += totals[np.uintp(col * stride + k)]
                    energy += energies[np.uintp(col * stride + k)]
                place = image, row, corner[1] + col
                means[place] = total / size**2
                _run(down, recent[col * size * pitch :], slots, 0, size, taps, sums, 0)
                for t in range(len(terms)):
                    products[0, t] = sums[terms[t]]
                _run(mix, table_of_amounts, term_starts, 0, len(terms), products, sums, mixed)
                scale = np.float32(1 / np.sqrt(energy + eps) if energy > 0 else 0)
                descriptor = out[place]
                for t in range(len(picks)):
                    descriptor[t] = scale * sums[picks[t]]
                for t in range(len(picks), len(descriptor)):
                    descriptor[t] = 0
