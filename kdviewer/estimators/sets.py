"""What the transformers from sets of descriptors to image features have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from kdviewer.core.arrays import Floats
from kdviewer.core.encoding.codebook import Codebook
from kdviewer.core.kdes.sets import DescriptorSet
from kdviewer.core.lazy import LazyList
from kdviewer.core.threads import parallel_map
from kdviewer.errors import InputError
from kdviewer.estimators.arguments import group_of
from kdviewer.features.encoders import Encode, Sets, learn_words
from kdviewer.params.recognition import WordsParams

_BATCH = 16


class SetTransformer(TransformerMixin, BaseEstimator, ABC):  # type: ignore[misc]
    def fit(self, sets: Sets, y: Any = None) -> Self:
        """Learn the words from what `KernelDescriptor.transform` gave."""
        self._fit(_checked(sets))
        return self

    def transform(self, sets: Sets) -> Floats:
        """One float32 row of unit length for each set."""
        check_is_fitted(self)
        checked, encode = _checked(sets, self.n_features_in_), self._encoder()
        batches = [checked[start : start + _BATCH] for start in range(0, len(checked), _BATCH)]
        return np.concatenate(parallel_map(encode, batches))

    @abstractmethod
    def _fit(self, sets: Sets) -> None: ...

    @abstractmethod
    def _encoder(self) -> Encode: ...

    def _learn_words(self, sets: Sets) -> Codebook:
        vocabulary = learn_words(sets, group_of(self, WordsParams))
        self.n_features_in_ = vocabulary.words.shape[1]
        return vocabulary


def _checked(sets: Any, dimensions: int | None = None) -> Sets:
    if not isinstance(sets, Sequence) or not sets:
        raise InputError("Expected a list of descriptor sets, as KernelDescriptor.transform gives.")

    def check(index: int) -> DescriptorSet:
        patches = sets[index]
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

    return LazyList(check, range(len(sets)))
