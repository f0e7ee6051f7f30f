"""Settling the parameters that are `auto`, from the training images alone."""

import numpy as np

from kdviewer.core.arrays import Ints
from kdviewer.io.pixels import shrunk_size
from kdviewer.params import Parameters
from kdviewer.params.declare import AUTO, parameters_of


def settle(params: Parameters, sizes: Ints) -> Parameters:
    """`params` with no `auto` left, given each training image's (height, width)."""
    count = len(sizes)
    shrunk = [shrunk_size(size, params.image.max_size) for size in map(tuple, sizes.tolist())]
    side = float(np.median(np.sqrt(np.prod(shrunk, axis=1))))
    patch = 8 if side <= 48 else 12 if side <= 96 else 16
    words = int(np.clip(round(count, -2), 200, 1000))
    suited = {
        "patch.size": patch,
        "patch.stride": int(np.clip(round(side / 16), 2, 8)),
        "words.count": words,
        "emk.pyramid": 3 if side <= 48 else 4,
        "fisher.components": 256 * words // 1000,
        "svm.c": 10.0,
    }
    open_paths = [path for path in parameters_of(Parameters) if params.get(path) == AUTO]
    return params.updated({path: suited.get(path, params.settled(path)) for path in open_paths})
