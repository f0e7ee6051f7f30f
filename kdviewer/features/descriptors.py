"""Patch descriptors, made from their parameters: the one way from those to a filter bank."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, groupby, islice
from math import prod
from operator import attrgetter
from typing import Self

import numpy as np

from kdviewer.core.arrays import Floats
from kdviewer.core.image import enlarge, to_unit_range
from kdviewer.core.kdes.attributes import Attribute
from kdviewer.core.kdes.dense import FilterBank, describe_concentric, describe_sets
from kdviewer.core.kdes.histograms import clip_like_sift, histogram_filters
from kdviewer.core.kdes.kpca import JointBasis, Kpca, solve_kpca
from kdviewer.core.kdes.sets import DescriptorSet
from kdviewer.core.lazy import BatchedList
from kdviewer.core.threads import parallel_map
from kdviewer.features.attributes import KINDS, Kind
from kdviewer.features.params import DescriptorParams
from kdviewer.params.declare import Group

_RUN_PIXELS, _RUN_PATCHES = 2**18, 2**13  # The most that is described ahead of a reader
_STACK_PIXELS = 2**15  # One thread's share of a run, which stays in the cache


@dataclass(frozen=True)
class DenseDescriptor(ABC):
    sizes: tuple[int, ...]  # The patches' sides
    stride: int

    @property
    @abstractmethod
    def banks(self) -> list[FilterBank]:
        """One for each size."""

    def check(self) -> None:
        """Refuse a dimension that the basis cannot hold."""
        _ = self.banks

    def describe(self, image: Floats) -> Floats:
        """(rows, cols, length), with the sizes about the same centres and side by side."""
        return describe_concentric(image, self.banks, self.stride)

    def describe_set(self, image: Floats) -> DescriptorSet:
        """All patches of all sizes. An image that is smaller than a patch is enlarged."""
        return self._describe_alike([image])[0]

    def sets(self, images: Sequence[Floats]) -> Sequence[DescriptorSet]:
        """Each image's set, made when it is read. Iterating describes small images in stacks."""

        def describe_all(indices: Sequence[int]) -> Iterator[DescriptorSet]:
            for stacks in self._runs(map(images.__getitem__, indices)):
                yield from chain.from_iterable(parallel_map(self._describe_alike, stacks))

        return BatchedList(lambda i: self.describe_set(images[i]), range(len(images)), describe_all)

    def _runs(self, images: Iterable[Floats]) -> Iterator[list[list[Floats]]]:
        """Short runs of images of one shape and type, each cut into stacks."""
        room = min(_RUN_PIXELS, _RUN_PATCHES * self.stride**2)
        for (shape, _), alike in groupby(images, attrgetter("shape", "dtype")):
            area = prod(max(side, *self.sizes) for side in shape[:2])
            step = max(1, _STACK_PIXELS // area)
            while run := list(islice(alike, max(1, room // area))):
                yield [run[start : start + step] for start in range(0, len(run), step)]

    def _describe_alike(self, images: Sequence[Floats]) -> list[DescriptorSet]:
        shape, least = images[0].shape[:2], max(self.sizes)
        if min(shape) < least:
            images = [enlarge(to_unit_range(image), least) for image in images]
        stack = images[0][None] if len(images) == 1 else np.array(images)
        vectors, centres, weights = describe_sets(stack, self.banks, self.stride)
        each = zip(self._finished(vectors), centres, weights, strict=True)
        return [DescriptorSet(*arrays, shape) for arrays in each]

    def _finished(self, vectors: Floats) -> Floats:
        return vectors


@dataclass(frozen=True)
class DescriptorSpec(DenseDescriptor):
    """All that decides a kernel descriptor."""

    basis: JointBasis
    n_components: int
    centred: bool

    @classmethod
    def of(cls, kind: Kind | Attribute, params: DescriptorParams) -> Self:
        attribute = attribute_of(kind, params.get(kind)) if isinstance(kind, str) else kind
        basis = JointBasis(attribute, params.position.gamma, params.position.grid)
        return cls(*params.patch.grid(), basis, params.kpca.n_components, params.kpca.centred)

    @property
    def kpca(self) -> Kpca:
        return solve_kpca(self.basis, self.n_components, self.centred)

    @property
    def banks(self) -> list[FilterBank]:
        return list(map(self.kpca.filters, self.sizes))


@dataclass(frozen=True)
class DenseSift(DenseDescriptor):
    @property
    def banks(self) -> list[FilterBank]:
        return [histogram_filters(size, soft=True) for size in self.sizes]

    def _finished(self, vectors: Floats) -> Floats:
        return clip_like_sift(vectors)


@lru_cache(32)  # Equal values give the very same object, which other caches can then key on.
def attribute_of(kind: Kind, values: Group) -> Attribute:
    return KINDS[kind].make(**values.flat())
