"""K-SVD as a scikit-learn transformer."""

from math import isqrt
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from kdviewer.core.arrays import Floats
from kdviewer.core.sparse.dct import dct_atoms
from kdviewer.core.sparse.ksvd import Update, ksvd_steps, sampled_atoms
from kdviewer.core.sparse.omp import unit_rows
from kdviewer.errors import InputError
from kdviewer.estimators.base import Seed, seed_from
from kdviewer.estimators.pursuit import SPARSE_DEFAULTS, as_matrix, check_finite, checked, omp
from kdviewer.io import StrPath
from kdviewer.io.dictionaries import StoredDictionary, read_dictionary, write_dictionary
from kdviewer.io.outputs import DICTIONARY

_FLOATS = (np.float64, np.float32)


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
        n_atoms: int = SPARSE_DEFAULTS.n_atoms,
        n_nonzero: int = SPARSE_DEFAULTS.n_nonzero,
        *,
        max_iter: int = SPARSE_DEFAULTS.iterations,
        update: Update = SPARSE_DEFAULTS.update,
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
        n_nonzero, update = checked("n_nonzero", self.n_nonzero), checked("update", self.update)
        iterations = checked("iterations", self.max_iter, "max_iter")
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
            patch_size = checked("patch_size", patch_size)
            channels = 1 if self.n_features_in_ == patch_size**2 else 3
        n_nonzero = checked("n_nonzero", self.n_nonzero)
        write_dictionary(path, StoredDictionary(self.components_, n_nonzero, patch_size, channels))

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """A fitted estimator, from a file that `save` or the window wrote."""
        stored = read_dictionary(path)
        ksvd = cls(len(stored.atoms), stored.n_nonzero or SPARSE_DEFAULTS.n_nonzero)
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
        n_atoms, length = checked("n_atoms", self.n_atoms), signals.shape[1]
        if not isinstance(self.init, str):
            atoms = as_matrix(self.init, "init")
            check_finite(atoms, "init")
            if atoms.shape != (n_atoms, length) or not atoms.any(axis=1).all():
                raise InputError(
                    f"init must be {n_atoms} non-zero rows of length {length}; its shape is "
                    f"{atoms.shape}."
                )
            return unit_rows(atoms)
        if checked("init", self.init) == "sampled":
            return sampled_atoms(signals, n_atoms, seed_from(self.random_state))
        for channels in (1, 3):
            size = isqrt(length // channels)
            if size > 1 and size**2 * channels == length:
                return dct_atoms(n_atoms, size, channels)
        raise InputError(f"init='dct' needs square grey or RGB patches, not {length} values.")
