"""Evidence as picture files, one for each image."""

from collections.abc import Sequence
from itertools import count, takewhile
from pathlib import Path

import numpy as np
from PIL import Image

from kdviewer.core.image import resize
from kdviewer.io.formats import atomic_write
from kdviewer.io.image.reader import Reader
from kdviewer.lab.evidence import Evidence, overlay
from kdviewer.lab.model import Model
from kdviewer.progress import Progress, Steps

_LEAST_SIDE = 256  # A thumbnail is enlarged to this.


def picture_steps(model: Model, paths: Sequence[Path], folder: Path) -> Steps[None]:
    reader = Reader(paths, model.reading)
    for done, name in enumerate(_names(paths)):
        yield Progress("Drawing the evidence", done, len(paths))
        _write(folder / name, Evidence(model, reader.read(done)))


def _write(path: Path, found: Evidence) -> None:
    height, width = found.image.shape[:2]
    zoom = -(-_LEAST_SIDE // max(height, width))
    size = zoom * height, zoom * width
    picture = overlay(resize(found.image, *size), found.map(found.predicted, size))
    with atomic_write(path) as file:
        Image.fromarray(np.rint(255 * picture).astype(np.uint8)).save(file, "PNG")


def _names(paths: Sequence[Path]) -> list[str]:
    """From the folders that tell the images apart. No name is an input's, or another's."""
    folders = [path.absolute().parent.parts for path in paths]
    shared = sum(1 for _ in takewhile(lambda own: len({*own}) == 1, zip(*folders, strict=False)))
    names, taken = [], {path.name.casefold() for path in paths}
    for path, own in zip(paths, folders, strict=True):
        stem = "-".join([*own[max(shared, 1) :], path.stem, "evidence"])[-200:]
        choices = (f"{stem}{f'-{k}' * (k > 1)}.png" for k in count(1))
        names.append(next(name for name in choices if name.casefold() not in taken))
        taken.add(names[-1].casefold())
    return names
