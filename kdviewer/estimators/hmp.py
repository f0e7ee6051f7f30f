"""Hierarchical matching pursuit as a scikit-learn transformer."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from kdviewer.core.arrays import Floats
from kdviewer.core.image import as_images
from kdviewer.core.threads import parallel_map
from kdviewer.estimators.base import DEFAULTS, ImageEstimator, Seed, facts_of, params_from
from kdviewer.features.auto import resolve_auto
from kdviewer.features.hmp import model_steps
from kdviewer.params.declare import Auto
from kdviewer.progress import finish


class HMP(ImageEstimator):
    """One feature vector per image, from layers of sparse codes. Images may have any sizes.

    Parameters
    ----------
    layers : {1, 2, 3}, default=2
        Rounds of coding before the final pyramid.
    color : {"grey", "rgb", "both", "auto"}, default="auto"
        "both" puts a lighter RGB network beside the grey one. "auto" does so for colour images.
    patch_size : int or "auto", default="auto"
        The side of the first layer's patches, in pixels. "auto" follows the images' size.
    patch_atoms : int, default=100
        The size of the first dictionary.
    patch_nonzero : int, default=4
        The most atoms that a patch may use.
    cell_size : int or "auto", default="auto"
        Pixels from one pooling cell to the next. "auto" follows the images' size.
    overlap : int, default=2
        A cell's side, in those steps.
    window : int, default=4
        The side of the second layer's windows, in cells.
    n_components : int, default=128
        Principal components of a window that are coded.
    whitening : float, default=0.25
        Each of those is divided by its energy to this power.
    normalization : {"l2", "l1", "none"}, default="l2"
        The norm that a window is divided by.
    eps : float, default=0.5
        Added to a window's squared norm, as a share of the mean one.
    n_atoms : int, default=1000
        The size of each dictionary after the first.
    n_nonzero : int, default=4
        The most atoms that a window may use.
    search : {"batch", "tree"}, default="batch"
        Exact or tree OMP in the last layer.
    levels : int, default=3
        Grids in the final pyramid, of 1×1, 2×2, 4×4, … cells.
    n_patches : int, default=100000
        Training signals for each layer.
    max_iter : int, default=8
        K-SVD iterations for each layer.
    random_state : int, RandomState or None, default=0
        Decides which signals are drawn.

    Attributes
    ----------
    model_ : HmpModel
        The `networks`, and the `params` with a value in place of each "auto".

    References
    ----------
    Reubold, "Kernel Descriptors in comparison with Hierarchical Matching Pursuit", Eq. 25.

    Examples
    --------
    >>> import kdviewer as kd
    >>> images = [kd.read_image(kd.photo_path(name))[:96, :96] for name in ("brick", "grass")]
    >>> kd.HMP(n_atoms=20, n_patches=1000, levels=1).fit_transform(images).shape
    (2, 40)
    """

    def __init__(
        self,
        layers: int = DEFAULTS.hmp.layers,
        *,
        color: str = DEFAULTS.hmp.color,
        patch_size: int | Auto = DEFAULTS.hmp.patch_size,
        patch_atoms: int = DEFAULTS.hmp.patch_atoms,
        patch_nonzero: int = DEFAULTS.hmp.patch_nonzero,
        cell_size: int | Auto = DEFAULTS.hmp.cell_size,
        overlap: int = DEFAULTS.hmp.overlap,
        window: int = DEFAULTS.hmp.window,
        n_components: int = DEFAULTS.hmp.n_components,
        whitening: float = DEFAULTS.hmp.whitening,
        normalization: str = DEFAULTS.hmp.normalization,
        eps: float = DEFAULTS.hmp.eps,
        n_atoms: int = DEFAULTS.hmp.n_atoms,
        n_nonzero: int = DEFAULTS.hmp.n_nonzero,
        search: str = DEFAULTS.hmp.search,
        levels: int = DEFAULTS.hmp.levels,
        n_patches: int = DEFAULTS.hmp.n_patches,
        max_iter: int = DEFAULTS.hmp.iterations,
        random_state: Seed = DEFAULTS.hmp.seed,
    ) -> None:
        self.layers = layers
        self.color = color
        self.patch_size = patch_size
        self.patch_atoms = patch_atoms
        self.patch_nonzero = patch_nonzero
        self.cell_size = cell_size
        self.overlap = overlap
        self.window = window
        self.n_components = n_components
        self.whitening = whitening
        self.normalization = normalization
        self.eps = eps
        self.n_atoms = n_atoms
        self.n_nonzero = n_nonzero
        self.search = search
        self.levels = levels
        self.n_patches = n_patches
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Iterable[ArrayLike], y: Any = None) -> Self:
        """Learn the dictionaries from a list of images."""
        images = as_images(X)
        params = resolve_auto(params_from(vars(self), ["hmp"]), facts_of(images))
        self.model_ = finish(model_steps(images, params.hmp))
        self._n_features_out = self.model_.n_features
        return self

    def transform(self, X: Iterable[ArrayLike]) -> Floats:
        """One float32 row for each image: of unit length, or zero if the image is flat."""
        check_is_fitted(self)
        checked = as_images(X)
        features = np.empty((len(checked), self.model_.n_features), np.float32)

        def fill(index: int) -> None:
            features[index] = self.model_.features(checked[index])

        parallel_map(fill, range(len(checked)))
        return features
