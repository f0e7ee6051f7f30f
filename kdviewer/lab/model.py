"""A trained method: all that it takes to label new images, and its file."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from kdviewer.core.arrays import Arrays, Floats
from kdviewer.core.svm.classifiers import KernelClassifier, LinearClassifier
from kdviewer.core.threads import parallel_map
from kdviewer.errors import InputError
from kdviewer.features.auto import resolve_auto
from kdviewer.features.extractor import Transform
from kdviewer.features.methods import parts_of, paths_used
from kdviewer.features.params import MethodParams
from kdviewer.io.dataset.layout import Skipped
from kdviewer.io.formats import read_npz, write_npz
from kdviewer.io.image.files import UnreadableImageError, as_sources
from kdviewer.io.image.levels import Levels
from kdviewer.io.image.reader import ANY_DEPTH, Reader, Reading
from kdviewer.params.declare import first_problem
from kdviewer.progress import Progress, Steps

_FORMAT = "kdviewer model"
_VERSION = 2
# Version 1 had no parameters for reading, and read every file in this way.
_FIRST_READING = {
    "image.channels": "first",
    "image.plane": 1,
    "image.scale": "file",
    "image.alpha": "opacity",
    "image.profile": False,
}
Item = TypeVar("Item")
_BATCH = 8
_GROUP = 128  # Images whose features are held at once.


@dataclass(frozen=True)
class Predictions:
    labels: dict[Path, str]
    skipped: list[Skipped]
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Model:
    method: str
    params: MethodParams  # None that the method uses is `auto`.
    classes: tuple[Any, ...]  # Names, or the numbers that a program gave as labels
    levels: Mapping[str, Levels]  # By depth, as fitted on the training images
    learned: Sequence[Arrays]  # For each of the method's parts.
    classifier: LinearClassifier | KernelClassifier

    @property
    def reading(self) -> Reading:
        return Reading(self.params.image, self.levels)

    def predict(self, images: Iterable[Any]) -> list[Any]:
        """The class of each image, given as an array or a path."""
        return [self.classes[best] for best in self.scores(images).argmax(axis=1)]

    def scores(self, images: Iterable[Any]) -> Floats:
        """(images, classes): the highest score names the class."""
        return np.concatenate([self.classifier.scores(parts) for parts in self.features(images)])

    def features(self, images: Iterable[Any]) -> Iterator[list[Floats]]:
        """Each part's features, for one group of the images after another."""
        sources = as_sources(images)
        reader = Reader(sources, self.reading)
        for group in _groups(range(len(sources)), _GROUP):
            yield self._features(parallel_map(reader.read, group))
        for note in reader.notes(only_guesses=True):
            warnings.warn(note, stacklevel=2)

    def prediction_steps(self, paths: Sequence[Path]) -> Steps[Predictions]:
        """The class of each file that can be read."""
        labels: dict[Path, Any] = {}
        skipped, reader = [], Reader(paths, self.reading)

        def read(index: int) -> Floats | None:
            try:
                return reader.read(index)
            except UnreadableImageError as error:
                skipped.append(Skipped(paths[index], error.reason))
                return None

        for group in _groups(range(len(paths)), _GROUP):
            yield Progress("Labelling images", group[0], len(paths))
            read_all = zip(group, parallel_map(read, group), strict=True)
            if images := {paths[i]: image for i, image in read_all if image is not None}:
                best = self.classifier.scores(self._features([*images.values()])).argmax(axis=1)
                labels |= {path: self.classes[k] for path, k in zip(images, best, strict=True)}
        return Predictions(labels, sorted(skipped, key=lambda file: file.path), reader.notes())

    def blank_features(self) -> list[Floats]:
        return self._features([np.zeros((8, 8), np.float32)])

    def _features(self, images: Sequence[Floats]) -> list[Floats]:
        def transform_all(batch: Sequence[Floats]) -> list[Floats]:
            return [transform(batch) for transform in transformers]

        transformers = self._transformers
        parts = zip(*parallel_map(transform_all, _groups(images, _BATCH)), strict=True)
        return [np.concatenate(part) for part in parts]

    @cached_property
    def _transformers(self) -> list[Transform]:
        parts = zip(parts_of(self.method, self.params), self.learned, strict=True)
        return [part.transformer(learned) for part, learned in parts]

    def __getstate__(self) -> dict[str, Any]:
        """Without the transformers, which cannot be pickled."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


def _groups(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


class _Header(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    method: str
    classes: Annotated[list[str | int | float | bool], Field(min_length=2)]
    levels: Annotated[dict[str, Levels], Field(min_length=1)]
    params: dict[str, bool | int | float | str]


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    header = _Header(
        method=model.method,
        classes=list(model.classes),
        levels=dict(model.levels),
        params={path: model.params.get(path) for path in paths_used(model.method)},
    )
    classifier = model.classifier
    if isinstance(classifier, LinearClassifier):
        arrays, matrices = {"bias": classifier.bias}, classifier.weights
    else:
        arrays = {"scales": classifier.scales, "coefficients": classifier.coefficients}
        matrices = [support[:] for support in classifier.supports]
    for index, (learned, matrix) in enumerate(zip(model.learned, matrices, strict=True)):
        arrays |= {f"part{index}.{name}": array for name, array in learned.items()}
        arrays[f"classifier{index}"] = matrix
    write_npz(path, _FORMAT, _VERSION, header.model_dump(), arrays)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model, and prove on a blank image that its arrays fit one another."""
    metadata, arrays = read_npz(path, _FORMAT, _VERSION)
    try:
        for name, array in arrays.items():
            if array.dtype != np.float32 or not array.size or not np.isfinite(array).all():
                raise InputError(f"{name} must hold finite float32 values.")
        model = _assemble(_Header.model_validate(_upgraded(metadata)), arrays)
        with np.errstate(divide="raise", invalid="raise", over="raise"):
            scores = model.classifier.scores(model.blank_features())
        if scores.shape != (1, len(model.classes)):
            raise InputError(f"its classifier does not score {len(model.classes)} classes.")
    except ValidationError as error:
        raise InputError(f"{path} is damaged: {first_problem(error)}") from None
    except InputError as error:
        raise InputError(f"{path} is damaged: {error}") from None
    except KeyError as error:
        raise InputError(f"{path} is damaged: it lacks the array {error}.") from None
    except (ValueError, TypeError, IndexError, ArithmeticError) as error:
        raise InputError(f"{path} is damaged: its arrays do not fit together.") from error
    return model


def _upgraded(metadata: dict[str, Any]) -> dict[str, Any]:
    """Version 1 has one gain, for files of any depth."""
    if "gain" not in metadata:
        return metadata
    gain = metadata.pop("gain")
    if not (isinstance(gain, int | float) and 1 <= gain <= 2**32):
        raise InputError(f"gain must be a number from 1, not {gain!r:.60}.")
    levels = {ANY_DEPTH: Levels().with_gain(gain, 256)}
    return metadata | {"levels": levels, "params": _FIRST_READING | metadata["params"]}


def _assemble(header: _Header, arrays: Arrays) -> Model:
    params = resolve_auto(MethodParams().updated(header.params))
    learned, matrices = [], []
    for index, part in enumerate(parts_of(header.method, params)):
        part.check()
        prefix = f"part{index}."
        learned.append({k.removeprefix(prefix): arrays[k] for k in arrays if k.startswith(prefix)})
        matrices.append(arrays[f"classifier{index}"])
    svm = params.svm
    classifier = (
        LinearClassifier(matrices, arrays["bias"])
        if svm.kernel == "linear"
        else KernelClassifier(
            svm.kernel, svm.gamma, matrices, arrays["scales"], arrays["coefficients"]
        )
    )
    return Model(header.method, params, tuple(header.classes), header.levels, learned, classifier)
