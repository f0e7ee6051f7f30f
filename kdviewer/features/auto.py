"""Settling the parameters that are `auto`, from the training images alone."""

import numpy as np

from kdviewer.core.arrays import Ints
from kdviewer.core.image import shrunk_size
from kdviewer.features.params import MethodParams
from kdviewer.params.declare import AUTO, parameters_of

_MANY_CLASSES = 30


def settle(params: MethodParams, sizes: Ints, n_classes: int) -> MethodParams:
    """`params` with no `auto` left, given each training image's (height, width)."""
    shrunk = [shrunk_size(size, params.image.max_size) for size in map(tuple, sizes.tolist())]
    side = float(np.median(np.sqrt(np.prod(shrunk, axis=1))))
    patch_size, stride = _patches(side, n_classes)
    words = int(np.clip(round(len(sizes), -2), 200, 1000))
    suited = {
        "patch.size": patch_size,
        "patch.stride": stride,
        "words.count": words,
        "emk.pyramid": 3 if side <= 48 else 4,
        "fisher.components": 256 * words // 1000,
        # C weighs a sum over the images, so it falls as they grow in number.
        "svm.c": round(float(np.clip(500 * n_classes / len(sizes), 0.3, 10)), 1),
    }
    open_paths = [path for path in parameters_of(MethodParams) if params.get(path) == AUTO]
    return params.updated({path: suited.get(path, params.or_usual(path)) for path in open_paths})


def _patches(side: float, n_classes: int) -> tuple[int, int]:
    if side <= 48:
        return 8, 2
    if side <= 96:
        return 12, 4
    # Telling many classes apart repays larger, denser patches, at nearly twice the time.
    return (20, 6) if n_classes > _MANY_CLASSES else (16, 8)
