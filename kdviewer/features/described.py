"""Patch descriptors kept at hand, since learning and every split describe the same images."""

from collections.abc import Hashable, Sequence

from kdviewer.core.arrays import Floats
from kdviewer.core.kdes.sets import DescriptorSet
from kdviewer.core.lazy import LazyList
from kdviewer.features.descriptors import DenseDescriptor

_MOST_BYTES = 2**27


class Described:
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

        def recall(index: int) -> DescriptorSet:
            image = images[index]
            if (patches := known.get(key := (image.shape, image.tobytes()))) is None:
                patches = fresh[index]
                if self._room > 0:
                    self._room -= patches.vectors.nbytes + image.nbytes
                    known[key] = patches
            return patches

        return LazyList(recall, range(len(images)))
