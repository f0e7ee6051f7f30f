"""Hierarchical matching pursuit as a scikit-learn transformer."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from kdviewer.core.arrays import Floats
from kdviewer.core.image import as_images
from kdviewer.core.threads import parallel_map
from kdviewer.estimators.arguments import group_of
from kdviewer.features.hmp import HmpModel, model_steps
from kdviewer.pages.settings import DEFAULTS
from kdviewer.params.sparse import HmpParams
from kdviewer.progress import finish


class HMP(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """One feature vector an image, from layers of sparse codes. Images may have any sizes.

    Parameters
    ----------
    layers : 1, 2 or 3
    color : "grey", "rgb", "both" (grey with a lighter RGB network beside it) or "auto"
    patch_size, patch_atoms, patch_nonzero : the first layer's patches, dictionary and sparsity
    cell_size : pixels from one pooling cell to the next, or "auto"
    overlap : a cell's side, in those steps
    window : the side of the second layer's windows, in cells
    n_components, whitening : a window's principal components, each over its energy to this power
    normalization, eps : "l2", "l1" or "none", and ε as a share of the mean squared norm
    n_atoms, n_nonzero : the dictionary size and sparsity of the layers after the first
    search : "batch" or "tree" OMP in the last layer
    levels : grids in the final pyramid, of 1×1, 2×2, 4×4, … cells
    n_patches, max_iter : training signals and K-SVD iterations for each layer
    random_state : the seed

    Attributes
    ----------
    model_ : the `networks`, and the `params` with every "auto" settled
    """

    model_: HmpModel

    def __init__(
        self,
        layers: int = DEFAULTS.hmp.layers,
        *,
        color: str = DEFAULTS.hmp.color,
        patch_size: int | str = DEFAULTS.hmp.patch_size,
        patch_atoms: int = DEFAULTS.hmp.patch_atoms,
        patch_nonzero: int = DEFAULTS.hmp.patch_nonzero,
        cell_size: int | str = DEFAULTS.hmp.cell_size,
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
        random_state: int = DEFAULTS.hmp.seed,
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

    def fit(self, images: Iterable[ArrayLike], y: Any = None) -> Self:
        self.model_ = finish(model_steps(as_images(images), group_of(self, HmpParams)))
        return self

    def transform(self, images: Iterable[ArrayLike]) -> Floats:
        """One float32 row for each image: of unit length, or zero if the image is flat."""
        check_is_fitted(self)
        checked = as_images(images)
        features = np.empty((len(checked), self.model_.n_features), np.float32)

        def fill(index: int) -> None:
            features[index] = self.model_.features(checked[index])

        parallel_map(fill, range(len(checked)))
        return features
