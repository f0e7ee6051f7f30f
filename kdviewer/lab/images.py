"""Image files as a method sees them: shrunk to the working size, with the set's gain."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from kdviewer import cache
from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.image import apply_gain, fit_gain, shrunk_size
from kdviewer.core.lazy import LazyList
from kdviewer.core.threads import parallel_map
from kdviewer.io.dataset.folder import LabelledFolder
from kdviewer.io.image.files import read_working_image
from kdviewer.lab.disk_cache import cache_key

_SAMPLE_PIXELS = 30 * 10**6
_SAMPLE_IMAGES = 3000
_REMEMBERED_PIXELS = 10**7
_BATCH_PIXELS = 10**6
_BATCH_IMAGES = 64


def read_prepared(path: Path, max_size: int, gain: float) -> Floats:
    return apply_gain(read_working_image(path, max_size).image, gain)


@dataclass(frozen=True, eq=False)
class ImageFiles:
    """Some of a folder's images, read when they are asked for."""

    folder: LabelledFolder
    indices: Ints
    max_size: int
    gain: float = 1.0

    @property
    def images(self) -> Sequence[Floats]:
        return LazyList(self._read, self.indices.tolist())

    @cached_property
    def key(self) -> str:
        """Changes with any pixel, but not with a file's name or place."""
        digests = [self.folder.digests[index] for index in self.indices]
        return cache_key(digests, self.max_size, self.gain)

    def with_own_gain(self) -> Self:
        return replace(self, gain=fit_gain(self.images))

    def batches(self) -> list[Sequence[Floats]]:
        """All the images in order, in groups that take a fraction of a second to work on."""
        size = int(np.clip(_BATCH_PIXELS // self._mean_pixels, 1, _BATCH_IMAGES))
        images = self.images
        return [images[start : start + size] for start in range(0, len(images), size)]

    def sample(self, seed: int) -> list[Floats]:
        """As many of the images as learning needs and memory allows, chosen at random."""
        count = int(np.clip(_SAMPLE_PIXELS // self._mean_pixels, 10, _SAMPLE_IMAGES))
        chosen = np.random.default_rng(seed).permutation(self.indices)[:count]
        return parallel_map(self._read, chosen.tolist())

    @cached_property
    def _mean_pixels(self) -> float:
        sizes = map(tuple, self.folder.sizes[self.indices].tolist())
        return float(np.prod([shrunk_size(size, self.max_size) for size in sizes], axis=1).mean())

    def _read(self, index: int) -> Floats:
        # On a small set, a sweep would otherwise spend a third of its time decoding.
        key = ImageFiles, self.folder.digests[index], self.max_size, self.gain
        image = cache.recall(key) if self._fits_in_memory else None
        if image is None:
            image = read_prepared(self.folder.paths[index], self.max_size, self.gain)
            self.folder.check_unchanged(index)
            if self._fits_in_memory:
                cache.remember(key, image)
        return image

    @cached_property
    def _fits_in_memory(self) -> bool:
        count = len(self.folder.paths)
        return count <= _SAMPLE_IMAGES and count * self._mean_pixels <= _REMEMBERED_PIXELS
