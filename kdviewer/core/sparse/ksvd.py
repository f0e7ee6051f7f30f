"""K-SVD: min ‖Y − XD‖ over unit atoms D and codes X with at most K non-zeros in a row."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numba import njit

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.compiling import compiled
from kdviewer.core.encoding.codebook import kmeans, nearest_words
from kdviewer.core.simd import (
    CACHE_LINE,
    aligned_rows,
    fma,
    of_width,
    prefetch,
    store,
    sum_of_lanes,
)
from kdviewer.core.sparse.omp import BatchOmp, Codes, unit_rows
from kdviewer.core.threads import one_blas_thread
from kdviewer.progress import check_stop

Update = Literal["approximate", "exact"]

_FEW_USES = 4
_DUPLICATE_COSINE = 0.99
_ATOMS_AT_ONCE = 256
_AHEAD = 32  # Residuals on their way from memory, while an earlier one is worked on.

_load, _splat = of_width(CACHE_LINE)
_kernel = compiled(error_model="numpy")


@dataclass(frozen=True)
class Iteration:
    """A dictionary, and how OMP codes the training signals with it."""

    atoms: Floats
    error: float  # Root mean square over all values of all signals.
    usage: Ints  # How many signals use each atom.


def sampled_atoms(signals: Floats, n_atoms: int, seed: int | None) -> Floats:
    """Random non-zero signals at unit length, and random directions once those run out."""
    rng = np.random.default_rng(seed)
    picked = signals[rng.permutation(np.flatnonzero(signals.any(axis=1)))[:n_atoms]]
    invented = rng.standard_normal((n_atoms - len(picked), signals.shape[1]))
    return unit_rows(np.concatenate([picked, invented]))


def ksvd_steps(
    signals: Floats, atoms: Floats, n_nonzero: int, iterations: int, update: Update = "approximate"
) -> Iterator[Iteration]:
    """Learn from the unit rows `atoms`. Yields that start, then one record an iteration."""
    peak = float(max(signals.max(), -signals.min()))
    # Squares of very large or small values would leave float32's range.
    scale = 1.0 if peak == 0 or 1e-6 < peak < 1e6 else peak
    signals = np.ascontiguousarray(signals if scale == 1 else signals / scale, np.float32)
    residuals = aligned_rows(*signals.shape)
    for remaining in reversed(range(iterations + 1)):
        atoms = np.array(atoms, np.float32, order="C")
        codes, errors = encode_and_subtract(signals, BatchOmp(atoms), n_nonzero, None, residuals)
        usage = codes.usage(len(atoms))
        error = scale * float(np.sqrt(errors.sum(dtype=np.float64) / signals.size))
        yield Iteration(atoms, error, usage)
        if remaining:
            with one_blas_thread():
                atoms = _updated(atoms, codes, usage, residuals, update)
                _replace_useless(atoms, usage, signals, errors)


def ksvd_round(signals: Floats, atoms: Floats, n_nonzero: int, tol: float) -> Floats:
    """The atoms after one round on float32 signals, each coded to a squared residual of `tol`.

    None is replaced: on noisy signals, the worst fitted one would bring its noise along.
    """
    residuals = aligned_rows(*signals.shape)
    codes, _ = encode_and_subtract(signals, BatchOmp(atoms), n_nonzero, tol, residuals)
    return _updated(atoms, codes, codes.usage(len(atoms)), residuals, "approximate")


def encode_and_subtract(
    signals: Floats, pursuit: BatchOmp, n_nonzero: int, tol: float | None, residuals: Floats
) -> tuple[Codes, Floats]:
    """The codes and their squared errors. Fills `residuals`, which are `aligned_rows`."""
    atoms, errors = _lined(pursuit.atoms), np.empty(len(signals), np.float32)

    def subtract(rows: slice, codes: Codes) -> None:
        _subtract(signals[rows], atoms, codes.indices, codes.values, residuals[rows], errors[rows])

    return pursuit.encode(signals, n_nonzero, tol, each_chunk=subtract), errors


def _lined(rows: Floats) -> Floats:
    """A copy whose rows fill whole cache lines."""
    lined = aligned_rows(*rows.shape)
    lined[:, : rows.shape[1]] = rows
    return lined


def coherence(atoms: Floats) -> Floats:
    """Each unit atom's largest |cosine| with another."""
    return np.concatenate([cosines.max(axis=1) for _, cosines in _cosine_bands(atoms)])


def _cosine_bands(atoms: Floats) -> Iterator[tuple[int, Floats]]:
    """|Cosines| between different atoms, a band of rows at a time, with its first row's index."""
    for first in range(0, len(atoms), _ATOMS_AT_ONCE):
        check_stop()
        cosines = np.abs(atoms[first : first + _ATOMS_AT_ONCE] @ atoms.T)
        np.fill_diagonal(cosines[:, first:], 0)
        yield first, cosines


def kmeans_error(signals: Floats, n_centres: int) -> float:
    """The error of k-means, which is K-SVD with one atom a signal and its coefficient at one."""
    centres = kmeans(signals, n_centres)
    return float(np.sqrt(np.mean(np.square(signals - centres[nearest_words(signals, centres)]))))


def _updated(atoms: Floats, codes: Codes, usage: Ints, residuals: Floats, update: Update) -> Floats:
    """Refit each atom in turn with its coefficients (Reubold, Eq. 23). `residuals` follow."""
    length, atoms = atoms.shape[1], _lined(atoms)
    starts = np.concatenate([[0], usage.cumsum()])
    users, weights = np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.float32)
    _sort_by_atom(codes.indices, codes.values, starts.copy(), users, weights)
    if update == "approximate":
        for first in range(0, len(atoms), _ATOMS_AT_ONCE):
            check_stop()
            some = atoms[first : first + _ATOMS_AT_ONCE]
            _power_steps(some, residuals, starts[first:], users, weights, _lined(atoms[:1])[0])
        return atoms[:, :length]
    atoms, residuals = atoms[:, :length], residuals[:, :length]
    for atom in np.flatnonzero(usage):
        check_stop()
        own = slice(starts[atom], starts[atom + 1])
        target = residuals[users[own]] + np.outer(weights[own], atoms[atom])
        # The product has the same leading direction, and is smaller when users are many.
        small = target.T @ target if len(target) > target.shape[1] else target
        direction = np.linalg.svd(small, full_matrices=False)[2][0]
        atoms[atom] = direction if direction @ atoms[atom] >= 0 else -direction
        residuals[users[own]] = target - np.outer(target @ direction, direction)
    return atoms


def _replace_useless(atoms: Floats, usage: Ints, signals: Floats, errors: Floats) -> None:
    """Give the places of rare and duplicate atoms to the worst fitted signals."""
    # With few signals per atom, all would count as rare.
    rare = usage < np.clip(usage.mean() / _FEW_USES, 1, _FEW_USES)
    alike = (np.tril(band > _DUPLICATE_COSINE, first) for first, band in _cosine_bands(atoms))
    duplicate = np.concatenate([band.any(axis=1) for band in alike])
    useless = np.flatnonzero(rare | duplicate)[: np.count_nonzero(errors)]
    if len(useless):
        worst = np.argpartition(errors, -len(useless))[-len(useless) :]
        atoms[useless] = unit_rows(signals[worst])


@_kernel
def _subtract(
    signals: Floats, atoms: Floats, indices: Ints, values: Floats, residuals: Floats, errors: Floats
) -> None:
    """Fill `residuals` with what the codes leave of the signals, and `errors` with its energy.

    Rows of `atoms` and `residuals` are padded with zeros to whole cache lines.
    """
    width = residuals.shape[1]
    for row in range(len(signals)):
        for i in range(signals.shape[1]):
            residuals[row, i] = signals[row, i]
    for row in range(len(signals)):
        energy = _splat(0)
        for at in range(0, width, CACHE_LINE):
            left = _load(residuals, row * width + at)
            for step in range(values.shape[1]):
                if values[row, step] != 0:
                    atom = _load(atoms, indices[row, step] * width + at)
                    left = fma(_splat(-values[row, step]), atom, left)
            store(residuals, row * width + at, left)
            energy = fma(left, left, energy)
        errors[row] = sum_of_lanes(energy)


@_kernel
def _sort_by_atom(
    indices: Ints, values: Floats, places: Ints, users: Ints, weights: Floats
) -> None:
    for row in range(values.shape[0]):
        for step in range(values.shape[1]):
            if values[row, step] != 0:
                atom = indices[row, step]
                users[places[atom]], weights[places[atom]] = row, values[row, step]
                places[atom] += 1


@njit(forceinline=True)
def _coming(users: Ints, use: int) -> int:
    """The user whose residual should be fetched now."""
    return int(users[np.uintp(min(use + _AHEAD, len(users) - 1))])


@_kernel
def _power_steps(
    atoms: Floats, residuals: Floats, starts: Ints, users: Ints, weights: Floats, new: Floats
) -> None:
    """One power step towards the SVD of each E = residuals + weights ⊗ atom, never formed."""
    width = len(new)
    lines = range(0, width, CACHE_LINE)
    for atom in range(len(atoms)):
        uses = range(np.uintp(starts[atom]), np.uintp(starts[atom + 1]))
        for i in range(width):
            new[i] = 0
        mass = 0.0
        for use in uses:
            row, weight = users[use] * width, weights[use]
            coming = _coming(users, use) * width
            mass += np.float64(weight) ** 2
            for at in lines:
                prefetch(residuals, coming + at)
                store(new, at, fma(_splat(weight), _load(residuals, row + at), _load(new, at)))
        energy = 0.0
        for i in range(width):
            new[i] += mass * atoms[atom, i]
            energy += np.float64(new[i]) ** 2
        if not energy > 0:
            continue
        cosine, shrink = np.float32(0), 1 / np.sqrt(energy)
        for i in range(width):
            new[i] *= shrink
            cosine += new[i] * atoms[atom, i]
        for use in uses:
            row, products = users[use] * width, _splat(0)
            coming = _coming(users, use) * width
            for at in lines:
                prefetch(residuals, coming + at)
                products = fma(_load(residuals, row + at), _load(new, at), products)
            refitted = sum_of_lanes(products) + weights[use] * cosine
            before, after = _splat(weights[use]), _splat(-refitted)
            for at in lines:
                whole = fma(before, _load(atoms, atom * width + at), _load(residuals, row + at))
                store(residuals, row + at, fma(after, _load(new, at), whole))
        for i in range(width):
            atoms[atom, i] = new[i]
