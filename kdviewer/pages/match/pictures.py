"""The two images with lines between them, and how like patch A each place of the second is."""

from dataclasses import dataclass, replace

import numpy as np
from skimage.transform import warp

from kdviewer.cache import cached
from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.image import to_rgb
from kdviewer.features.descriptors import DescriptorSpec
from kdviewer.figures.elements import Box, Lines, Pictures, Scale, Tile
from kdviewer.pages.descriptors.robustness import cosines
from kdviewer.pages.match import steps
from kdviewer.pages.match.pair import ImagePair, Matches, describe_at

_MAP_CELLS = 75  # Along the longer side
_BEST = 3


@dataclass(frozen=True, eq=False)
class Likeness:
    values: Floats  # For each pixel of the second image, the cosine with A of a patch about it
    best: tuple[Box, ...]  # Empty if A is flat


@cached
def _described(pair: ImagePair, spec: DescriptorSpec) -> tuple[Floats, Ints, int]:
    """The second image's descriptors on a grid, which of them avoid the fill, and the stride."""
    image = pair.second.pixels
    stride = -(-max(image.shape[:2]) // _MAP_CELLS)
    vectors = replace(spec, stride=stride).describe(image)
    real = np.ones(vectors.shape[:2], bool)
    if pair.copy:
        centres = stride * np.argwhere(real)[:, ::-1] + (pair.size - 1) / 2
        inside = steps.in_view(centres, pair.size, pair.copy.truth.inverse, image.shape)
        real = inside.reshape(real.shape)
    return vectors, real, stride


def likeness(pair: ImagePair, spec: DescriptorSpec, a: Box) -> Likeness:
    (reference,) = describe_at(pair.first.pixels, np.array([(a.top, a.left)], int), spec)
    (vectors, real, stride), size = _described(pair, spec), pair.size
    cells = np.where(real, cosines(vectors, reference), np.nan)
    left_over, reach = np.nan_to_num(cells), -(-3 * size // (2 * stride))
    best: list[Box] = []
    while len(best) < _BEST and left_over.max() > 0:
        row, col = divmod(int(left_over.argmax()), cells.shape[1])
        best.append(Box(row * stride, col * stride, size, size, "b", str(len(best) + 1)))
        left_over[max(row - reach, 0) : row + reach + 1, max(col - reach, 0) : col + reach + 1] = 0
    # Each pixel takes the patch that is centred nearest, and the margin stays blank.
    rows, cols = (
        np.clip((np.arange(pixels) - (size - stride) // 2) // stride, -1, count)
        for pixels, count in zip(pair.second.pixels.shape, cells.shape, strict=False)
    )
    return Likeness(np.pad(cells, (0, 1), constant_values=np.nan)[rows][:, cols], tuple(best))


def likeness_figure(alike: Likeness) -> Pictures:
    tile = Tile(alike.values, boxes=alike.best[::-1])  # The best is drawn on top.
    return Pictures("Likeness to A, and its best matches", (tile,), Scale(0, 1, "magma"))


@cached
def _side_by_side(pair: ImagePair) -> tuple[Floats, int]:
    """Both in one picture, with a copy's fill blank; and the column where the second starts."""
    first, second = pair.first.pixels, pair.second.pixels
    start = first.shape[1] + max(1, first.shape[1] // 30)
    shape = max(len(first), len(second)), start + second.shape[1], 3
    both = np.full(shape, np.nan, np.float32)
    both[: len(first), : first.shape[1]] = to_rgb(first)
    both[: len(second), start:] = to_rgb(second)
    if pair.copy:
        real = warp(np.ones(first.shape[:2], np.float32), pair.copy.truth.inverse, clip=False)
        both[:, start:][real < 0.5] = np.nan
    return both, start


def matches_figure(
    pair: ImagePair, found: Matches, inliers: Ints, a: Box, best: tuple[Box, ...]
) -> Pictures:
    both, start = _side_by_side(pair)
    ends = np.hstack([found.starts[:, ::-1], found.ends[:, ::-1] + (0, start)]) + 0.5
    tile = Tile(
        both,
        boxes=(*(replace(box, left=box.left + start) for box in best[:1]), a),
        lines=(Lines(ends[~inliers], "for", 0.8), Lines(ends[inliers], "b", 0.7)),
    )
    return Pictures("Matches: inliers in blue, the rest in orange", (tile,), hint="Drag patch A")
