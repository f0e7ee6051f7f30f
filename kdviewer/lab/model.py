"""A trained method: all that it takes to label new images, and its file."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from kdviewer.core.arrays import Floats
from kdviewer.core.image import apply_gain, as_images, shrink
from kdviewer.core.svm.classifiers import KernelClassifier, LinearClassifier
from kdviewer.core.threads import parallel_map
from kdviewer.errors import InputError
from kdviewer.features.extractors import Extract
from kdviewer.features.methods import parts_of, paths_used
from kdviewer.features.params import MethodParams
from kdviewer.io.dataset.folder import Skipped
from kdviewer.io.formats import read_npz, write_npz
from kdviewer.io.image.files import UnreadableImageError, read_working_image
from kdviewer.lab.disk_cache import Arrays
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
    params: MethodParams  # With nothing left on `auto`.
    classes: tuple[str, ...]
    gain: float
    learned: Sequence[Arrays]  # For each of the method's parts.
    classifier: LinearClassifier | KernelClassifier

    def predict(self, images: Sequence[ArrayLike]) -> list[str]:
        """The class of each image."""
        checked = as_images(images)
        labels = []
        for start in range(0, len(checked), _GROUP):
            group = checked[start : start + _GROUP]
            batches = [group[first : first + _BATCH] for first in range(0, len(group), _BATCH)]
            parts = zip(*parallel_map(self._features, batches), strict=True)
            scores = self.classifier.scores([np.concatenate(part) for part in parts])
            labels += [self.classes[best] for best in scores.argmax(axis=1)]
        return labels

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
            return read_working_image(path, self.params.image.max_size).image
        except UnreadableImageError as error:
            return Skipped(path, error.reason)

    def _features(self, images: Sequence[Floats]) -> list[Floats]:
        max_size = self.params.image.max_size
        prepared = [apply_gain(shrink(image, max_size), self.gain) for image in images]
        return [extract(prepared) for extract in self._extractors]

    @cached_property
    def _extractors(self) -> list[Extract]:
        parts = zip(parts_of(self.method), self.learned, strict=True)
        return [part.extractor(self.params, learned) for part, learned in parts]


class _Header(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)

    method: str
    classes: Annotated[list[str], Field(min_length=2)]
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
            scores = model.classifier.scores(model._features([np.zeros((8, 8), np.float32)]))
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
    params = MethodParams().updated(header.params)
    learned, matrices = [], []
    for index, part in enumerate(parts_of(header.method)):
        part.check(params)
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
