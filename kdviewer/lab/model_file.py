"""A model as a .npz file, of this version or an earlier one."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from kdviewer.core.arrays import Arrays
from kdviewer.core.svm.classifiers import KernelClassifier, LinearClassifier
from kdviewer.core.threads import one_blas_thread
from kdviewer.errors import InputError
from kdviewer.features.auto import resolve_auto
from kdviewer.features.methods import parts_of, paths_used
from kdviewer.features.params import MethodParams
from kdviewer.features.views import View, parts_in
from kdviewer.io.formats import read_npz, write_npz
from kdviewer.io.image.levels import Levels
from kdviewer.io.image.reader import ANY_DEPTH
from kdviewer.lab.familiar.stored import CODES, StoredMemory, memory_arrays
from kdviewer.lab.model import Model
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
