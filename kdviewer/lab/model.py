"""A trained method: all that it takes to label new images."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from kdviewer.core.arrays import Arrays, Floats
from kdviewer.core.lazy import batched
from kdviewer.core.svm.classifiers import KernelClassifier, LinearClassifier
from kdviewer.core.threads import one_blas_thread, parallel_map
from kdviewer.errors import InputError
from kdviewer.features.methods import adapts, parts_of
from kdviewer.features.params import MethodParams
from kdviewer.features.views import PartEncoder, View, parts_in
from kdviewer.io.image.files import as_sources
from kdviewer.io.image.levels import Levels
from kdviewer.io.image.reader import Reader, Reading
from kdviewer.lab.adapting import choice_in_words
from kdviewer.lab.familiar.limits import Size
from kdviewer.lab.familiar.memory import Memory

_BATCH = 8
_GROUP = 128  # Images whose features are held at once.


@dataclass(frozen=True, eq=False)
class Model:
    method: str
    params: MethodParams  # Of those that it uses, only the symmetry of `best` may be `auto`.
    classes: tuple[Any, ...]  # Names, or the numbers that a program gave as labels
    levels: Mapping[str, Levels]  # By depth, as fitted on the training images
    learned: Sequence[Arrays]  # For each of the method's extractors
    classifier: LinearClassifier | KernelClassifier  # Over the extractors in each of the views
    views: Mapping[View, float]  # With the share of each, which the classifier already holds
    is_calibrated: bool = True  # Its scores are logits. Those of version 1 are an SVM's own.
    memory: Memory | None = None  # Versions 1 and 2 have none.

    @property
    def folder(self) -> Path | None:
        """Where the training images were. They may have moved or changed since."""
        return self.memory.folder if self.memory else None

    @property
    def lacks(self) -> str:
        """What an older model cannot give, in a sentence."""
        if self.memory:
            return ""
        return (
            "This model was saved by an earlier kdviewer, so it cannot "
            f"{'give a confidence, ' * (not self.is_calibrated)}flag unfamiliar or oversized "
            "images, label tiles or show the nearest training images until it is trained again."
        )

    def require_memory(self) -> Memory:
        if self.memory is None:
            raise InputError(self.lacks)
        return self.memory

    def is_oversized(self, size: Size) -> bool:
        return self.memory is not None and self.memory.limits.is_oversized(size)

    @property
    def notes(self) -> list[str]:
        """What training chose. Version 1's `best` chose nothing."""
        return [choice_in_words(self.views)] if adapts(self.method) and self.is_calibrated else []

    @property
    def reading(self) -> Reading:
        return Reading(self.params.image.reading, self.levels)

    def predict(self, images: Iterable[Any]) -> list[Any]:
        """The class of each image, given as an array or a path."""
        return [self.classes[best] for best in self.scores(images).argmax(axis=1)]

    def scores(self, images: Iterable[Any]) -> Floats:
        """(images, classes): the highest score names the class."""
        with one_blas_thread():
            return np.concatenate([*map(self.classifier.scores, self.features(images))])

    def probabilities(self, images: Iterable[Any]) -> Floats:
        """(images, classes), as if all classes were equally common."""
        if not self.is_calibrated:
            raise InputError(
                "This model was saved by an earlier kdviewer, which gave no probabilities. "
                "Train it again to get them."
            )
        return np.asarray(softmax(self.scores(images).astype(np.float64), axis=1))

    def features(self, images: Iterable[Any]) -> Iterator[list[Floats]]:
        """Each part's features, for one group of the images after another."""
        sizes: list[Size] = []
        for group in self.read(images):
            sizes += [size for _, size in group]
            yield self.encode([image for image, _ in group])
        if large := [index for index, size in enumerate(sizes) if self.is_oversized(size)]:
            others = f", like {len(large) - 1:,} more" * (len(large) > 1)
            warnings.warn(
                f"Image {large[0]} is much larger than the training images{others}, so its label "
                "may be wrong. predict_tiles labels such a frame at their scale.",
                stacklevel=2,
            )

    def read(self, images: Iterable[Any]) -> Iterator[list[tuple[Floats, Size]]]:
        """Groups of the images at the working size, each with the size that it had."""
        sources = as_sources(images)
        reader = Reader(sources, self.reading)
        for group in batched(range(len(sources)), _GROUP):
            yield parallel_map(reader.read_with_size, group)
        for note in reader.notes(only_guesses=True):
            warnings.warn(note, stacklevel=2)

    def blank_features(self) -> list[Floats]:
        return self.encode([np.zeros((8, 8), np.float32)])

    def encode(self, images: Sequence[Floats]) -> list[Floats]:
        """Each part's features, for images that are already read."""
        parts = zip(*parallel_map(self._encoder, batched(images, _BATCH)), strict=True)
        return [np.concatenate(part) for part in parts]

    @cached_property
    def _encoder(self) -> PartEncoder:
        extractors = parts_of(self.method, self.params)
        with one_blas_thread():
            return PartEncoder(extractors, self.learned, parts_in(extractors, self.views))

    def __getstate__(self) -> dict[str, Any]:
        """Without the encoder, which cannot be pickled."""
        return {field.name: getattr(self, field.name) for field in fields(self)}
