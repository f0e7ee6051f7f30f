"""From images to the comparisons between them, with each stage remembered on its own."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from kdviewer.cache import Shelf
from kdviewer.core.arrays import Arrays, Floats
from kdviewer.core.kdes.sets import DescriptorSet
from kdviewer.core.lazy import LazyList, batched
from kdviewer.core.svm.classifiers import compare
from kdviewer.core.threads import parallel_stream
from kdviewer.features.encoded import EncodedDescriptors
from kdviewer.features.extractor import FeatureExtractor
from kdviewer.features.views import PartEncoder, PartInView, View
from kdviewer.lab.images import ImageList
from kdviewer.progress import Progress, Steps

Item = TypeVar("Item")
Result = TypeVar("Result")

_USUAL, _LARGE, _SMALL = 120 * 2**20, 180 * 2**20, 32 * 2**20  # Bytes
_LARGEST = _LARGE // 2  # Of one list of images or descriptors. Longer ones are made again.
_BATCH = 6  # Images: a few milliseconds of work


@dataclass(frozen=True)
class _Learning:
    """What is learned from some images, as the pipeline's memo."""

    shelf: Shelf
    source: Hashable

    def __call__(self, name: object, learn: Callable[[], Arrays]) -> Arrays:
        if (arrays := self.shelf.get(key := (self.source, repr(name)))) is None:
            arrays = learn()
            self.shelf.put(key, arrays, sum(array.nbytes for array in arrays.values()))
        return arrays


class Stages:
    """`give_way` is called between small pieces of work, and may hold them up."""

    def __init__(self, give_way: Callable[[], object] = tuple) -> None:
        self.give_way = give_way
        # Apart from the shared cache, from which a drag would push out what the figures need
        self._large, self._small = Shelf(_USUAL, _LARGE), Shelf(_SMALL, _SMALL)

    def comparisons(
        self, part: FeatureExtractor, view: View, kernel: str, files: ImageList
    ) -> Steps[Floats]:
        key = files.key, repr(part.key), view, kernel
        if (found := self._small.get(key)) is None:
            features = yield from self._features(part, view, files)
            self.give_way()
            found = compare(kernel, features, features)
            self._small.put(key, found, found.nbytes)
        return found

    def _features(self, part: FeatureExtractor, view: View, files: ImageList) -> Steps[Floats]:
        images = yield from self._kept("Reading", files.key, files.images, _image_bytes)
        if isinstance(part, EncodedDescriptors) and view == View():
            source, encoder = (files.key, part.descriptor), part.encoder(part.params)
            lazy = part.descriptor.sets(images)
            sets = yield from self._kept("Describing", source, lazy, _set_bytes)
            self.give_way()
            encode = encoder.transformer(encoder.fit(sets, _Learning(self._small, source)))
            return np.vstack((yield from self._batches("Encoding", encode, sets)))
        images = LazyList(self._politely(images.__getitem__), range(len(images)))
        learned = yield from part.fit(images, _Learning(self._small, files.key))
        whole = PartEncoder([part], [learned], [PartInView(0, view)])
        batches = yield from self._batches("Encoding", whole, images)
        return np.vstack([rows for (rows,) in batches])

    def _kept(
        self, stage: str, key: Hashable, lazy: Sequence[Item], size_of: Callable[[Item], int]
    ) -> Steps[Sequence[Item]]:
        """A lazy list with all its items made, unless they would take too much memory."""
        if (items := self._large.get(key)) is not None:
            return items
        if size_of(lazy[0]) * len(lazy) > _LARGEST:
            return lazy
        items = [item for batch in (yield from self._batches(stage, list, lazy)) for item in batch]
        return self._large.put(key, items, sum(map(size_of, items)))

    def _batches(
        self, stage: str, work: Callable[[Sequence[Item]], Result], items: Sequence[Item]
    ) -> Steps[list[Result]]:
        batches, results = batched(items, _BATCH), []
        for result in parallel_stream(self._politely(work), batches):
            results.append(result)
            yield Progress(stage, len(results), len(batches))
        return results

    def _politely(self, work: Callable[[Item], Result]) -> Callable[[Item], Result]:
        def wait_and_work(item: Item) -> Result:
            self.give_way()
            return work(item)

        return wait_and_work


def _image_bytes(image: Floats) -> int:
    return image.nbytes


def _set_bytes(patches: DescriptorSet) -> int:
    return patches.vectors.nbytes + patches.centres.nbytes
