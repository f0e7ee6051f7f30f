"""K-SVD: min ‖Y − XD‖ over unit atoms D and codes X with at most K non-zeros in a row."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.compiling import compiled
from kdviewer.core.encoding.codebook import kmeans, nearest_words
from kdviewer.core.sparse.omp import BatchOmp, Codes, unit_rows
from kdviewer.core.threads import one_blas_thread, parallel_map
from kdviewer.progress import check_stop

Update = Literal["approximate", "exact"]

_FEW_USES = 4
_DUPLICATE_COSINE = 0.99
_CHUNK = 1024
_ATOMS_AT_ONCE = 256

_kernel = compiled(error_model="numpy", fastmath={"reassoc", "contract"})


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
    residuals = np.empty_like(signals)
    for remaining in reversed(range(iterations + 1)):
        atoms = np.array(atoms, np.float32, order="C")
        codes, errors = _coded(signals, BatchOmp(atoms), n_nonzero, None, residuals)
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
    residuals = np.empty_like(signals)
    codes, _ = _coded(signals, BatchOmp(atoms), n_nonzero, tol, residuals)
    return _updated(atoms, codes, codes.usage(len(atoms)), residuals, "approximate")


def _coded(
    signals: Floats, pursuit: BatchOmp, n_nonzero: int, tol: float | None, residuals: Floats
) -> tuple[Codes, Floats]:
    """The codes and their squared errors. Fills `residuals`."""
    errors = np.empty(len(signals), np.float32)

    def encode_chunk(start: int) -> Codes:
        rows = slice(start, start + _CHUNK)
        codes = pursuit.encode(signals[rows], n_nonzero, tol)
        subtract(
            signals[rows], pursuit.atoms, codes.indices, codes.values, residuals[rows], errors[rows]
        )
        return codes

    return Codes.joined(parallel_map(encode_chunk, range(0, len(signals), _CHUNK))), errors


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
    atoms = atoms.copy()
    starts = np.concatenate([[0], usage.cumsum()])
    users, weights = np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.float32)
    _sort_by_atom(codes.indices, codes.values, starts.copy(), users, weights)
    if update == "approximate":
        for first in range(0, len(atoms), _ATOMS_AT_ONCE):
            check_stop()
            some = atoms[first : first + _ATOMS_AT_ONCE]
            _power_steps(some, residuals, starts[first:], users, weights, np.empty_like(atoms[0]))
        return atoms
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
def subtract(
    signals: Floats, atoms: Floats, indices: Ints, values: Floats, residuals: Floats, errors: Floats
) -> None:
    """Fill `residuals` with what the codes leave of the signals, and `errors` with its energy."""
    n_signals, length = signals.shape
    for row in range(n_signals):
        for i in range(length):
            residuals[row, i] = signals[row, i]
        for step in range(values.shape[1]):
            atom, value = np.uintp(indices[row, step]), values[row, step]
            if value == 0:
                continue
            for i in range(length):
                residuals[row, i] -= value * atoms[atom, i]
        error = np.float32(0)
        for i in range(length):
            error += residuals[row, i] * residuals[row, i]
        errors[row] = error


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


@_kernel
def _power_steps(
    atoms: Floats, residuals: Floats, starts: Ints, users: Ints, weights: Floats, new: Floats
) -> None:
    """One power step towards the SVD of each E = residuals + weights ⊗ atom, formed in place."""
    length = len(new)
    for atom in range(len(atoms)):
        direction = atoms[atom]
        for i in range(length):
            new[i] = 0
        for use in range(starts[atom], starts[atom + 1]):
            user, weight = users[use], weights[use]
            for i in range(length):
                residuals[user, i] += weight * direction[i]
                new[i] += weight * residuals[user, i]
        energy = 0.0
        for i in range(length):
            energy += np.float64(new[i]) * new[i]
        if energy > 0:
            for i in range(length):
                direction[i] = new[i] / np.sqrt(energy)
        for use in range(starts[atom], starts[atom + 1]):
            user, weight = users[use], np.float32(0)
            for i in range(length):
                weight += residuals[user, i] * direction[i]
            for i in range(length):
                residuals[user, i] -= weight * direction[i]
