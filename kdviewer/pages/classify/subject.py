"""The image on show, under the model: its verdict, its evidence, and what is brushed out."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from kdviewer.io.image.sources import ImageSource, file_photo
from kdviewer.lab.evidence.maps import Evidence
from kdviewer.lab.verdicts import Judged, judge
from kdviewer.pages.inputs import PageInputs, Stroke
from kdviewer.pages.shared.model import LoadedModel


@dataclass(frozen=True, eq=False)
class Subject:
    photo: ImageSource
    judged: Judged
    evidence: Evidence


def photo_on_show(inputs: PageInputs, loaded: LoadedModel) -> ImageSource:
    """Until the user opens an image, one of the kind that the model knows."""
    if inputs.has_own_photo:
        return inputs.photo
    paths = loaded.held_out or [*loaded.examples(1, inputs.labelled.folder)]
    return file_photo(paths[len(paths) * 3 // 4]) if paths else inputs.photo


@lru_cache(1)
def subject_of(loaded: LoadedModel, photo: ImageSource) -> Subject:
    judged = judge(loaded.model, photo.file)
    return Subject(photo, judged, Evidence(loaded.model, judged.pixels))


def brushed_out(strokes: tuple[Stroke, ...], shape: tuple[int, ...]) -> NDArray[np.bool_]:
    height, width = shape[:2]
    pen = ImageDraw.Draw(mask := Image.new("1", (width, height)))
    for share, path in strokes:
        radius, points = share * max(height, width), [(x * width, y * height) for y, x in path]
        pen.line(points, 1, round(2 * radius))
        for point in points:
            pen.circle(point, radius, 1)
    return np.asarray(mask, bool)
