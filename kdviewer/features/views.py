"""Ways to look at an image with one extractor: turned or mirrored, at half size, or as a whole."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kdviewer.core.arrays import Arrays, Floats
from kdviewer.core.encoding.emk import power_normalize
from kdviewer.core.encoding.omitting import Masks
from kdviewer.core.image import shrink
from kdviewer.core.threads import parallel_map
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
        parts: Sequence[PartInView],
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
                found[PartInView(index, view)] = _in_view(self._extractors[index], view, copies)
        return [found[part] for part in self._parts]


class ViewOmitter:
    """One extractor in its views, for an image with any of its pixels left out."""

    def __init__(self, extractor: FeatureExtractor, learned: Arrays, views: list[View]) -> None:
        self._extractor, self._views = extractor, views
        self._prepare = extractor.omitter(learned)

    def __call__(self, image: Floats) -> Callable[[Masks], list[Floats]]:
        """Describe the image's copies. The result gives each view's rows, one for each mask."""
        omits = {}
        for half, count in copies_needed(self._views).items():
            sized = _halved(image) if half else image
            omits[half] = parallel_map(self._prepare, [_copy(sized, k) for k in range(count)])

        def omit(masks: Masks) -> list[Floats]:
            copies = {
                half: [each(_turned(masks, k, (1, 2))) for k, each in enumerate(own)]
                for half, own in omits.items()
            }
            return [_in_view(self._extractor, view, copies) for view in self._views]

        return omit


def _in_view(extractor: FeatureExtractor, view: View, copies: dict[bool, list[Floats]]) -> Floats:
    rows = _averaged(copies[view.half][: COPIES[view.symmetry]])
    if view.whole:
        rows = power_normalize(extractor.first_cell(rows), 1)
    return np.ascontiguousarray(rows, np.float32)


def _halved(image: Floats) -> Floats:
    return shrink(image, max(image.shape[:2]) // 2 or 1)


def _copy(image: Floats, index: int) -> Floats:
    return np.ascontiguousarray(_turned(image, index, (0, 1)))


def _turned(array: NDArray[Any], index: int, axes: tuple[int, int]) -> NDArray[Any]:
    turned = np.rot90(array, index // 2, axes)
    return np.flip(turned, axes[1]) if index % 2 else turned


def _averaged(copies: list[Floats]) -> Floats:
    """The copies' mean, brought back to their mean length."""
    if len(copies) == 1:
        return copies[0]
    length = np.mean([np.linalg.norm(rows, axis=1, keepdims=True) for rows in copies], axis=0)
    return np.asarray(length * power_normalize(np.sum(copies, axis=0), 1))
