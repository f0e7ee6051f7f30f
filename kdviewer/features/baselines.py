"""Simple features that learn nothing, to compare the others with."""

from dataclasses import dataclass

import numpy as np

from kdviewer.core.arrays import Arrays, Floats
from kdviewer.core.encoding.emk import power_normalize
from kdviewer.core.image import resize, to_grey, to_rgb
from kdviewer.core.kdes.dense import describe_grid
from kdviewer.core.kdes.histograms import clip_like_sift, histogram_filters
from kdviewer.features.extractor import FeatureExtractor, Transform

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


@dataclass(frozen=True)
class Hog(FeatureExtractor):
    """Orientation histograms in 7×7 overlapping blocks, on the image made 4 patches square."""

    name = "hog"
    paths = ("patch.size",)

    def transformer(self, learned: Arrays) -> Transform:
        size = self.params.get("patch.size")
        bank = histogram_filters(size, soft=False)

        def describe(image: Floats) -> Floats:
            blocks = describe_grid(resize(image, 4 * size, 4 * size), bank, size // 2)
            return clip_like_sift(blocks.vectors).ravel()

        return lambda images: power_normalize(np.stack([describe(image) for image in images]), 0.5)


@dataclass(frozen=True)
class Lbp(FeatureExtractor):
    """Histograms of uniform local binary patterns over the whole image, at three radii."""

    name = "lbp"

    def transformer(self, learned: Arrays) -> Transform:
        from skimage.feature import local_binary_pattern

        def describe(image: Floats) -> Floats:
            # In whole numbers, pixels that were equal in the file stay exactly equal.
            grey = np.rint(to_grey(image) * 65535).astype(np.uint16)
            codes = (local_binary_pattern(grey, 8, r, "nri_uniform") for r in _LBP_RADII)
            counts = [np.bincount(each.astype(int).ravel(), minlength=_LBP_BINS) for each in codes]
            return np.concatenate(counts, dtype=np.float32)

        return lambda images: power_normalize(np.stack([describe(image) for image in images]), 0.5)
