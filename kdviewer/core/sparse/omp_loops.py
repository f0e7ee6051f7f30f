"""The compiled loops of batch and tree OMP, which docs/sparse-coding.md derives.

Several signals advance together. The search for each one's next atom runs along the atoms, and the
least-squares refit, too short to vectorise alone, runs across the signals. Scratch arrays therefore
end in an axis of `LANES`. Indices are unsigned, which spares numba's test for negative ones.
"""

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numba import njit

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.compiling import compiled
from kdviewer.core.simd import (
    WIDEST,
    aligned_rows,
    fma,
    if_greater,
    larger,
    of_width,
    sqrt,
    store,
    tag_of_largest,
    tagged_peaks,
)

LANES = WIDEST  # Signals that advance together.
TILE = 32  # Atoms searched at once; tables are padded to whole tiles.
PANEL = 2 * WIDEST  # Atoms multiplied at once, by six signals: twelve registers of sums.
_NEGLIGIBLE = 2e-6  # A correlation this small, relative to a signal's first, is rounding error.
_DEPENDENT = 2e-6  # An atom this near the span of those chosen, in squared distance, adds nothing.
_ROUNDING = 2e-6  # The share of a signal's energy that its fit may seem to explain, and not.

_load_tile, _splat_tile = of_width(TILE)
_load_panel, _splat_panel = of_width(PANEL)
load, splat = of_width(LANES)
_kernel = compiled(error_model="numpy")
_step = njit(forceinline=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)


class Fit(NamedTuple):
    """Scratch space for the searches and least-squares fits of `LANES` signals."""

    factor: Floats
    projections: Floats
    weights: Floats
    offsets: Ints  # Where each chosen atom's row starts in the table that is searched.
    peaks: Floats  # For each signal, the `tagged_peaks` that its search met,
    tiles: Floats  # and where their tiles start.


def new_fit(n_nonzero: int) -> Fit:
    """The arrays are flat, so that their strides are constants to the compiler."""
    sizes = (n_nonzero**2, n_nonzero, n_nonzero, LANES, LANES)
    memory = aligned_rows(1, sum(sizes) * LANES)[0]
    memory.fill(0)
    ends = pairwise(accumulate((size * LANES for size in sizes), initial=0))
    factor, projections, weights, peaks, tiles = (memory[start:end] for start, end in ends)
    return Fit(factor, projections, weights, np.zeros(n_nonzero * LANES, np.intp), peaks, tiles)


@_kernel
def multiply(signals: Floats, panels: Floats, products: Floats) -> None:
    """Fill `products` (n, width) from signals (n, d) and probes as (width / PANEL, d, PANEL).

    BLAS would pack the probes so at every call, and clear the products first.
    """
    n_signals, length = signals.shape
    pitch, last = products.shape[1], n_signals - 1
    for panel in range(len(panels)):
        for a in range(0, n_signals, 6):
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            e, f = min(a + 4, last), min(a + 5, last)
            sum_a = sum_b = sum_c = sum_d = sum_e = sum_f = _splat_panel(0)
            for i in range(length):
                probes = _load_panel(panels, (panel * length + i) * PANEL)
                sum_a = fma(_splat_panel(signals[np.uintp(a), i]), probes, sum_a)
                sum_b = fma(_splat_panel(signals[np.uintp(b), i]), probes, sum_b)
                sum_c = fma(_splat_panel(signals[np.uintp(c), i]), probes, sum_c)
                sum_d = fma(_splat_panel(signals[np.uintp(d), i]), probes, sum_d)
                sum_e = fma(_splat_panel(signals[np.uintp(e), i]), probes, sum_e)
                sum_f = fma(_splat_panel(signals[np.uintp(f), i]), probes, sum_f)
            at = panel * PANEL
            store(products, a * pitch + at, sum_a)
            store(products, b * pitch + at, sum_b)
            store(products, c * pitch + at, sum_c)
            store(products, d * pitch + at, sum_d)
            store(products, e * pitch + at, sum_e)
            store(products, f * pitch + at, sum_f)


@_step
def _at(row: int, lane: int) -> np.uintp:
    return np.uintp(row * LANES + lane)


@_step
def _search(start: Floats, row: int, table: Floats, fit: Fit, lane: int, step: int) -> None:
    """Scan the residual's correlations, `start[row]` less the chosen rows of `table`."""
    width = start.shape[1]
    best = best_tile = here = splat(0)
    for tile in range(width // TILE):
        left = _load_tile(start, row * width + tile * TILE)
        for earlier in range(step):
            chosen = _load_tile(table, fit.offsets[_at(earlier, lane)] + tile * TILE)
            left = fma(_splat_tile(fit.weights[_at(earlier, lane)]), chosen, left)
        peaks = tagged_peaks(left)
        best_tile = if_greater(peaks, best, here, best_tile)
        best = larger(peaks, best)
        here = here + splat(TILE)
    store(fit.peaks, lane * LANES, best)
    store(fit.tiles, lane * LANES, best_tile)


@_step
def _winner(fit: Fit, lane: int, count: int) -> int:
    tag = tag_of_largest(load(fit.peaks, lane * LANES))
    found: int = int(fit.tiles[_at(lane, tag % LANES)]) + tag
    return found if found < count else 0  # Padding can win if a signal is not finite.


@_step
def _refit(step: int, fit: Fit) -> None:
    """Take one more atom into each lane's least squares; `weights` become minus the coefficients.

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
