"""Any method, from images to labels, as a scikit-learn classifier."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from kdviewer.core.arrays import Floats
from kdviewer.errors import InputError
from kdviewer.estimators.base import DEFAULTS, ImageEstimator
from kdviewer.features.methods import paths_used
from kdviewer.features.params import MethodParams
from kdviewer.io import StrPath
from kdviewer.io.dataset.summary import dataset_of
from kdviewer.io.image.files import as_sources
from kdviewer.io.outputs import MODEL
from kdviewer.lab import model, model_file
from kdviewer.lab.evidence.maps import read_evidence
from kdviewer.lab.training import training_steps
from kdviewer.lab.verdicts import TileMap, tile_steps, verdicts_on
from kdviewer.params.declare import declaration
from kdviewer.progress import finish

Images = Iterable[ArrayLike | StrPath]


class ImageClassifier(ClassifierMixin, ImageEstimator):  # type: ignore[misc]
    """Label images with any method. It trains exactly what `kdviewer train` trains.

    Images are arrays or paths, of any sizes, grey or colour. They shrink to the working size, and
    a dim set is brightened. Slow stages go through the same disk cache as the commands'.

    Parameters
    ----------
    method : str, default="kdes-a"
        A method's name, such as "kdes-g", "hmp" or "best". "+" joins several.
    params : dict or None, default=None
        Parameters by path, such as ``{"gradient.gamma": 7}``. In `set_params`, and so in a grid
        search, ``gradient__gamma`` names the same one.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    params_ : dict
        The method's parameters by path, with a value in place of each "auto" but the symmetry of
        "best", which may blend several.
    notes_ : list of str
        What "best" chose, in words. Empty for other methods.

    Examples
    --------
    >>> import kdviewer as kd
    >>> paths = sorted(kd.set_path("textures").glob("[bg]*/*"))
    >>> labels = [path.parent.name for path in paths]
    >>> model = kd.ImageClassifier("kdes-s").fit(paths[1:], labels[1:])
    >>> model.predict(paths[:1]).tolist()
    ['brick']
    """

    def __init__(self, method: str = "kdes-a", params: Mapping[str, Any] | None = None) -> None:
        self.method = method
        self.params = params

    def fit(self, X: Images, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Train on a list of images and their labels.

        `groups` names each image's patient, specimen or the like. The folds that calibrate the
        model, and on which "best" chooses, keep each group on one side.
        """
        params, sources, y = DEFAULTS.updated(self.params or {}), as_sources(X), column_or_1d(y)
        paths_used(self.method)  # A mistyped name is refused before the images are read.
        check_consistent_length(range(len(sources)), y, groups)
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise InputError(f"Training needs two or more classes, and y has only {classes[0]}.")
        dataset = dataset_of(sources, labels, classes.tolist())
        if groups is not None:
            dataset = replace(dataset, table_groups=tuple(map(str, column_or_1d(groups))))
        return self._adopt(finish(training_steps(dataset, self.method, params)))

    def predict(self, X: Images) -> NDArray[Any]:
        """The label of each image. It warns of a frame much larger than the training images."""
        check_is_fitted(self)
        return np.array(self._model.predict(X), self.classes_.dtype)

    def predict_proba(self, X: Images) -> Floats:
        """The probability of each class, as if all classes were equally common."""
        check_is_fitted(self)
        return self._model.probabilities(X)[:, np.argsort(self._model.classes)]

    def decision_function(self, X: Images) -> Floats:
        """The score (logit) of each class; with two classes, the second's lead over the first."""
        check_is_fitted(self)
        scores = self._model.scores(X)[:, np.argsort(self._model.classes)]
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def unfamiliar(self, X: Images) -> list[str | None]:
        """For each image, why it is unlike the training images, or None if it is like them."""
        check_is_fitted(self)
        self._model.require_memory()
        groups = (verdicts_on(self._model, group) for group in self._model.read(X))
        return [verdict.unfamiliar for group in groups for verdict in group]

    def predict_tiles(self, image: ArrayLike | StrPath) -> TileMap:
        """Label one large frame in tiles of the training images' size.

        The result has `shape`, as (rows, columns), and for each tile, row by row, one of `boxes`
        (top, left, height, width) and of `verdicts` (`label`, `confidence`, `unfamiliar`).
        """
        check_is_fitted(self)
        return finish(tile_steps(self._model, image))

    def transform(self, X: Images) -> Floats:
        """The features that are classified, with a joined method's parts side by side."""
        check_is_fitted(self)
        return np.concatenate([np.hstack(parts) for parts in self._model.features(X)])

    def evidence(self, image: ArrayLike | StrPath, label: Any = None) -> Floats:
        """How much each place speaks for a label, as (H, W) at the image's own size.

        A value is the fall in the label's log odds when the patches around that pixel are left
        out, so negative ones speak against it. `label` is by default the predicted one.
        """
        check_is_fitted(self)
        classes = self._model.classes
        if label is not None and (np.ndim(label) or label not in classes):
            known = ", ".join(map(repr, self.classes_.tolist()))
            raise InputError(f"There is no class {label!r}. Choose from {known}.")
        found, size = read_evidence(self._model, image)
        return found.map(found.predicted if label is None else classes.index(label), size)

    def save(self, path: StrPath, force: bool = False) -> None:
        """Write the .npz file that `kdviewer predict` and `load_model` read.

        Only with `force` does it replace a file that is not a model.
        """
        check_is_fitted(self)
        MODEL.check(path, force=force, flag="force=True")
        model_file.save_model(self._model, path)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        given = self.params if isinstance(self.params, Mapping) else {}
        by_path = {**DEFAULTS.flat(), **given} if deep else {}
        nested = {path.replace(".", "__"): value for path, value in by_path.items()}
        return {"method": self.method, "params": self.params, **nested}

    def set_params(self, **params: Any) -> Self:
        by_path = {name.replace("__", "."): params.pop(name) for name in [*params] if "__" in name}
        super().set_params(**params)
        for path in by_path:
            declaration(MethodParams, path)
        if by_path:
            self.params = {**(self.params or {}), **by_path}
        return self

    @property
    def _n_features_out(self) -> int:
        return sum(part.shape[1] for part in self._model.blank_features())

    def _adopt(self, trained: model.Model) -> Self:
        self._model, self.classes_ = trained, np.sort(trained.classes)
        self.notes_ = trained.notes
        self.params_ = {path: trained.params.get(path) for path in paths_used(trained.method)}
        return self


def load_model(path: StrPath) -> ImageClassifier:
    """Open a model that `kdviewer train`, the window or `ImageClassifier.save` wrote.

    Parameters
    ----------
    path : str or path-like
        The .npz file. Opening it runs no code.

    Returns
    -------
    model : ImageClassifier
        Fitted, with the stored method and parameters.
    """
    stored = model_file.load_model(path)
    classifier = ImageClassifier(stored.method)._adopt(stored)
    return classifier.set_params(params=dict(classifier.params_))
