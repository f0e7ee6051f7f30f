"""Patch descriptors, made from their parameters: the one way from those to a filter bank."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

from kdviewer.core.arrays import Floats
from kdviewer.core.image import enlarge
from kdviewer.core.kdes.attributes import Attribute
from kdviewer.core.kdes.dense import FilterBank, describe_concentric, describe_set
from kdviewer.core.kdes.histograms import clip_like_sift, histogram_filters
from kdviewer.core.kdes.kpca import JointBasis, Kpca, solve_kpca
from kdviewer.core.kdes.sets import DescriptorSet
from kdviewer.core.lazy import mapped
from kdviewer.features.attributes import KINDS, Kind
from kdviewer.features.params import DescriptorParams
from kdviewer.params.declare import Group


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
        patches = describe_set(enlarge(image, max(self.sizes)), self.banks, self.stride)
        return replace(patches, image_shape=image.shape[:2])

    def sets(self, images: Sequence[Floats]) -> Sequence[DescriptorSet]:
        return mapped(self.describe_set, images)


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

    def describe_set(self, image: Floats) -> DescriptorSet:
        patches = super().describe_set(image)
        return replace(patches, vectors=clip_like_sift(patches.vectors))


@lru_cache(32)  # Equal values give the very same object, which other caches can then key on.
def attribute_of(kind: Kind, values: Group) -> Attribute:
    return KINDS[kind].make(**values.flat())
