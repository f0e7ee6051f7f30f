"""What a model says of new images: of one, of many files, or of a large frame tile by tile."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.image import shrink
from kdviewer.core.threads import one_blas_thread, parallel_map
from kdviewer.errors import InputError
from kdviewer.io.dataset.layout import Skipped
from kdviewer.io.dataset.summary import digest_of
from kdviewer.io.formats import write_csv
from kdviewer.io.image.files import UnreadableImageError, as_sources
from kdviewer.io.image.reader import Reader
from kdviewer.io.writing import refuse_overwriting
from kdviewer.lab.familiar.limits import Size
from kdviewer.lab.familiar.memory import Example
from kdviewer.lab.model import Model
from kdviewer.progress import Progress, Steps

MOST_TILES = 10_000
BOX = ("top", "left", "height", "width")
_COLUMNS = ("path", "label", "confidence", "unfamiliar")
_STEP_SECONDS = 0.3
_MOST_IN_STEP = 64


@dataclass(frozen=True, eq=False)
class Verdict:
    label: Any
    scores: Floats  # By class, as `Model.scores` gives them
    probabilities: Floats | None  # None from a version 1 model
    confidence: float | None
    unfamiliar: str | None  # Why the label should not be trusted, in a sentence
    is_oversized: bool  # Tiles are on offer.
    nearest: tuple[Example, ...]  # Nearest first


@dataclass(frozen=True, eq=False)
class Judged:
    """One image, read as the model reads."""

    pixels: Floats  # At the working size
    full_size: Size
    verdict: Verdict


@dataclass(frozen=True)
class Predictions:
    verdicts: dict[Path, Verdict] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class TileMap:
    boxes: Ints  # (tiles, 4): top, left, height and width in the frame's own pixels, row by row
    shape: tuple[int, int]  # (rows, columns)
    verdicts: tuple[Verdict, ...]


def verdicts_on(model: Model, read: Sequence[tuple[Floats, Size]]) -> list[Verdict]:
    """For images at the working size, each with the size that it had."""
    images, sizes = zip(*read, strict=True)
    features, memory, verdicts = model.encode(images), model.memory, []
    with one_blas_thread():  # Once woken, its threads would spin while the next images are read.
        recalled = memory.recall(images, sizes, features) if memory else [(None, ())] * len(read)
        all_scores = model.classifier.scores(features)
    for scores, size, (reason, nearest) in zip(all_scores, sizes, recalled, strict=True):
        probabilities = softmax(scores.astype(np.float64)) if model.is_calibrated else None
        confidence = None if probabilities is None else float(probabilities.max())
        label, is_oversized = model.classes[scores.argmax()], model.is_oversized(size)
        verdicts.append(
            Verdict(label, scores, probabilities, confidence, reason, is_oversized, nearest)
        )
    return verdicts


def judge(model: Model, source: Any) -> Judged:
    """`source` is a path or an array."""
    read = Reader(as_sources([source]), model.reading).read_with_size(0)
    return Judged(*read, verdicts_on(model, [read])[0])


def labelling_steps(model: Model, paths: Sequence[Path]) -> Iterator[tuple[Progress, Predictions]]:
    """After each short step, all that is done so far. What was yielded is never changed."""
    reader, so_far, noted = Reader(paths, model.reading), Predictions(), 0

    def read(index: int) -> tuple[Floats, Size] | Skipped:
        try:
            return reader.read_with_size(index)
        except UnreadableImageError as error:
            return Skipped(paths[index], error.reason)

    yield Progress("Labelling images", 0, len(paths)), so_far
    for batch in _short_batches(len(paths)):
        results = dict(zip((paths[i] for i in batch), parallel_map(read, batch), strict=True))
        images = {path: each for path, each in results.items() if not isinstance(each, Skipped)}
        skipped = [each for each in results.values() if isinstance(each, Skipped)]
        verdicts = verdicts_on(model, [*images.values()]) if images else []
        notes = so_far.notes
        if batch.stop >= min(2 * noted, len(paths)):  # Notes go over all images, so not each time.
            notes, noted = reader.notes(), batch.stop
        so_far = Predictions(
            so_far.verdicts | dict(zip(images, verdicts, strict=True)),
            so_far.skipped + skipped,
            notes,
        )
        yield Progress("Labelling images", batch.stop, len(paths)), so_far


def tile_steps(model: Model, source: Any) -> Steps[TileMap]:
    """Label a frame in tiles of the training images' size, which overlap to cover it exactly."""
    usual = model.require_memory().limits.size
    yield Progress("Reading the frame")
    reader = Reader(as_sources([source]), model.reading, full_size=True)
    size = reader.raster(0).size
    height, width = map(min, usual, size)
    tops, lefts = _starts(size[0], height), _starts(size[1], width)
    if (count := len(tops) * len(lefts)) > MOST_TILES:
        raise InputError(
            f"A frame of {size[1]}×{size[0]} pixels makes {count:,} tiles of {width}×{height}, and "
            f"the limit is {MOST_TILES:,}. Crop it first."
        )
    frame, corners = reader.read(0), list(product(tops, lefts))

    def tile(index: int) -> tuple[Floats, Size]:
        top, left = corners[index]
        pixels = np.ascontiguousarray(frame[top : top + height, left : left + width])
        return shrink(pixels, model.params.image.max_size), (height, width)

    verdicts: list[Verdict] = []
    for batch in _short_batches(count):
        verdicts += verdicts_on(model, parallel_map(tile, batch))
        yield Progress("Labelling tiles", batch.stop, count)
    boxes = np.array([(top, left, height, width) for top, left in corners])
    return TileMap(boxes, (len(tops), len(lefts)), tuple(verdicts))


def find_example(model: Model, example: Example, folders: Sequence[Path] = ()) -> Path | None:
    """The training image's file, if one of the folders or the model's own has it unchanged."""
    for folder in filter(None, [model.folder, *folders]):
        with suppress(UnreadableImageError, ValueError):  # The name may be no valid path.
            if digest_of(folder / example.name) == example.digest:
                return folder / example.name
    return None


def write_verdicts(
    path: Path,
    model: Model,
    verdicts: Mapping[Path, Verdict],
    tiles: Mapping[Path, TileMap] | None = None,
) -> None:
    """A CSV row for each image. A frame in `tiles` is followed by a row for each of its tiles."""
    refuse_overwriting(path, verdicts)
    fixed, box = [*_COLUMNS, *BOX], BOX if tiles else ()
    classes = [f"{name} (class)" if name in fixed else name for name in model.classes]

    def cells(image: Path, verdict: Verdict) -> list[Any]:
        shares = [] if verdict.probabilities is None else verdict.probabilities.round(4).tolist()
        return [image, verdict.label, max(shares, default=None), verdict.unfamiliar, *shares]

    rows = []
    for image, verdict in verdicts.items():
        rows.append([*cells(image, verdict), *[None] * len(box)])
        if tiled := (tiles or {}).get(image):
            places = zip(tiled.verdicts, tiled.boxes.tolist(), strict=True)
            rows += [[*cells(image, each), *place] for each, place in places]
    write_csv(path, [*_COLUMNS, *classes * model.is_calibrated, *box], rows)


def _starts(length: int, tile: int) -> list[int]:
    return [round(start) for start in np.linspace(0, length - tile, math.ceil(length / tile))]


def _short_batches(count: int) -> Iterator[range]:
    """All indices, in batches that are sized by how long the one before took."""
    start, size = 0, 2
    while start < count:
        began = time.perf_counter()
        yield range(start, min(start + size, count))
        start += size
        fitting = int(size * _STEP_SECONDS / max(time.perf_counter() - began, 1e-6))
        size = max(2, min(fitting, 2 * size, _MOST_IN_STEP))
