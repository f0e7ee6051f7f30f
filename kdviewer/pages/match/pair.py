"""The two images on show, and how well a descriptor matches them. Each step is remembered."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from kdviewer.cache import cached
from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.kdes.dense import describe_patches
from kdviewer.core.kdes.histograms import clip_like_sift
from kdviewer.features.descriptors import DenseDescriptor, DenseSift
from kdviewer.pages.inputs import ImageRef, PageInputs
from kdviewer.pages.match import steps


@dataclass(frozen=True)
class ChangedCopy:
    original: ImageRef
    change: str
    amount: float

    @property
    @cached
    def pixels(self) -> Floats:
        return steps.changed_copy(self.original.pixels, self.change, self.amount)

    @property
    def truth(self) -> Any:
        return steps.true_map(self.original.pixels.shape, self.change, self.amount)


@dataclass(frozen=True)
class ImagePair:
    first: ImageRef
    second: ImageRef | ChangedCopy
    size: int  # Of a patch

    @classmethod
    def of(cls, inputs: PageInputs, size: int) -> Self:
        first, chosen = inputs.working(), inputs.settings.match
        first.require_patch(size)
        if inputs.second_photo is None:
            return cls(first, ChangedCopy(first, chosen.change, chosen.get(chosen.change)), size)
        second = inputs.working(inputs.second_photo)
        second.require_patch(size)
        return cls(first, second, size)

    @property
    def copy(self) -> ChangedCopy | None:
        return self.second if isinstance(self.second, ChangedCopy) else None

    def changed_by(self, amount: float) -> Self:
        assert self.copy
        return replace(self, second=replace(self.copy, amount=amount))

    @cached
    def corners(self) -> tuple[Ints, Ints]:
        """Each image's own, without those that left the frame or touch the fill of a copy."""
        first, second = _corners(self.first, self.size), _corners(self.second, self.size)
        if self.copy:
            truth, shape = self.copy.truth, self.first.pixels.shape
            first = first[steps.in_view(first, self.size, truth, shape)]
            second = second[steps.in_view(second, self.size, truth.inverse, shape)]
        return first[: steps.MOST_CORNERS], second[: steps.MOST_CORNERS]


@dataclass(frozen=True, eq=False)
class Matches:
    starts: Ints
    ends: Ints
    possible: int  # The corners that a copy has too; or those of the photo that has fewer
    right: Ints | None  # Whether each one is, if the truth is known


@cached
def _strength(image: ImageRef | ChangedCopy) -> Floats:
    return steps.corner_strength(image.pixels)


@cached
def _corners(image: ImageRef | ChangedCopy, size: int) -> Ints:
    return steps.find_corners(_strength(image), size)


def describe_at(image: Floats, top_lefts: Ints, descriptor: DenseDescriptor) -> Floats:
    (bank,) = descriptor.banks
    patches = bank.attribute.measure(image).patches(top_lefts, bank.patch_size)
    vectors = describe_patches(patches, bank)
    return clip_like_sift(vectors) if isinstance(descriptor, DenseSift) else vectors


@cached
def matches(pair: ImagePair, descriptor: DenseDescriptor) -> Matches:
    first, second = pair.corners()
    pairs = np.empty((0, 2), int)
    if len(first) and len(second):
        pairs = steps.mutual_matches(
            describe_at(pair.first.pixels, steps.top_lefts(first, pair.size), descriptor),
            describe_at(pair.second.pixels, steps.top_lefts(second, pair.size), descriptor),
        )
    starts, ends = first[pairs[:, 0]], second[pairs[:, 1]]
    if not pair.copy:
        return Matches(starts, ends, min(len(first), len(second)), None)
    right = steps.right_pairs(first, second, pair.copy.truth)
    return Matches(starts, ends, int(right.any(axis=1).sum()), right[*pairs.T])


@cached
def inliers(pair: ImagePair, descriptor: DenseDescriptor, trials: int) -> Ints:
    found = matches(pair, descriptor)
    return steps.find_inliers(found.starts, found.ends, trials)


@cached
def share(pair: ImagePair, descriptor: DenseDescriptor) -> float:
    """Right matches, or with no truth inliers, as a percentage of those possible.

    Out of the matches made, a useless descriptor with one lucky match would score 100.
    """
    found = matches(pair, descriptor)
    good = inliers(pair, descriptor, steps.TRIALS) if found.right is None else found.right
    return 100 * int(good.sum()) / max(found.possible, 1)
