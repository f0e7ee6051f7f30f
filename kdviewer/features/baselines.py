"""Simple features that learn nothing, to compare the others with."""

from dataclasses import dataclass

import numpy as np

from kdviewer.core.arrays import Arrays, Floats, Ints
from kdviewer.core.encoding.emk import power_normalize
from kdviewer.core.encoding.omitting import kept_at, pixel_centres
from kdviewer.core.image import resize, to_grey, to_rgb
from kdviewer.core.kdes.dense import describe_grid
from kdviewer.core.kdes.histograms import BINS, CELLS, clip_like_sift, histogram_filters
from kdviewer.features.extractor import FeatureExtractor, Omit, Omitter, Transform

_THUMBNAIL = 32
_LBP_RADII = (1, 2, 3)
_LBP_BINS = 59  # The uniform patterns of 8 neighbours, and one bin for all others


@dataclass(frozen=True)
class Thumbnail(FeatureExtractor):
    name = "pixels"

    def transformer(self, learned: Arrays) -> Transform:
        return lambda images: np.stack(
            [to_rgb(resize(image, _THUMBNAIL, _THUMBNAIL)).ravel() for image in images]
        )

    def omitter(self, learned: Arrays) -> Omitter:
        paint = super().omitter(learned)
        return lambda image: paint(resize(image, _THUMBNAIL, _THUMBNAIL))


@dataclass(frozen=True)
class Hog(FeatureExtractor):
    """Orientation histograms in 7×7 overlapping blocks, on the image made 4 patches square."""

    name = "hog"
    title = "HOG"
    paths = ("patch.size",)

    def transformer(self, learned: Arrays) -> Transform:
        return lambda images: _hog_rows(np.stack([self._blocks(image) for image in images]))

    def omitter(self, learned: Arrays) -> Omitter:
        """A cell's histogram is emptied if its centre is masked."""
        size = self.params.get("patch.size")

        def prepare(image: Floats) -> Omit:
            blocks = self._blocks(image)
            corners = size // 2 * np.indices(blocks.shape[:2]).reshape(2, -1).T
            centres = corners[:, None] + size * pixel_centres((CELLS, CELLS))
            of_bins = np.repeat(centres.reshape(-1, 2), BINS, axis=0) / (4 * size)
            return lambda masks: _hog_rows(
                blocks * kept_at(masks, of_bins).reshape(-1, *blocks.shape)
            )

        return prepare

    def _blocks(self, image: Floats) -> Floats:
        size = self.params.get("patch.size")
        bank = histogram_filters(size, soft=False)
        return describe_grid(resize(image, 4 * size, 4 * size), bank, size // 2).vectors


def _hog_rows(blocks: Floats) -> Floats:
    return power_normalize(clip_like_sift(blocks).reshape(len(blocks), -1), 0.5)


@dataclass(frozen=True)
class Lbp(FeatureExtractor):
    """Histograms of uniform local binary patterns over the whole image, at three radii."""

    name = "lbp"
    title = "LBP"

    def transformer(self, learned: Arrays) -> Transform:
        return lambda images: _lbp_rows([_counts(_patterns(image)) for image in images])

    def omitter(self, learned: Arrays) -> Omitter:
        """A masked pixel's patterns are not counted."""

        def prepare(image: Floats) -> Omit:
            patterns, centres = _patterns(image), pixel_centres(image.shape)
            total = _counts(patterns)
            return lambda masks: _lbp_rows(
                [total - _counts(patterns[:, ~kept]) for kept in kept_at(masks, centres)]
            )

        return prepare


def _patterns(image: Floats) -> Ints:
    """Each pixel's bin at each radius, (radii, pixels)."""
    from skimage.feature import local_binary_pattern

    # In whole numbers, pixels that were equal in the file stay exactly equal.
    grey = np.rint(to_grey(image) * 65535).astype(np.uint16)
    codes = [local_binary_pattern(grey, 8, r, "nri_uniform").ravel() for r in _LBP_RADII]
    return np.array(codes, int)


def _counts(patterns: Ints) -> Ints:
    return np.concatenate([np.bincount(each, minlength=_LBP_BINS) for each in patterns])


def _lbp_rows(counts: list[Ints]) -> Floats:
    return power_normalize(np.array(counts, np.float32), 0.5)
