"""The visual words that the EMK and hierarchy pages share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from kdviewer.cache import cached
from kdviewer.core.arrays import Floats
from kdviewer.core.encoding.codebook import Codebook
from kdviewer.core.image import to_rgb
from kdviewer.core.kdes.dense import grid_shape
from kdviewer.core.kdes.sets import DescriptorSet
from kdviewer.features.descriptors import DescriptorSpec
from kdviewer.features.encoded import EncodedDescriptors
from kdviewer.features.encoders.base import learn_words, unpack
from kdviewer.pages.inputs import ImageRef, PageInputs
from kdviewer.pages.shared import scripts
from kdviewer.pages.shared.descriptors import descriptor_code, descriptor_remark, page_descriptor
from kdviewer.pages.shared.examples import Examples
from kdviewer.params.recognition import WordsParams

_SAMPLE_STRIDE = 8


@dataclass(frozen=True, eq=False)
class Described:
    """An image and its set of descriptors."""

    working: ImageRef
    size: int
    stride: int
    patches: DescriptorSet

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns of the smallest patches, which come first in the set."""
        return grid_shape(self.working.pixels.shape, self.size, self.stride)

    @property
    def vectors(self) -> Floats:
        """The descriptors of those."""
        return self.patches.vectors[: prod(self.shape)]

    def corner(self, index: int) -> tuple[int, int]:
        row, col = divmod(int(index), self.shape[1])
        return row * self.stride, col * self.stride

    def picture(self, index: int) -> Floats:
        top, left = self.corner(index)
        return to_rgb(self.working.pixels[top : top + self.size, left : left + self.size])


@cached
def described(working: ImageRef, spec: DescriptorSpec, across: int | None = None) -> Described:
    """With `across`, about that many patches lie along the longer side, whatever its length."""
    working.require_patch(max(spec.sizes))
    stride = -(-max(working.pixels.shape[:2]) // across) if across else spec.stride
    patches = replace(spec, stride=stride).describe_set(working.pixels)
    return Described(working, spec.sizes[0], stride, patches)


@dataclass(frozen=True)
class CodebookSpec:
    """All that decides the words."""

    spec: DescriptorSpec
    words: WordsParams
    examples: Examples

    @classmethod
    def of(cls, inputs: PageInputs) -> "CodebookSpec":
        spec = page_descriptor(inputs)
        stride = spec.stride if inputs.followed else _SAMPLE_STRIDE
        return cls(replace(spec, stride=stride), inputs.params.words, Examples.of(inputs))

    def resized(self, count: int) -> "CodebookSpec":
        return replace(self, words=self.words.updated({"count": count}))

    def samples(self) -> list[Described]:
        return [described(working, self.spec) for working in self.examples.images()]

    def sets(self) -> list[DescriptorSet]:
        return [sample.patches for sample in self.samples()]

    @cached
    def codebook(self) -> Codebook:
        return next(iter(self.models_own()), None) or learn_words(self.sets(), self.words)

    @cached
    def models_own(self) -> list[Codebook]:
        """The followed model's words, if it has any that were learned with these settings."""
        loaded = self.examples.loaded
        return [
            unpack(learned)[0]
            for part, learned in (loaded.parts() if loaded else ())
            if isinstance(part, EncodedDescriptors)
            and "words" in part.paths
            and (part.descriptor, part.params.words) == (self.spec, self.words)
        ]


def nearest_pictures(images: Sequence[Described], words: Floats, count: int) -> Floats:
    """The `count` patches most like each word, as (words, count, size, size, 3)."""
    vectors = np.vstack([image.vectors for image in images])
    owners = [(image, index) for image in images for index in range(len(image.vectors))]
    distances = np.vecdot(vectors, vectors) - 2 * words @ vectors.T
    nearest = (
        np.argsort(distances, axis=1)[:, :count] if count > 1 else distances.argmin(1)[:, None]
    )
    return np.array([[owners[at][0].picture(owners[at][1]) for at in row] for row in nearest])


def codebook_remark(inputs: PageInputs, image: Described) -> str:
    overrides = inputs.override_remark({"patch.stride": image.stride})
    overrides += descriptor_remark(inputs, page_descriptor(inputs))
    words = CodebookSpec.of(inputs)
    return overrides + words.examples.remark("words", bool(words.models_own()))


def sets_code(inputs: PageInputs, images: Sequence[Described]) -> str:
    """Python that leaves the samples' descriptors in `training`, and these images' in `sets`."""
    kdes = descriptor_code(inputs, page_descriptor(inputs))
    lines = [
        f"kdes = {kdes}",
        Examples.of(inputs).code(),
        f"training = kdes.set_params(stride={_SAMPLE_STRIDE}).transform(samples)",
        "sets = []",
    ]
    for image in images:
        lines.append(f"image = {scripts.image_code(image.working)}")
        lines.append(f"sets += kdes.set_params(stride={image.stride}).transform([image])")
    return "\n".join(lines)
