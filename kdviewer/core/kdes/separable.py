"""The engine's inner loops: separable filters over the channels of every patch in a tile.

A tile is read one row of pixels at a time, so that the row's channels stay in the fastest cache.
Each row is filtered across, and once a patch has all its rows, those results are filtered down.
"""

from typing import Any, NamedTuple

import numpy as np

from kdviewer.core.arrays import Floats, Ints, read_only
from kdviewer.core.compiling import compiled
from kdviewer.core.kdes.lookup import inner, look_up_row
from kdviewer.core.simd import LANES, fma, load, splat, store

# A pass puts one block of channels under up to four filters. Its twelve sums fit in registers.
BLOCK = 3 * LANES
_FILTERS = 4


class Plan(NamedTuple):
    """Which passes give a descriptor's components."""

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


@inner
def _results(passes: Ints) -> Any:
    """How many values the passes write."""
    return passes[-1, 1] + passes[-1, 2] * BLOCK if len(passes) else 0


@inner
def _added(sums: Any, amount: float, block: Any) -> Any:
    each = splat(amount)
    return fma(each, block[0], sums[0]), fma(each, block[1], sums[1]), fma(each, block[2], sums[2])


@inner
def _load_block(source: Floats, at: int) -> Any:
    return load(source, at), load(source, at + LANES), load(source, at + 2 * LANES)


@inner
def _store_block(out: Floats, at: int, block: Any) -> None:
    store(out, at, block[0])
    store(out, at + LANES, block[1])
    store(out, at + 2 * LANES, block[2])


@inner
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


@inner
def _weigh(taps: Floats, weights: Floats, first: int, out: Floats) -> None:
    """out[filter, k] = taps[filter, k] · weights[first + k]."""
    for k in range(0, taps.shape[1], LANES):
        weight = load(weights, first + k)
        for row in range(len(taps)):
            at = row * taps.shape[1] + k
            store(out, at, load(taps, at) * weight)


@inner
def _sum_down(weights: Floats, top: int, size: int, totals: Floats, energies: Floats) -> None:
    """Σ w and Σ w² in each column of a row of patches."""
    for x in range(len(totals)):
        totals[x] = energies[x] = 0
    for y in range(top, top + size):
        for x in range(len(totals)):
            weight = weights[np.uintp(y), x]
            totals[x] += weight
            energies[x] += weight * weight


@inner
def _pick(sums: Floats, picks: Ints, scale: float, descriptor: Floats) -> None:
    for t in range(len(picks)):
        descriptor[t] = scale * sums[picks[t]]
    for t in range(len(picks), len(descriptor)):
        descriptor[t] = 0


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
    zero = np.intp(0)  # For a literal 0, numba would compile `_run` again.

    # For one row of pixels. Vectors are read past its end, so what lies there must be harmless.
    line = np.zeros((width + 2) * tables.shape[2], np.float32)
    row_weights, fractions = np.zeros(width + LANES, np.float32), np.empty(3 * width, np.float32)
    source, starts = line if smooth else tables.ravel(), np.empty(3 * width, np.int32)
    weighted = np.empty(taps.shape, np.float32)
    # For one row of patches: each one's last rows filtered across, in a ring of `size` slots.
    recent, slots = np.empty(cols * size * pitch, np.float32), np.empty(size, np.int32)
    totals, energies = np.empty(width, np.float32), np.empty(width, np.float32)
    # For one patch
    sums, mixing = np.empty(mixed + _results(mix), np.float32), amounts.ravel()
    products, term_starts = np.empty((1, len(terms)), np.float32), np.empty(len(terms), np.int32)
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
                _weigh(taps, row_weights, col * stride, weighted)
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
                _run(down, recent, slots, zero, size, taps, sums, zero)
                for k in range(size):
                    slots[k] += size * pitch
                for t in range(len(terms)):
                    products[0, t] = sums[terms[t]]
                _run(mix, mixing, term_starts, zero, len(terms), products, sums, mixed)
                scale = np.float32(1 / np.sqrt(energy + eps) if energy > 0 else 0)
                _pick(sums, picks, scale, out[place])
