"""HOG and SIFT from the descriptor engine: histogram votes under the filters of cells."""

from functools import lru_cache

import numpy as np

from kdviewer.core.arrays import Floats
from kdviewer.core.kdes.attributes import Histogram
from kdviewer.core.kdes.dense import FilterBank, filter_bank
from kdviewer.core.kdes.kernels import Binning

CELLS = 4
BINS = 8
_CLIP = 0.2
_FAINT = 1.0  # A histogram shorter than this is mostly noise, and is not scaled up.


@lru_cache(16)
def histogram_filters(patch_size: int, soft: bool) -> FilterBank:
    """4×4 cells of 8 bins. Hard cells and bins give HOG; soft ones give SIFT before clipping."""
    attribute = Histogram(Binning(BINS, soft), eps=1.0)
    offsets = (np.arange(patch_size) + 0.5) * CELLS / patch_size - np.arange(CELLS)[:, None]
    taps = np.maximum(1 - np.abs(offsets - 0.5), 0) if soft else np.floor(offsets) == 0
    row, col, channel = np.indices((CELLS, CELLS, BINS)).reshape(3, -1)
    lookup = attribute.tabulate(attribute.binning.votes)
    products = np.stack([channel, row, col], axis=1)
    return filter_bank(attribute, lookup, taps.astype(float), products, len(products))


def clip_like_sift(histograms: Floats) -> Floats:
    """Unit length, no entry over 0.2, unit length again. Faint patches stay short."""
    lengths = np.linalg.norm(histograms, axis=-1, keepdims=True)
    clipped = np.minimum(histograms, _CLIP * lengths)
    remaining = np.linalg.norm(clipped, axis=-1, keepdims=True)
    scaled: Floats = clipped * (np.minimum(lengths, _FAINT) / np.maximum(remaining, 1e-12))
    return scaled
