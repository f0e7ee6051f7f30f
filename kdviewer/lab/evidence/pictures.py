"""Evidence drawn over its image, and saved as a picture for each image."""

from collections.abc import Mapping, Sequence
from itertools import count, takewhile
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from kdviewer.core.arrays import Floats
from kdviewer.core.image import resize, to_grey
from kdviewer.core.threads import parallel_stream
from kdviewer.io.image.reader import Reader
from kdviewer.io.outputs import EVIDENCE_MARK
from kdviewer.io.writing import atomic_write
from kdviewer.lab.evidence.maps import Evidence
from kdviewer.lab.model import Model
from kdviewer.progress import Progress, Steps

# Orange and blue stay apart under the common kinds of colour blindness.
FOR_COLOR, AGAINST_COLOR = (1.0, 0.5, 0.0), (0.0, 0.45, 1.0)
_MOST_OPACITY = 0.65
_LEAST_SIDE = 256  # A thumbnail is enlarged to this.
_STAGE = "Drawing the evidence"


def picture_steps(model: Model, pictures: Mapping[Path, Path]) -> Steps[None]:
    """Write each image's picture."""
    reader = Reader([*pictures], model.reading)
    paths = [*pictures.values()]

    def draw(index: int) -> None:
        _write(paths[index], Evidence(model, reader.read(index)))

    yield Progress(_STAGE, 0, len(paths))
    # A lone image spreads its own work over the cores.
    drawn = (parallel_stream if len(paths) > 1 else map)(draw, range(len(paths)))
    for done, _ in enumerate(drawn, 1):
        yield Progress(_STAGE, done, len(paths))


def _write(path: Path, found: Evidence) -> None:
    height, width = found.image.shape[:2]
    zoom = -(-_LEAST_SIDE // max(height, width))
    size = zoom * height, zoom * width
    picture = overlay(resize(found.image, *size), found.map(found.predicted, size))
    (mark := PngInfo()).add_text("Software", EVIDENCE_MARK)
    with atomic_write(path) as file:
        Image.fromarray(np.rint(255 * picture).astype(np.uint8)).save(
            file, "PNG", pnginfo=mark, compress_level=1
        )


def picture_paths(paths: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """Named after the folders that tell the images apart. No name is an input's, or another's."""
    folders = [path.absolute().parent.parts for path in paths]
    shared = sum(1 for _ in takewhile(lambda own: len({*own}) == 1, zip(*folders, strict=False)))
    names, taken = [], {path.name.casefold() for path in paths}
    for path, own in zip(paths, folders, strict=True):
        stem = "-".join([*own[max(shared, 1) :], path.stem, "evidence"])[-200:]
        choices = (f"{stem}{f'-{k}' * (k > 1)}.png" for k in count(1))
        names.append(next(name for name in choices if name.casefold() not in taken))
        taken.add(names[-1].casefold())
    return {path: folder / name for path, name in zip(paths, names, strict=True)}


def overlay(image: Floats, evidence: Floats, limit: float | None = None) -> Floats:
    """The image in grey, tinted orange where the evidence is for and blue where it is against.

    The tint is strongest at ±`limit`, by default the map's largest magnitude.
    """
    limit = float(np.abs(evidence).max()) if limit is None else limit
    opacity = _MOST_OPACITY * np.minimum(np.abs(evidence) / (limit or 1), 1)[..., None]
    tint = np.where(evidence[..., None] > 0, FOR_COLOR, AGAINST_COLOR)
    return np.asarray((1 - opacity) * to_grey(image)[..., None] + opacity * tint, np.float32)
