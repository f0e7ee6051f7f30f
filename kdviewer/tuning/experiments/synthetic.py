"""Generated images whose classes are marked by a chosen number of features together.

Every image is a sum of the same 32 plane waves, with random phases and random strengths. A class
shifts the log-strengths of `n_features` of them. The shifts of all classes are orthogonal and
equally long whatever that number is, so an ideal observer finds every set equally hard, and any
trend in accuracy belongs to the method.
"""

import io
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.linalg import hadamard

from kdviewer.core.arrays import Floats
from kdviewer.errors import InputError
from kdviewer.io.writing import atomic_write

FEATURE_COUNTS = (1, 2, 4, 8, 16, 32)
SIDE = 32
N_CLASSES = 8
PER_CLASS = 50

_CYCLES = (4, 6, 8, 11)  # Across the image
_ANGLES = 8
_SPREAD = 0.35  # Of a wave's log-strength within a class
_SHIFT = 3.5 * _SPREAD
_CONTRAST = 0.13


def frequencies() -> Floats:
    """Whole cycles down and across, (waves, 2), so that the waves are orthogonal."""
    angles = np.arange(_ANGLES) * np.pi / _ANGLES
    directions = np.stack([np.sin(angles), np.cos(angles)], axis=1)
    return np.rint(np.concatenate([cycles * directions for cycles in _CYCLES]))


def class_shifts(n_features: int) -> Floats:
    """(classes, waves), with `n_features` entries of equal size in each row."""
    if n_features not in FEATURE_COUNTS:
        raise InputError(f"n_features must be one of {FEATURE_COUNTS}, not {n_features!r}.")
    n_waves = len(frequencies())
    patterns = np.kron(np.eye(n_waves // n_features), hadamard(n_features))
    # Of a large block, the first row would only raise the contrast, which is then normalised away.
    rows = 1 + np.arange(N_CLASSES) * (n_waves // N_CLASSES)
    order = np.random.default_rng(0).permutation(n_waves)
    return _SHIFT / np.sqrt(n_features) * patterns[rows][:, order]


def wave_images(n_features: int) -> Floats:
    """(classes, images, SIDE, SIDE) in [0, 1]. Only the classes' shifts vary with `n_features`."""
    shifts, random = class_shifts(n_features), np.random.default_rng(1)
    shape = N_CLASSES, PER_CLASS, shifts.shape[1]
    strengths = np.exp(shifts[:, None] + random.normal(0, _SPREAD, shape))
    amplitudes = strengths * np.exp(2j * np.pi * random.random(shape))
    waves = np.exp(2j * np.pi / SIDE * np.tensordot(frequencies(), np.indices((SIDE, SIDE)), 1))
    images = np.tensordot(amplitudes, waves, 1).real
    return np.clip(0.5 + _CONTRAST * images / images.std(axis=(2, 3), keepdims=True), 0, 1)


def write_waves(folder: Path, n_features: int) -> None:
    """Write the set as a labelled folder, or whichever of its files are missing or differ."""
    for label, images in enumerate(wave_images(n_features), start=1):
        own = folder / f"class-{label}"
        own.mkdir(parents=True, exist_ok=True)
        for index, image in enumerate(images):
            path, encoded = own / f"{index:02}.png", io.BytesIO()
            Image.fromarray(np.rint(255 * image).astype(np.uint8)).save(encoded, "PNG")
            if not (path.exists() and path.read_bytes() == encoded.getvalue()):
                with atomic_write(path) as file:
                    file.write(encoded.getvalue())
