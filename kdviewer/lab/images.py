"""A data set's images as a method sees them: read alike, and shrunk to the working size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from kdviewer import cache
from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.image import shrunk_size
from kdviewer.core.lazy import LazyList, batched
from kdviewer.features.auto import TrainingFacts
from kdviewer.io.dataset.dataset import Dataset
from kdviewer.io.dataset.folder import group_notes
from kdviewer.io.image.reader import Reader, Reading
from kdviewer.lab.disk_cache import cache_key
from kdviewer.params.image import ImageParams

_LEARNING_PIXELS = 30 * 10**6
_SMALL_SET_PIXELS = 10**7
_SMALL_SET_IMAGES = 3000
_BATCH_PIXELS = 10**6
_BATCH_IMAGES = 64


@dataclass(frozen=True, eq=False)
class ImageList:
    """Some of a data set's images, read when they are asked for."""

    dataset: Dataset
    indices: Ints
    reading: Reading

    @property
    def images(self) -> Sequence[Floats]:
        return LazyList(self._read, range(len(self.indices)))

    @cached_property
    def key(self) -> str:
        """Changes with any pixel, but not with a file's name or place."""
        digests, contents = self.dataset.digests, self.dataset.contents
        images = [(digests[index], contents[index].depth) for index in self.indices]
        return cache_key(images, self._origin, self.reading)

    @property
    def facts(self) -> TrainingFacts:
        return TrainingFacts(self._shapes, len(self.dataset.classes), self.images)

    @property
    def is_of_small_set(self) -> bool:
        count = len(self.dataset.labels)
        return count <= _SMALL_SET_IMAGES and count * self._mean_pixels <= _SMALL_SET_PIXELS

    @cached_property
    def reader(self) -> Reader:
        indices, dataset = self.indices.tolist(), self.dataset
        sources = LazyList(dataset.sources.__getitem__, indices)
        return Reader(sources, self.reading, [dataset.contents[index] for index in indices])

    def fitted(self) -> Self:
        """With the scale, the gain and the meaning of alpha decided from these very images."""
        reading = cache.recall(key := (Reading, self.key))
        if reading is None:
            cache.remember(key, reading := self.reader.fit())
        return replace(self, reading=reading)

    def batches(self, copies: int = 1) -> list[Sequence[Floats]]:
        """All the images in order, in groups whose `copies` take a fraction of a second."""
        size = int(np.clip(_BATCH_PIXELS // self._mean_pixels, 1, _BATCH_IMAGES))
        return batched(self.images, max(1, size // copies))

    def for_learning(self) -> Sequence[Floats]:
        """The images, with those read last kept at hand, since each part draws the same ones."""
        room = int(_LEARNING_PIXELS // self._mean_pixels)
        return LazyList(lru_cache(room)(self._read), range(len(self.indices)))

    @cached_property
    def _shapes(self) -> list[tuple[int, int]]:
        sizes = map(tuple, self.dataset.sizes[self.indices].tolist())
        return [shrunk_size(size, self.reading.params.max_size) for size in sizes]

    @cached_property
    def _mean_pixels(self) -> float:
        return float(np.prod(self._shapes, axis=1).mean())

    @cached_property
    def _origin(self) -> str:
        """A large file is shrunk as it is decoded, which rounds unlike shrinking its array."""
        return type(self.dataset.sources[0]).__name__

    def _read(self, place: int) -> Floats:
        index, image = self.indices[place], None
        # On a small set, a sweep would otherwise spend a third of its time decoding.
        if self._is_remembered:
            levels = self.reader.levels(self.dataset.contents[index])
            image = cache.recall(key := (self.dataset.digests[index], self.reading.params, levels))
        if image is None:
            image = self.reader.read(place)
            self.dataset.check_unchanged(index)
            if self._is_remembered:
                cache.remember(key, image)
        return image

    @cached_property
    def _is_remembered(self) -> bool:
        """Never a program's own arrays, which remembering would make read-only."""
        return self.is_of_small_set and len(self.dataset.paths) == len(self.dataset.labels)


def set_notes(dataset: Dataset, train: Ints, params: ImageParams) -> list[str]:
    """All that is decided about a folder, when the images at `train` are learned from."""
    reading = ImageList(dataset, train, Reading(params)).fitted().reading
    reader = ImageList(dataset, np.arange(len(dataset.labels)), reading).reader
    return [*dataset.notes, *group_notes(dataset), *reader.notes()]
