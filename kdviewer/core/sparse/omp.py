"""Orthogonal matching pursuit: min ‖y − Dx‖ with at most K non-zeros in x, greedily."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.sparse.omp_loops import TILE, batch_omp, bounded_omp, energies, multiply, new_fit
from kdviewer.core.threads import one_blas_thread, parallel_map
from kdviewer.progress import check_stop

_CACHE_LINE = 16  # In float32 values.
_LEAST_ROWS = 512  # With fewer, BLAS spends its time packing the atoms.
_SMALL_PRODUCT = 2**13  # Up to this many values of probes, `multiply` is quicker than BLAS.
_PIECE = 2**28  # Multiplications between two chances to stop


@dataclass(frozen=True)
class Codes:
    """Each signal's atoms, in the order chosen, and their coefficients; both (n, K).

    A signal that needs fewer than K atoms ends in zero values, whose indices mean nothing.
    """

    indices: Ints
    values: Floats

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        indices, values = [part.indices for part in parts], [part.values for part in parts]
        return cls(np.concatenate(indices), np.concatenate(values))

    def reconstruct(self, atoms: Floats) -> Floats:
        """The signals as these codes describe them, (n, d)."""
        signals = np.zeros((len(self.values), atoms.shape[1]), np.float32)
        for indices, values in zip(self.indices.T, self.values.T, strict=True):
            signals += values[:, None] * atoms[indices]
        return signals

    def of_atom(self, atom: int) -> Floats:
        """One atom's coefficient in every signal, (n,)."""
        return np.asarray(np.where(self.indices == atom, self.values, 0).sum(axis=1))

    def usage(self, n_atoms: int) -> Ints:
        """How many signals use each atom."""
        return np.bincount(self.indices[self.values != 0], minlength=n_atoms)


@dataclass(frozen=True)
class PursuitStep:
    """One step in the coding of one signal."""

    correlations: Floats  # Of every atom with the residual that the step starts from.
    chosen: Ints  # The atoms so far, this step's last.
    coefficients: Floats  # Of those atoms, all fitted anew.
    residual: Floats  # What the step leaves.

    @property
    def winner(self) -> int:
        return int(self.chosen[-1])


class Pursuit(ABC):
    """Codes signals with one dictionary, whose rows have unit length (or are zero)."""

    def __init__(self, atoms: Floats, probes: Floats) -> None:
        """The search correlates residuals with `probes`: the atoms, or their groups' centres."""
        self.atoms = np.array(atoms, np.float32, order="C")
        self._probes = _aligned_rows(probes.shape[1], len(probes), TILE // 2)
        self._probes[:, : len(probes)] = probes.T
        self._table = self._new_products(len(atoms))
        parts = [slice(start, start + _LEAST_ROWS) for start in range(0, len(atoms), _LEAST_ROWS)]
        with one_blas_thread():  # BLAS's own threads would spin on afterwards, and slow the coding.
            parallel_map(lambda rows: self._correlate(self.atoms[rows], self._table[rows]), parts)

    def encode(self, signals: Floats, n_nonzero: int, tol: float | Floats | None = None) -> Codes:
        """Code the rows of `signals`, in float32. No signal takes more atoms than can help it.

        A signal also stops once its squared residual is under `tol`, which may differ by signal.
        """
        shape = (len(signals), min(n_nonzero, *self.atoms.shape))
        new = np.empty if tol is None else np.zeros
        codes = Codes(new(shape, np.int32), new(shape, np.float32))
        bounds = None if tol is None else np.broadcast_to(tol, len(signals))
        # A chunk's correlations stay in the cache, unless the product needs more rows to be fast.
        chunk = max(_LEAST_ROWS, 2**18 // self._table.shape[1])
        piece = max(1, _PIECE // (1 + pursuit_cost(len(self.atoms), 0, shape[1])))

        def encode_chunk(start: int) -> None:
            rows = slice(start, start + chunk)
            part = np.ascontiguousarray(signals[rows], np.float32)
            self._correlate(part, products := self._new_products(len(part)))
            excess = None if bounds is None else energies(part) - bounds[rows]
            indices, values = codes.indices[rows], codes.values[rows]
            for first in range(0, len(part), piece):
                check_stop()
                at = slice(first, first + piece)
                own = None if excess is None else excess[at]
                self._pursue(part[at], products[at], own, indices[at], values[at])

        parallel_map(encode_chunk, range(0, len(signals), chunk))
        return codes

    def trace(self, signal: Floats, n_nonzero: int) -> tuple[PursuitStep, ...]:
        """The steps that code one signal: fewer than `n_nonzero` if nothing is left to explain."""
        steps = []
        residual = signal
        for count in range(1, min(n_nonzero, *self.atoms.shape) + 1):
            codes = self.encode(signal[None], count)
            if codes.values[0, -1] == 0:
                break
            correlations = self.atoms @ residual
            residual = signal - codes.reconstruct(self.atoms)[0]
            steps.append(PursuitStep(correlations, codes.indices[0], codes.values[0], residual))
        return tuple(steps)

    def _new_products(self, count: int) -> Floats:
        """Room for products with the probes, in rows of whole tiles."""
        return _aligned_rows(count, self._probes.shape[1], TILE)

    def _correlate(self, signals: Floats, products: Floats) -> None:
        if self._probes.size <= _SMALL_PRODUCT:
            multiply(signals, self._probes, products)
        else:
            np.matmul(signals, self._probes, out=products[:, : self._probes.shape[1]])

    @abstractmethod
    def _pursue(
        self,
        signals: Floats,
        correlations: Floats,
        excess: Floats | None,
        indices: Ints,
        values: Floats,
    ) -> None:
        """Fill `indices` and `values`. A signal stops once it has lost its `excess` of energy."""


class BatchOmp(Pursuit):
    """Exact OMP, from Dᵀy and the Gram matrix alone (Reubold, Eq. 24)."""

    def __init__(self, atoms: Floats) -> None:
        super().__init__(atoms, probes=atoms)

    def _pursue(
        self,
        signals: Floats,
        correlations: Floats,
        excess: Floats | None,
        indices: Ints,
        values: Floats,
    ) -> None:
        fit = new_fit(values.shape[1])
        if excess is None:
            batch_omp(correlations, self._table, indices, values, fit)
        else:
            bounded_omp(correlations, self._table, excess, indices, values, fit)


def pursuit_cost(n_atoms: int, length: int, n_nonzero: int) -> int:
    """About how many multiplications batch OMP needs for one signal of `length` values."""
    return n_atoms * (length + n_nonzero**2)


def _aligned_rows(n_rows: int, length: int, multiple: int) -> Floats:
    """Empty rows that start on cache lines, padded with zeros to a multiple of `multiple`."""
    width = -(-length // multiple) * multiple
    memory = np.empty(n_rows * width + _CACHE_LINE, np.float32)
    skip = -(memory.ctypes.data // memory.itemsize) % _CACHE_LINE
    rows = memory[skip : skip + n_rows * width].reshape(-1, width)
    rows[:, length:] = 0
    return rows


def unit_rows(rows: Floats) -> Floats:
    """Each row at unit length, in float32. Rows of zeros stay so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float64))
    return np.asarray(rows / np.where(lengths > 0, lengths, 1)[:, None], np.float32)
