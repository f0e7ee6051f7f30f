"""What the estimators share: arguments as parameters, and scikit-learn's conventions."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from kdviewer.core.arrays import Floats
from kdviewer.core.kdes.sets import DescriptorSet
from kdviewer.core.lazy import BatchedList, batched, mapped, picked
from kdviewer.core.threads import parallel_map
from kdviewer.errors import InputError
from kdviewer.features.arguments import argument_names
from kdviewer.features.auto import TrainingFacts, resolve_auto
from kdviewer.features.encoders.base import Encoder, Sets
from kdviewer.features.params import MethodParams
from kdviewer.params.declare import declaration

Seed = int | np.random.RandomState | None

DEFAULTS = MethodParams()
_BATCH = 16


class ImageEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A transformer whose samples are images or sets of descriptors, not rows of a table."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def seed_from(random_state: Any) -> Any:
    """A whole number for scikit-learn's other two forms of `random_state`."""
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return check_random_state(random_state).randint(2**31 - 1)
    return random_state


def params_from(arguments: Mapping[str, Any], names: Collection[str]) -> MethodParams:
    """The named parameters and groups, each checked under its argument's name."""
    values = {}
    for path, name in argument_names(names).items():
        value = seed_from(arguments[name]) if name == "random_state" else arguments[name]
        values[path] = declaration(MethodParams, path).check(value, name)
    return MethodParams().updated(values)


def facts_of(images: Sequence[Floats], y: Any = None) -> TrainingFacts:
    n_classes = 2 if y is None else len(np.unique(y))
    return TrainingFacts(mapped(np.shape, images), n_classes, images)


class SetTransformer(ImageEstimator):
    """Adapts an encoder, which turns each set of descriptors into one row of features."""

    _ENCODER: ClassVar[type[Encoder]]

    def fit(self, X: Sets, y: Any = None) -> Self:
        """Learn from the sets of descriptors that `KernelDescriptor.transform` gave."""
        sets, paths = _checked(X), self._ENCODER.paths
        facts = TrainingFacts(mapped(lambda patches: patches.image_shape, sets))
        params = resolve_auto(params_from(vars(self), paths), facts, argument_names(paths))
        encoder = self._ENCODER(params)
        encoder.check()
        self._encoder, self._learned = encoder, encoder.fit(sets, lambda _, learn: learn())
        self.params_ = {path: params.get(path) for path in argument_names(paths)}
        self.n_features_in_ = sets[0].vectors.shape[1]
        return self

    def transform(self, X: Sets) -> Floats:
        """One float32 row of unit length for each set."""
        check_is_fitted(self)
        sets, encode = _checked(X, self.n_features_in_), self._encoder.transformer(self._learned)
        return np.concatenate(parallel_map(encode, batched(sets, _BATCH)))

    @property
    def _n_features_out(self) -> int:
        blank = np.zeros((1, self.n_features_in_), np.float32)
        patches = DescriptorSet(blank, np.zeros((1, 2), np.float32), np.ones(1, np.float32))
        return int(self._encoder.transformer(self._learned)([patches]).shape[1])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = False
        return tags


def _checked(sets: Any, dimensions: int | None = None) -> Sets:
    if not isinstance(sets, Sequence) or not sets:
        raise InputError("Expected a list of descriptor sets, as KernelDescriptor.transform gives.")

    def check(index: int, patches: Any) -> DescriptorSet:
        if not isinstance(patches, DescriptorSet):
            raise InputError(
                f"Expected sets of descriptors, but item {index} is a {type(patches).__name__}. "
                "Put a KernelDescriptor before this step."
            )
        count, length = patches.vectors.shape
        if not count or patches.centres.shape != (count, 2) or patches.weights.shape != (count,):
            raise InputError(f"Set {index} needs descriptors, each with a centre and a weight.")
        if dimensions not in (None, length):
            raise InputError(f"Set {index} has {length} dimensions; the words have {dimensions}.")
        if not np.isfinite(patches.vectors).all():
            raise InputError(f"Set {index} holds NaN or infinite values.")
        return patches

    return BatchedList(
        lambda index: check(index, sets[index]),
        range(len(sets)),
        lambda indices: map(check, indices, picked(sets, indices)),
    )
