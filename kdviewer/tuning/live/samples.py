"""Which images the quick score is taken on. No reserved test image is ever among them."""

import numpy as np

from kdviewer.core.arrays import Ints, in_turns
from kdviewer.core.image import shrunk_size
from kdviewer.io.dataset.dataset import Dataset
from kdviewer.params.image import ImageParams
from kdviewer.tuning.data import Data

# The most images and pixels, and the least images per class: while a slider moves, and at rest
_LIMITS = ((220, 7 * 10**6, 3), (1000, 50 * 10**6, 10))


def tuning_images(data: Data) -> Ints:
    """All that the Lab trains or validates on."""
    return np.union1d(data.reserved.train, data.validation[0].test)


def samples_of(data: Data) -> list[Ints]:
    """All tuning images if they are few. Otherwise a small sample, and a larger one about it."""
    folder, pool = data.folder, tuning_images(data)
    # At the usual working size, so that a curve against that size keeps its images.
    side = ImageParams().max_size
    sizes = [shrunk_size((height, width), side) for height, width in folder.sizes[pool].tolist()]
    pixels, order = np.prod(sizes, axis=1).mean(), _spread(folder, pool)
    counts = {
        min(len(pool), max(min(images, int(most // pixels)), least * len(folder.classes)))
        for images, most, least in _LIMITS
    }
    return [np.sort(order[:count]) for count in sorted(counts)]


def _spread(folder: Dataset, pool: Ints) -> Ints:
    """Shuffled so that any beginning is even over the classes, and over each class's groups."""
    pool = np.random.default_rng(0).permutation(pool)
    pool = pool[in_turns(folder.groups.blocks[pool])]
    return pool[in_turns(folder.labels[pool])]
