"""The compiled loops of batch and tree OMP, which docs/sparse-coding.md derives.

Eight signals advance together. The search for each one's next atom runs along the atoms, and the
least-squares refit, too short to vectorise alone, runs across the eight. Scratch arrays therefore
end in an axis of `LANES`. Indices are unsigned, which spares numba's test for negative ones.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.compiling import compiled
from kdviewer.core.simd import (
    LANES,
    fma,
    if_greater,
    larger,
    load,
    splat,
    sqrt,
    store,
    tag_of_largest,
    tagged,
)

TILE = 4 * LANES  # Atoms searched at once; tables are padded to whole tiles.
_NEGLIGIBLE = 2e-6  # A correlation this small, relative to a signal's first, is rounding error.
_DEPENDENT = 2e-6  # An atom this near the span of those chosen, in squared distance, adds nothing.
_ROUNDING = 2e-6  # The share of a signal's energy that its fit may seem to explain, and not.

_kernel = compiled(error_model="numpy")
_step = njit(forceinline=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)


class Fit(NamedTuple):
    """Scratch space for the searches and least-squares fits of eight signals."""

    factor: Floats
    projections: Floats
    weights: Floats
    offsets: Ints  # Where each chosen atom's row starts in the table that is searched.
    peaks: Floats  # For each signal, the largest `tagged` values that its search met,
    tiles: Floats  # and where their tiles start.


def new_fit(n_nonzero: int) -> Fit:
    """The arrays are flat, so that their strides are constants to the compiler."""
    sizes = (n_nonzero**2, n_nonzero, n_nonzero, LANES, LANES)
    factor, projections, weights, peaks, tiles = (np.zeros(n * LANES, np.float32) for n in sizes)
    return Fit(factor, projections, weights, np.zeros(n_nonzero * LANES, np.intp), peaks, tiles)


@_kernel
def multiply(signals: Floats, probes: Floats, products: Floats) -> None:
    """`products = signals @ probes`, for probes so few that BLAS would mostly be packing them.

    Rows of `probes` are padded to whole pairs of vectors; those of `products` may be longer.
    """
    n_signals, length = signals.shape
    width, pitch = probes.shape[1], products.shape[1]
    last = n_signals - 1
    for first in range(0, n_signals, 4):
        a, b, c, d = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
        for at in range(0, width, 2 * LANES):
            a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = splat(0)
            for i in range(length):
                left, right = load(probes, i * width + at), load(probes, i * width + at + LANES)
                value = splat(signals[np.uintp(a), i])
                a0, a1 = fma(value, left, a0), fma(value, right, a1)
                value = splat(signals[np.uintp(b), i])
                b0, b1 = fma(value, left, b0), fma(value, right, b1)
                value = splat(signals[np.uintp(c), i])
                c0, c1 = fma(value, left, c0), fma(value, right, c1)
                value = splat(signals[np.uintp(d), i])
                d0, d1 = fma(value, left, d0), fma(value, right, d1)
            _store_pair(products, a * pitch + at, a0, a1)
            _store_pair(products, b * pitch + at, b0, b1)
            _store_pair(products, c * pitch + at, c0, c1)
            _store_pair(products, d * pitch + at, d0, d1)


@_step
def _store_pair(array: Floats, at: int, left: object, right: object) -> None:
    store(array, at, left)
    store(array, at + LANES, right)


@_step
def _at(row: int, lane: int) -> np.uintp:
    return np.uintp(row * LANES + lane)


@_step
def _search(start: Floats, row: int, table: Floats, fit: Fit, lane: int, step: int) -> None:
    """Scan the residual's correlations, `start[row]` less the chosen rows of `table`."""
    width = start.shape[1]
    best = best_tile = here = splat(0)
    for tile in range(width // TILE):
        at = row * width + tile * TILE
        a, b = load(start, at), load(start, at + 8)
        c, d = load(start, at + 16), load(start, at + 24)
        for earlier in range(step):
            weight = splat(fit.weights[_at(earlier, lane)])
            at = fit.offsets[_at(earlier, lane)] + tile * TILE
            a, b = fma(weight, load(table, at), a), fma(weight, load(table, at + 8), b)
            c, d = fma(weight, load(table, at + 16), c), fma(weight, load(table, at + 24), d)
        a = larger(larger(tagged(a, 0), tagged(b, 8)), larger(tagged(c, 16), tagged(d, 24)))
        best_tile = if_greater(a, best, here, best_tile)
        best = larger(a, best)
        here = here + splat(TILE)
    store(fit.peaks, lane * LANES, best)
    store(fit.tiles, lane * LANES, best_tile)


@_step
def _winner(fit: Fit, lane: int, count: int) -> int:
    tag = tag_of_largest(load(fit.peaks, lane * LANES))
    found: int = int(fit.tiles[_at(lane, tag & 7)]) + tag
    return found if found < count else 0  # Padding can win if a signal is not finite.


@_step
def _refit(step: int, fit: Fit) -> None:
    """Take one more atom into eight least-squares fits; `weights` become minus the coefficients.

    On entry row `step` of `factor` holds the new atom's products with the earlier ones, and
    that of `projections` its product with the signal. They become a row of the Cholesky factor L,
    with its diagonal inverted, and an entry of L⁻¹Dᵀy. A useless atom gets the coefficient zero.
    """
    factor, projections, weights = fit.factor, fit.projections, fit.weights
    zero, one = splat(0), splat(1)
    pitch = len(weights)
    row = step * pitch
    distance = one
    correlation = load(projections, step * LANES)
    for i in range(step):
        entry = load(factor, row + i * LANES)
        for j in range(i):
            entry = entry - load(factor, i * pitch + j * LANES) * load(factor, row + j * LANES)
        entry = entry * load(factor, i * pitch + i * LANES)
        store(factor, row + i * LANES, entry)
        distance = distance - entry * entry
        correlation = correlation - entry * load(projections, i * LANES)
    inverse = if_greater(distance, splat(_DEPENDENT), one / sqrt(distance), zero)
    floor = abs(load(projections, 0)) * splat(_NEGLIGIBLE)
    inverse = if_greater(abs(correlation), floor, inverse, zero)
    store(factor, row + step * LANES, inverse)
    store(projections, step * LANES, correlation * inverse)
    for back in range(step + 1):
        i = step - back
        weight = zero - load(projections, i * LANES)
        for later in range(back):
            j = step - later
            weight = weight - load(factor, j * pitch + i * LANES) * load(weights, j * LANES)
        store(weights, i * LANES, weight * load(factor, i * pitch + i * LANES))


@_step
def _choose(
    step: int, first: int, lane: int, correlations: Floats, gram: Floats, indices: Ints, fit: Fit
) -> None:
    """Hand the winner of a lane's search to `_refit`."""
    signal, atom = np.uintp(first + lane), _winner(fit, lane, len(gram))
    indices[signal, step] = atom
    fit.offsets[_at(step, lane)] = atom * gram.shape[1]
    fit.projections[_at(step, lane)] = correlations[signal, np.uintp(atom)]
    for earlier in range(step):
        product = gram.flat[np.uintp(fit.offsets[_at(earlier, lane)] + atom)]
        fit.factor[_at(step * indices.shape[1] + earlier, lane)] = product


@_step
def _batch_step(
    step: int, first: int, lanes: int, correlations: Floats, gram: Floats, indices: Ints, fit: Fit
) -> None:
    # Two loops, so that the processor overlaps the long waits of the second.
    for lane in range(lanes):
        _search(correlations, first + lane, gram, fit, lane, step)
    for lane in range(lanes):
        _choose(step, first, lane, correlations, gram, indices, fit)
    _refit(step, fit)


@_step
def _report(first: int, lanes: int, steps: int, fit: Fit, values: Floats) -> None:
    for step in range(steps):
        for lane in range(lanes):
            values[np.uintp(first + lane), step] = -fit.weights[_at(step, lane)]


@_kernel
def batch_omp(correlations: Floats, gram: Floats, indices: Ints, values: Floats, fit: Fit) -> None:
    """Fill `indices` and `values` (n, K) from Dᵀy (n, width) and DᵀD (m, width)."""
    n_signals, n_nonzero = values.shape
    for first in range(0, n_signals, LANES):
        lanes = LANES if first + LANES <= n_signals else n_signals - first
        block = (first, lanes, correlations, gram, indices, fit)
        # The first steps are so short that loops would dominate them; constants unroll those.
        _batch_step(np.intp(0), *block)
        if n_nonzero > 1:
            _batch_step(np.intp(1), *block)
        if n_nonzero > 2:
            _batch_step(np.intp(2), *block)
        if n_nonzero > 3:
            _batch_step(np.intp(3), *block)
        for step in range(4, n_nonzero):
            _batch_step(step, *block)
        _report(first, lanes, n_nonzero, fit, values)


@compiled(fastmath={"reassoc", "contract"})
def energies(signals: Floats) -> Floats:
    """Squared lengths in float64, raised a little so that rounding never ends a pursuit early."""
    totals = np.empty(len(signals))
    for row in range(len(signals)):
        total = 0.0
        for i in range(signals.shape[1]):
            total += np.float64(signals[row, i]) ** 2
        totals[row] = total * (1 + _ROUNDING)
    return totals


@_step
def _offer_nothing(step: int, fit: Fit) -> None:
    """A lane that is then given no atom keeps its fit through `_refit`."""
    store(fit.projections, step * LANES, splat(0))
    for earlier in range(step):
        store(fit.factor, step * len(fit.weights) + earlier * LANES, splat(0))


@_step
def _deduct(step: int, first: int, lanes: int, fit: Fit, excess: Floats) -> bool:
    """Take off the energy that this step explained, and tell whether any signal needs more."""
    unfinished = False
    for lane in range(lanes):
        signal, gain = np.uintp(first + lane), np.float64(fit.projections[_at(step, lane)]) ** 2
        excess[signal] = excess[signal] - gain if gain > 0 else 0
        unfinished |= excess[signal] > 0
    return unfinished


@_kernel
def bounded_omp(
    correlations: Floats, gram: Floats, excess: Floats, indices: Ints, values: Floats, fit: Fit
) -> None:
    """`batch_omp` into zeros, until each signal has lost its `excess` of energy."""
    n_signals, n_nonzero = values.shape
    for first in range(0, n_signals, LANES):
        lanes = min(LANES, n_signals - first)
        for step in range(n_nonzero):
            _offer_nothing(step, fit)
            for lane in range(lanes):
                if excess[np.uintp(first + lane)] > 0:
                    _search(correlations, first + lane, gram, fit, lane, step)
            for lane in range(lanes):
                if excess[np.uintp(first + lane)] > 0:
                    _choose(step, first, lane, correlations, gram, indices, fit)
            _refit(step, fit)
            if not _deduct(step, first, lanes, fit, excess):
                break
        _report(first, lanes, step + 1, fit, values)


@njit(forceinline=True, fastmath={"reassoc", "contract"})
def _dot(first: Floats, second: Floats) -> np.float32:
    total = np.float32(0)
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@_step
def _best_member(members: Ints, atoms: Floats, residual: Floats) -> int:
    best, best_size = members[0], np.float32(0)
    for member in members:
        size = abs(_dot(atoms[member], residual))
        if size > best_size:
            best, best_size = member, size
    return best


@_kernel
def tree_omp(
    signals: Floats,
    correlations: Floats,
    table: Floats,
    atoms: Floats,
    members: Ints,
    starts: Ints,
    indices: Ints,
    values: Floats,
    fit: Fit,
    residual: Floats,
    excess: Floats | None,
) -> None:
    """Fill `indices` and `values` (n, K) from Cᵀy (n, width) and DᵀC (m, width).

    The atoms of group g are `members[starts[g] : starts[g + 1]]`. `excess` is as in
    `bounded_omp`; without it, numba compiles its branches away.
    """
    n_signals, n_nonzero = values.shape
    for first in range(0, n_signals, LANES):
        lanes = LANES if first + LANES <= n_signals else n_signals - first
        for step in range(n_nonzero):
            if excess is not None:
                _offer_nothing(step, fit)
            for lane in range(lanes):
                row = first + lane
                if excess is not None and not excess[row] > 0:
                    continue
                signal = signals[row]
                for i in range(len(signal)):
                    residual[i] = signal[i]
                for earlier in range(step):
                    weight, chosen = fit.weights[_at(earlier, lane)], atoms[indices[row, earlier]]
                    for i in range(len(signal)):
                        residual[i] += weight * chosen[i]
                _search(correlations, row, table, fit, lane, step)
                group = _winner(fit, lane, len(starts) - 1)
                atom = _best_member(members[starts[group] : starts[group + 1]], atoms, residual)
                indices[row, step] = atom
                fit.offsets[_at(step, lane)] = atom * table.shape[1]
                fit.projections[_at(step, lane)] = _dot(atoms[atom], signal)
                for earlier in range(step):
                    fit.factor[_at(step * n_nonzero + earlier, lane)] = _dot(
                        atoms[atom], atoms[indices[row, earlier]]
                    )
            _refit(step, fit)
            if excess is not None and not _deduct(step, first, lanes, fit, excess):
                break
        _report(first, lanes, step + 1, fit, values)
