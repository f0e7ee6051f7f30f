"""Orthogonal matching pursuit as a function, and K-SVD as a scikit-learn transformer."""

from math import isqrt
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, get_index_dtype, issparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from kdviewer.core.arrays import Floats
from kdviewer.core.sparse.dct import dct_atoms
from kdviewer.core.sparse.ksvd import Update, ksvd_steps, sampled_atoms
from kdviewer.core.sparse.omp import BatchOmp, Codes, Pursuit, unit_rows
from kdviewer.core.sparse.tree import TreeOmp, usual_group_count
from kdviewer.errors import InputError
from kdviewer.estimators.base import Seed, seed_from
from kdviewer.io import StrPath
from kdviewer.io.dictionaries import StoredDictionary, read_dictionary, write_dictionary
from kdviewer.io.outputs import DICTIONARY
from kdviewer.params.declare import AUTO, Auto, Parameter, declaration
from kdviewer.params.sparse import MAX_ATOMS, DictionaryParams, PursuitParams

_DEFAULTS = DictionaryParams()
_FLOATS = (np.float64, np.float32)
_TOL = Parameter(None, "Tolerance", "The squared residual that is enough.", 0, np.inf)
_SAFE_SIZE = 1e20  # Within this factor of one, float32 has room for every intermediate value.


def omp(
    signals: ArrayLike,
    atoms: ArrayLike,
    n_nonzero: int = _DEFAULTS.n_nonzero,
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
    signals, atoms = _matrix(signals, "signals"), _matrix(atoms, "atoms")
    n_nonzero = _checked("n_nonzero", n_nonzero)
    tol = None if tol is None else _TOL.check(tol, "tol")
    if signals.shape[1] != atoms.shape[1]:
        raise InputError(
            f"Signals and atoms must be rows of one length, but their shapes are {signals.shape} "
            f"and {atoms.shape}."
        )
    if not len(atoms):
        raise InputError("There are no atoms.")
    _check_finite(atoms, "atoms")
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


class KSVD(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Learn a dictionary in which signals have sparse codes.

    Parameters
    ----------
    n_atoms : int, default=256
        The size of the dictionary.
    n_nonzero : int, default=5
        The most atoms that a signal may use.
    max_iter : int, default=20
        Rounds of coding and updating.
    update : {"approximate", "exact"}, default="approximate"
        Refit each atom by one power step, or by a full SVD.
    init : {"sampled", "dct"} or array-like of shape (n_atoms, d), default="sampled"
        Start from random signals, from cosine waves for square patches, or from given atoms.
    random_state : int, RandomState or None, default=None
        Decides the sampled start.

    Attributes
    ----------
    components_ : ndarray of shape (n_atoms, d)
        The atoms, of unit length.
    errors_ : ndarray of shape (max_iter + 1,)
        The root mean square error at the start and after each iteration.

    Examples
    --------
    >>> import kdviewer as kd
    >>> patches = kd.sample_patches([kd.read_image(kd.photo_path("camera"))], size=8, count=500)
    >>> kd.KSVD(n_atoms=32, max_iter=3, random_state=0).fit(patches).components_.shape
    (32, 64)
    """

    def __init__(
        self,
        n_atoms: int = _DEFAULTS.n_atoms,
        n_nonzero: int = _DEFAULTS.n_nonzero,
        *,
        max_iter: int = _DEFAULTS.iterations,
        update: Update = _DEFAULTS.update,
        init: str | ArrayLike = "sampled",
        random_state: Seed = None,
    ) -> None:
        self.n_atoms = n_atoms
        self.n_nonzero = n_nonzero
        self.max_iter = max_iter
        self.update = update
        self.init = init
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        n_nonzero, update = _checked("n_nonzero", self.n_nonzero), _checked("update", self.update)
        iterations = _checked("iterations", self.max_iter, "max_iter")
        signals = validate_data(self, X, dtype=_FLOATS)
        errors = []
        for step in ksvd_steps(signals, self._start(signals), n_nonzero, iterations, update):
            errors.append(step.error)
        self.components_, self.errors_, self.n_iter_ = step.atoms, np.array(errors), iterations
        return self

    def transform(self, X: ArrayLike) -> csr_array:
        """The signals' codes, as `omp` gives them."""
        check_is_fitted(self)
        signals = validate_data(self, X, dtype=_FLOATS, reset=False)
        return omp(signals, self.components_, self.n_nonzero)

    def inverse_transform(self, codes: Any) -> Floats:
        """The signals that sparse or dense codes stand for."""
        check_is_fitted(self)
        codes = check_array(codes, accept_sparse=True)
        if codes.shape[1] != len(self.components_):
            raise InputError(f"Codes need {len(self.components_)} columns, not {codes.shape[1]}.")
        return np.asarray(codes @ self.components_)

    def save(self, path: StrPath, *, patch_size: int | None = None, force: bool = False) -> None:
        """Write the dictionary as .npz. With a `patch_size`, the window can open it too.

        Only with `force` does it replace a file that is not a dictionary.
        """
        check_is_fitted(self)
        DICTIONARY.check(path, force=force, flag="force=True")
        channels = None
        if patch_size is not None:
            patch_size = _checked("patch_size", patch_size)
            channels = 1 if self.n_features_in_ == patch_size**2 else 3
        n_nonzero = _checked("n_nonzero", self.n_nonzero)
        write_dictionary(path, StoredDictionary(self.components_, n_nonzero, patch_size, channels))

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """A fitted estimator, from a file that `save` or the window wrote."""
        stored = read_dictionary(path)
        ksvd = cls(len(stored.atoms), stored.n_nonzero or _DEFAULTS.n_nonzero)
        ksvd.components_, ksvd.n_features_in_ = stored.atoms, stored.atoms.shape[1]
        return ksvd

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _start(self, signals: Floats) -> Floats:
        n_atoms, length = _checked("n_atoms", self.n_atoms), signals.shape[1]
        if not isinstance(self.init, str):
            atoms = _matrix(self.init, "init")
            _check_finite(atoms, "init")
            if atoms.shape != (n_atoms, length) or not atoms.any(axis=1).all():
                raise InputError(
                    f"init must be {n_atoms} non-zero rows of length {length}; its shape is "
                    f"{atoms.shape}."
                )
            return unit_rows(atoms)
        if _checked("init", self.init) == "sampled":
            return sampled_atoms(signals, n_atoms, seed_from(self.random_state))
        for channels in (1, 3):
            size = isqrt(length // channels)
            if size > 1 and size**2 * channels == length:
                return dct_atoms(n_atoms, size, channels)
        raise InputError(f"init='dct' needs square grey or RGB patches, not {length} values.")


def _checked(path: str, value: Any, name: str | None = None) -> Any:
    return declaration(DictionaryParams, path).check(value, name or path)


def _matrix(values: Any, name: str) -> Floats:
    matrix = np.asarray(values.toarray() if issparse(values) else values)
    if matrix.dtype.kind not in "biuf" or matrix.ndim != 2 or not matrix.shape[1]:
        raise InputError(
            f"{name} must be a matrix of real numbers with one item per row, not {matrix.dtype} of "
            f"shape {matrix.shape}."
        )
    return matrix if matrix.dtype.kind == "f" else matrix.astype(np.float64)


def _check_finite(values: Floats, name: str) -> None:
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
    _check_finite(peaks, "signals")
    doubtful, peaks = doubtful[peaks[:, 0] > 0], peaks[peaks[:, 0] > 0]
    with np.errstate(over="ignore"):
        bounds = None if tol is None else np.square(np.sqrt(tol) / peaks[:, 0])
    rescaled = pursuit.encode(signals[doubtful] / peaks, n_nonzero, bounds)
    codes.indices[doubtful], values[doubtful] = rescaled.indices, rescaled.values * peaks
    return Codes(codes.indices, values)
