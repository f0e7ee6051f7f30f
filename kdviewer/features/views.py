"""Ways to look at an image with one extractor: turned or mirrored, at half size, or as a whole."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from kdviewer.core.arrays import Arrays, Floats
from kdviewer.core.encoding.emk import power_normalize
from kdviewer.core.image import shrink
from kdviewer.features.extractor import FeatureExtractor
from kdviewer.params.image import Symmetry

# Each symmetry's copies begin with those of the one before, so one pass serves all.
COPIES: dict[Symmetry, int] = {"none": 1, "mirror": 2, "turns": 8}


@dataclass(frozen=True)
class View:
    symmetry: Symmetry = "none"  # Features are averaged over these copies of the image.
    half: bool = False  # The image has half its working size.
    whole: bool = False  # Only the pyramid's first cell is kept.


class PartInView(NamedTuple):
    """One of a method's extractors, by its place in the list, in a view."""

    extractor: int
    view: View


def parts_in(extractors: Sequence[FeatureExtractor], views: Iterable[View]) -> list[PartInView]:
    """Each part once: without a pyramid, both poolings are the same."""
    parts = (
        PartInView(index, view if extractor.has_pyramid else replace(view, whole=False))
        for view in views
        for index, extractor in enumerate(extractors)
    )
    return list(dict.fromkeys(parts))


def copies_needed(views: Iterable[View]) -> dict[bool, int]:
    """How many copies of an image are encoded at full size (False) and at half size (True)."""
    return {v.half: COPIES[v.symmetry] for v in sorted(views, key=lambda v: COPIES[v.symmetry])}


class PartEncoder:
    """From a few images to a matrix for each part. A copy that parts share is encoded once."""

    def __init__(
        self,
        extractors: Sequence[FeatureExtractor],
        learned: Sequence[Arrays],
        parts: list[PartInView],
    ) -> None:
        self._extractors, self._parts = extractors, parts
        used = dict.fromkeys(part.extractor for part in parts)
        self._transforms = {i: extractors[i].transformer(learned[i]) for i in used}

    def __call__(self, images: Sequence[Floats]) -> list[Floats]:
        images, found = list(images), {}
        sized = {
            half: [*map(_halved, images)] if half else images
            for half in {part.view.half for part in self._parts}
        }
        for index, transform in self._transforms.items():
            views = [part.view for part in self._parts if part.extractor == index]
            copies = {
                half: [transform([_copy(image, k) for image in sized[half]]) for k in range(count)]
                for half, count in copies_needed(views).items()
            }
            for view in views:
                rows = _averaged(copies[view.half][: COPIES[view.symmetry]])
                if view.whole:
                    rows = power_normalize(self._extractors[index].first_cell(rows), 1)
                found[PartInView(index, view)] = np.ascontiguousarray(rows, np.float32)
        return [found[part] for part in self._parts]


def _halved(image: Floats) -> Floats:
    return shrink(image, max(image.shape[:2]) // 2 or 1)


def _copy(image: Floats, index: int) -> Floats:
    turned = np.rot90(image, index // 2)
    return np.ascontiguousarray(turned[:, ::-1] if index % 2 else turned)


def _averaged(copies: list[Floats]) -> Floats:
    """The copies' mean, brought back to their mean length."""
    if len(copies) == 1:
        return copies[0]
    length = np.mean([np.linalg.norm(rows, axis=1, keepdims=True) for rows in copies], axis=0)
    return np.asarray(length * power_normalize(np.sum(copies, axis=0), 1))
