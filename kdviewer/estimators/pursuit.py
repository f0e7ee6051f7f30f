"""Orthogonal matching pursuit as a function."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, get_index_dtype, issparse

from kdviewer.core.arrays import Floats
from kdviewer.core.sparse.omp import BatchOmp, Codes, Pursuit, unit_rows
from kdviewer.core.sparse.tree import TreeOmp, usual_group_count
from kdviewer.errors import InputError
from kdviewer.params.declare import AUTO, Auto, Parameter, declaration
from kdviewer.params.sparse import MAX_ATOMS, DictionaryParams, PursuitParams

SPARSE_DEFAULTS = DictionaryParams()
_TOL = Parameter(None, "Tolerance", "The squared residual that is enough.", 0, np.inf)
_SAFE_SIZE = 1e20  # Within this factor of one, float32 has room for every intermediate value.


def omp(
    signals: ArrayLike,
    atoms: ArrayLike,
    n_nonzero: int = SPARSE_DEFAULTS.n_nonzero,
    tol: float | None = None,
    *,
    groups: int | Auto | None = None,
) -> csr_array:
    """Sparse codes (n, m) such that `codes @ atoms` approximates `signals`.

    Parameters
    ----------
    signals : array-like of shape (n, d)
        One signal per row.
    atoms : array-like of shape (m, d)
        The dictionary. Its rows may have any lengths.
    n_nonzero : int, default=5
        The most atoms that a signal takes. It takes fewer once none can improve it.
    tol : float or None, default=None
        A signal also stops once its squared residual is under this. It may then take no atom.
    groups : int, "auto" or None, default=None
        Search approximately, in a tree with this many groups of atoms.

    Returns
    -------
    codes : csr_array of shape (n, m)
        Accurate to float32, and of that type if the signals are.

    Examples
    --------
    >>> import kdviewer as kd
    >>> kd.omp([[3, 0, 1]], [[1, 0, 0], [0, 0, 2]], n_nonzero=1).toarray()
    array([[3., 0.]])
    """
    signals, atoms = as_matrix(signals, "signals"), as_matrix(atoms, "atoms")
    n_nonzero = checked("n_nonzero", n_nonzero)
    tol = None if tol is None else _TOL.check(tol, "tol")
    if signals.shape[1] != atoms.shape[1]:
        raise InputError(
            f"Signals and atoms must be rows of one length, but their shapes are {signals.shape} "
            f"and {atoms.shape}."
        )
    if not len(atoms):
        raise InputError("There are no atoms.")
    check_finite(atoms, "atoms")
    units = unit_rows(atoms)
    codes = _encode_at_any_scale(_pursuit(units, groups), signals, n_nonzero, tol)
    lengths = np.einsum("ij,ij->i", units, atoms)
    if not np.allclose(lengths, 1, rtol=0, atol=1e-6):
        codes.values[:] /= np.where(lengths > 0, lengths, 1)[codes.indices]
    size, step = codes.values.size, codes.values.shape[1]
    starts = np.arange(0, size + 1, step, dtype=get_index_dtype(maxval=size))
    matrix = csr_array(
        (codes.values.ravel(), codes.indices.ravel(), starts), (len(signals), len(atoms))
    )
    if not codes.values[:, -1].all():
        matrix.eliminate_zeros()
    return matrix


def checked(path: str, value: Any, name: str | None = None) -> Any:
    return declaration(DictionaryParams, path).check(value, name or path)


def as_matrix(values: Any, name: str) -> Floats:
    matrix = np.asarray(values.toarray() if issparse(values) else values)
    if matrix.dtype.kind not in "biuf" or matrix.ndim != 2 or not matrix.shape[1]:
        raise InputError(
            f"{name} must be a matrix of real numbers with one item per row, not {matrix.dtype} of "
            f"shape {matrix.shape}."
        )
    return matrix if matrix.dtype.kind == "f" else matrix.astype(np.float64)


def check_finite(values: Floats, name: str) -> None:
    if not np.isfinite(values).all():
        raise InputError(f"There are NaN or infinite values in {name}.")


def _pursuit(atoms: Floats, groups: int | Auto | None) -> Pursuit:
    if groups is None:
        if len(atoms) > MAX_ATOMS:
            raise InputError(
                f"Exact OMP takes at most {MAX_ATOMS:,} atoms, not {len(atoms):,}. "
                "Pass groups='auto' for the tree search."
            )
        return BatchOmp(atoms)
    if groups == AUTO:
        return TreeOmp(atoms, usual_group_count(len(atoms)))
    return TreeOmp(atoms, declaration(PursuitParams, "groups").check(groups, "groups"))


def _encode_at_any_scale(
    pursuit: Pursuit, signals: Floats, n_nonzero: int, tol: float | None
) -> Codes:
    """Signals are checked only if their first coefficient is extreme or NaN, to save a pass."""
    with np.errstate(all="ignore"):
        codes = pursuit.encode(signals, n_nonzero, tol)
    values = codes.values.astype(np.promote_types(signals.dtype, np.float32), copy=False)
    sizes = np.abs(codes.values[:, 0])
    doubtful = np.flatnonzero(~((sizes > 1 / _SAFE_SIZE) & (sizes < _SAFE_SIZE)))
    peaks = np.abs(signals[doubtful]).max(axis=1, keepdims=True)
    check_finite(peaks, "signals")
    doubtful, peaks = doubtful[peaks[:, 0] > 0], peaks[peaks[:, 0] > 0]
    with np.errstate(over="ignore"):
        bounds = None if tol is None else np.square(np.sqrt(tol) / peaks[:, 0])
    rescaled = pursuit.encode(signals[doubtful] / peaks, n_nonzero, bounds)
    codes.indices[doubtful], values[doubtful] = rescaled.indices, rescaled.values * peaks
    return Codes(codes.indices, values)
