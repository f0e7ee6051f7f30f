"""Patch descriptors kept at hand, since learning and every split describe the same images."""

from collections.abc import Hashable, Iterator, Sequence

from kdviewer.core.arrays import Floats
from kdviewer.core.kdes.sets import DescriptorSet
from kdviewer.core.lazy import BatchedList, picked
from kdviewer.features.descriptors import DenseDescriptor

_MOST_BYTES = 2**27


class KeptSets:
    """Keyed on the very pixels, and nothing in it is learned, so splits may share it.

    Once full it takes no more: images come round in turn, so evicting would leave no hit at all.
    """

    def __init__(self) -> None:
        self._known: dict[DenseDescriptor, dict[Hashable, DescriptorSet]] = {}
        self._room = _MOST_BYTES

    def sets(
        self, descriptor: DenseDescriptor, images: Sequence[Floats]
    ) -> Sequence[DescriptorSet]:
        known, fresh = self._known.setdefault(descriptor, {}), descriptor.sets(images)

        def recall(indices: Sequence[int]) -> Iterator[DescriptorSet]:
            keys = [(image.shape, image.tobytes()) for image in map(images.__getitem__, indices)]
            found = [known.get(key) for key in keys]
            missing = picked(fresh, [i for i, hit in zip(indices, found, strict=True) if not hit])
            for key, hit in zip(keys, found, strict=True):
                patches = hit or next(missing)
                if not hit and self._room > 0:
                    self._room -= patches.vectors.nbytes + len(key[1])
                    known[key] = patches
                yield patches

        return BatchedList(lambda index: next(recall([index])), range(len(images)), recall)
