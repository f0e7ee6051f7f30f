"""A trained method: all that it takes to label new images, and its file."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from kdviewer.core.arrays import Arrays, Floats
from kdviewer.core.image import apply_gain
from kdviewer.core.svm.classifiers import KernelClassifier, LinearClassifier
from kdviewer.core.threads import parallel_map
from kdviewer.errors import InputError
from kdviewer.features.auto import resolve_auto
from kdviewer.features.extractor import Transform
from kdviewer.features.methods import parts_of, paths_used
from kdviewer.features.params import MethodParams
from kdviewer.io.dataset.layout import Skipped
from kdviewer.io.formats import read_npz, write_npz
from kdviewer.io.image.files import Source, UnreadableImageError, as_sources, working_pixels
from kdviewer.params.declare import first_problem
from kdviewer.progress import Progress, Steps

_FORMAT = "kdviewer model"
_VERSION = 1
_BATCH = 8
_GROUP = 128  # Images whose features are held at once.


@dataclass(frozen=True)
class Predictions:
    labels: dict[Path, str]
    skipped: list[Skipped]


@dataclass(frozen=True, eq=False)
class Model:
    method: str
    params: MethodParams  # None that the method uses is `auto`.
    classes: tuple[Any, ...]  # Names, or the numbers that a program gave as labels
    gain: float
    learned: Sequence[Arrays]  # For each of the method's parts.
    classifier: LinearClassifier | KernelClassifier

    def predict(self, images: Iterable[Any]) -> list[Any]:
        """The class of each image, given as an array or a path."""
        return [self.classes[best] for best in self.scores(images).argmax(axis=1)]

    def scores(self, images: Iterable[Any]) -> Floats:
        """(images, classes): the highest score names the class."""
        return np.concatenate([self.classifier.scores(parts) for parts in self.features(images)])

    def features(self, images: Iterable[Any]) -> Iterator[list[Floats]]:
        """Each part's features, for one group of the images after another."""
        sources = as_sources(images)
        for start in range(0, len(sources), _GROUP):
            group = sources[start : start + _GROUP]
            batches = [group[first : first + _BATCH] for first in range(0, len(group), _BATCH)]
            parts = zip(*parallel_map(self._features, batches), strict=True)
            yield [np.concatenate(part) for part in parts]

    def prediction_steps(self, paths: Sequence[Path]) -> Steps[Predictions]:
        """The class of each file that can be read."""
        result = Predictions({}, [])
        for start in range(0, len(paths), _GROUP):
            yield Progress("Labelling images", start, len(paths))
            group = paths[start : start + _GROUP]
            images = {}
            for path, read in zip(group, parallel_map(self._read, group), strict=True):
                if isinstance(read, Skipped):
                    result.skipped.append(read)
                else:
                    images[path] = read
            if images:
                result.labels.update(zip(images, self.predict([*images.values()]), strict=True))
        return result

    def _read(self, path: Path) -> Floats | Skipped:
        try:
            return working_pixels(path, self.params.image.max_size)
        except UnreadableImageError as error:
            return Skipped(path, error.reason)

    def _features(self, sources: Sequence[Source]) -> list[Floats]:
        max_size = self.params.image.max_size
        images = [apply_gain(working_pixels(source, max_size), self.gain) for source in sources]
        return [transform(images) for transform in self._transformers]

    @cached_property
    def _transformers(self) -> list[Transform]:
        parts = zip(parts_of(self.method, self.params), self.learned, strict=True)
        return [part.transformer(learned) for part, learned in parts]

    def __getstate__(self) -> dict[str, Any]:
        """Without the transformers, which cannot be pickled."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


class _Header(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)

    method: str
    classes: Annotated[list[str | int | float | bool], Field(min_length=2)]
    gain: Annotated[float, Field(ge=1, le=2**32)]
    params: dict[str, bool | int | float | str]


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    header = _Header(
        method=model.method,
        classes=list(model.classes),
        gain=model.gain,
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
        model = _assemble(_Header.model_validate(metadata), arrays)
        with np.errstate(divide="raise", invalid="raise", over="raise"):
            scores = model.scores([np.zeros((8, 8), np.float32)])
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
    return Model(header.method, params, tuple(header.classes), header.gain, learned, classifier)
