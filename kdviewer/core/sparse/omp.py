"""Orthogonal matching pursuit: min ‖y − Dx‖ with at most K non-zeros in x, greedily."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from threading import get_ident
from typing import Self

import numpy as np

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.simd import aligned_rows, padded
from kdviewer.core.sparse.omp_loops import (
    PANEL,
    TILE,
    Fit,
    batch_omp,
    bounded_omp,
    energies,
    multiply,
    new_fit,
)
from kdviewer.core.threads import parallel_map

_LEAST_ROWS = 192  # With fewer, a product waits for its probes to come from memory.
_CHUNK = 2**18  # Correlations that stay in the cache until they are searched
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
        self._panels = _as_panels(probes)
        self._table = self._new_products(len(atoms))
        parts = [slice(start, start + _LEAST_ROWS) for start in range(0, len(atoms), _LEAST_ROWS)]
        parallel_map(
            lambda rows: multiply(self.atoms[rows], self._panels, self._table[rows]), parts
        )

    def encode(
        self,
        signals: Floats,
        n_nonzero: int,
        tol: float | Floats | None = None,
        each_chunk: Callable[[slice, Codes], None] | None = None,
    ) -> Codes:
        """Code the rows of `signals`, in float32. No signal takes more atoms than can help it.

        A signal also stops once its squared residual is under `tol`, which may differ by signal.
        `each_chunk` gets some rows and their codes, on any thread, while those are in the cache.
        """
        shape = (len(signals), min(n_nonzero, *self.atoms.shape))
        new = np.empty if tol is None else np.zeros
        codes = Codes(new(shape, np.int32), new(shape, np.float32))
        bounds = None if tol is None else np.broadcast_to(tol, len(signals))
        cached = max(_LEAST_ROWS, _CHUNK // self._table.shape[1])
        brief = _PIECE // (1 + pursuit_cost(len(self.atoms), 0, shape[1]))
        chunk = max(1, min(cached, brief, len(signals)))
        scratch: dict[int, tuple[Floats, Fit]] = {}  # By thread

        def encode_chunk(start: int) -> None:
            if get_ident() not in scratch:
                scratch[get_ident()] = self._new_products(chunk), new_fit(shape[1])
            products, fit = scratch[get_ident()]
            rows = slice(start, start + chunk)
            part = np.ascontiguousarray(signals[rows], np.float32)
            multiply(part, self._panels, products)
            excess = None if bounds is None else energies(part) - bounds[rows]
            own = Codes(codes.indices[rows], codes.values[rows])
            self._pursue(part, products, excess, own, fit)
            if each_chunk:
                each_chunk(rows, own)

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
        return aligned_rows(count, len(self._panels) * PANEL, TILE)

    @abstractmethod
    def _pursue(
        self, signals: Floats, correlations: Floats, excess: Floats | None, codes: Codes, fit: Fit
    ) -> None:
        """Fill `codes`. A signal stops once it has lost its `excess` of energy."""


class BatchOmp(Pursuit):
    """Exact OMP, from Dᵀy and the Gram matrix alone (Reubold, Eq. 24)."""

    def __init__(self, atoms: Floats) -> None:
        super().__init__(atoms, probes=atoms)

    def _pursue(
        self, signals: Floats, correlations: Floats, excess: Floats | None, codes: Codes, fit: Fit
    ) -> None:
        if excess is None:
            batch_omp(correlations, self._table, codes.indices, codes.values, fit)
        else:
            bounded_omp(correlations, self._table, excess, codes.indices, codes.values, fit)


def pursuit_cost(n_atoms: int, length: int, n_nonzero: int) -> int:
    """About how many multiplications batch OMP needs for one signal of `length` values."""
    return n_atoms * (length + n_nonzero**2)


def _as_panels(probes: Floats) -> Floats:
    """The rows in the order in which `multiply` reads them, padded with zeros."""
    count, length = probes.shape
    whole = np.zeros((padded(count, PANEL), length), np.float32)
    whole[:count] = probes
    panels = aligned_rows(whole.size // PANEL, PANEL).reshape(-1, length, PANEL)
    panels[:] = whole.reshape(-1, PANEL, length).transpose(0, 2, 1)
    return panels


def unit_rows(rows: Floats) -> Floats:
    """Each row at unit length, in float32. Rows of zeros stay so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float64))
    return np.asarray(rows / np.where(lengths > 0, lengths, 1)[:, None], np.float32)
