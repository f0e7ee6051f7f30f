"""A trained method: all that it takes to label new images, and its file."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from scipy.special import softmax

from kdviewer.core.arrays import Arrays, Floats
from kdviewer.core.lazy import batched
from kdviewer.core.svm.classifiers import KernelClassifier, LinearClassifier
from kdviewer.core.threads import one_blas_thread, parallel_map
from kdviewer.errors import InputError
from kdviewer.features.auto import resolve_auto
from kdviewer.features.methods import adapts, parts_of, paths_used
from kdviewer.features.params import MethodParams
from kdviewer.features.views import PartEncoder, View, parts_in
from kdviewer.io.formats import read_npz, write_npz
from kdviewer.io.image.files import as_sources
from kdviewer.io.image.levels import Levels
from kdviewer.io.image.reader import ANY_DEPTH, Reader, Reading
from kdviewer.lab.adapting import choice_in_words
from kdviewer.lab.familiar.limits import Size
from kdviewer.lab.familiar.memory import Memory
from kdviewer.lab.familiar.stored import CODES, StoredMemory, memory_arrays
from kdviewer.params.declare import first_problem
from kdviewer.params.image import Symmetry

_FORMAT = "kdviewer model"
_VERSION = 3
# Version 1 had no parameters for reading, and read every file in this way.
_FIRST_READING = {
    "image.channels": "first",
    "image.plane": 1,
    "image.scale": "file",
    "image.alpha": "opacity",
    "image.profile": False,
    "image.symmetry": "none",
}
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


class _StoredView(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    symmetry: Symmetry = "none"
    half: bool = False
    whole: bool = False
    share: Annotated[float, Field(gt=0, le=1)] = 1


class _Header(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    method: str
    classes: Annotated[list[str | int | float | bool], Field(min_length=2)]
    levels: Annotated[dict[str, Levels], Field(min_length=1)]
    params: dict[str, bool | int | float | str]
    views: list[_StoredView] = Field(default_factory=lambda: [_StoredView()], min_length=1)
    calibrated: bool = False
    memory: StoredMemory | None = None


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    header = _Header(
        method=model.method,
        classes=list(model.classes),
        levels=dict(model.levels),
        params={path: model.params.get(path) for path in paths_used(model.method)},
        views=[_StoredView(**asdict(view), share=share) for view, share in model.views.items()],
        calibrated=model.is_calibrated,
        memory=StoredMemory.of(model.memory, model.classes, Path(path)) if model.memory else None,
    )
    classifier = model.classifier
    arrays = {"bias": np.asarray(classifier.bias, np.float32)}
    if isinstance(classifier, LinearClassifier):
        matrices = classifier.weights
        arrays |= {} if classifier.usual is None else {"usual": classifier.usual}
    else:
        arrays |= {"scales": classifier.scales, "coefficients": classifier.coefficients}
        matrices = [support[:] for support in classifier.supports]
    for index, learned in enumerate(model.learned):
        arrays |= {f"part{index}.{name}": array for name, array in learned.items()}
    arrays |= {f"classifier{index}": matrix for index, matrix in enumerate(matrices)}
    if model.memory:
        arrays |= memory_arrays(model.memory)
    write_npz(path, _FORMAT, _VERSION, header.model_dump(), arrays)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model, and prove on a blank image that its arrays fit one another."""
    metadata, arrays = read_npz(path, _FORMAT, _VERSION)
    try:
        for name, array in arrays.items():
            kind = np.dtype(np.int8 if name == CODES else np.float32)
            if array.dtype != kind or not array.size or not np.isfinite(array).all():
                raise InputError(f"{name} must hold finite {kind} values.")
        model = _assemble(_Header.model_validate(_upgraded(metadata)), arrays, Path(path))
        with one_blas_thread(), np.errstate(divide="raise", invalid="raise", over="raise"):
            scores = model.classifier.scores(blank := model.blank_features())
            if model.memory:
                model.memory.sketches.of(blank)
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


def _assemble(header: _Header, arrays: Arrays, path: Path) -> Model:
    params = resolve_auto(MethodParams().updated(header.params))
    extractors, learned = parts_of(header.method, params), []
    for index, extractor in enumerate(extractors):
        extractor.check()
        prefix = f"part{index}."
        learned.append({k.removeprefix(prefix): arrays[k] for k in arrays if k.startswith(prefix)})
    views = {View(view.symmetry, view.half, view.whole): view.share for view in header.views}
    matrices = [arrays[f"classifier{i}"] for i in range(len(parts_in(extractors, views)))]
    svm = params.svm
    classifier = (
        LinearClassifier(matrices, arrays["bias"], arrays.get("usual"))
        if svm.kernel == "linear"
        else KernelClassifier(
            svm.kernel,
            svm.gamma,
            matrices,
            arrays["scales"],
            arrays["coefficients"],
            arrays["bias"] if header.calibrated else 0.0,
        )
    )
    classes, levels = tuple(header.classes), header.levels
    memory = header.memory.restored(arrays, classes, path) if header.memory else None
    return Model(
        header.method,
        params,
        classes,
        levels,
        learned,
        classifier,
        views,
        header.calibrated,
        memory,
    )
