"""The parts that methods are made of. Each turns an image into one vector of features."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from kdviewer.core.arrays import Floats
from kdviewer.core.encoding.codebook import Codebook
from kdviewer.core.encoding.emk import power_normalize
from kdviewer.core.encoding.fisher import Mixture
from kdviewer.core.image import enlarge, resize, to_rgb
from kdviewer.core.kdes.dense import describe_grid, describe_set
from kdviewer.core.kdes.histograms import clip_like_sift, histogram_filters
from kdviewer.core.kdes.sets import DescriptorSet
from kdviewer.core.lazy import LazyList
from kdviewer.features import encoders
from kdviewer.features import hmp as networks
from kdviewer.features.attributes import Kind
from kdviewer.features.descriptors import kpca_of
from kdviewer.features.params import MethodParams
from kdviewer.lab.disk_cache import Arrays, DiskCache, cache_key
from kdviewer.lab.images import ImageFiles
from kdviewer.progress import finish

Extract = Callable[[Sequence[Floats]], Floats]  # A few images to their features, one row each.

_THUMBNAIL = 32


@dataclass(frozen=True, eq=False)
class TrainingData:
    """What a part may learn from."""

    files: ImageFiles
    params: MethodParams
    cache: DiskCache

    @cached_property
    def sample(self) -> list[Floats]:
        return self.files.sample(self.params.words.seed)

    def key(self, stage: object, paths: Sequence[str]) -> str:
        """Names what is learned from these images under the parameters at `paths`."""
        values = [self.params.get(path) for path in paths]
        return cache_key(stage, self.files.key, values)


class FeatureExtractor(ABC):
    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def paths(self) -> tuple[str, ...]:
        """The parameters, or groups of them, that the features depend on."""

    def weight(self, params: MethodParams) -> float:
        """What the part counts for in a joined kernel."""
        return 1.0

    def settle(self, params: MethodParams, images: Sequence[Floats]) -> MethodParams:
        """Settle any `auto` value that takes a look at the training images' pixels."""
        return params

    def check(self, params: MethodParams) -> None:  # noqa: B027  (most parts accept anything)
        """Refuse parameters that cannot work, before any part starts learning."""

    def learn(self, training: TrainingData) -> Arrays:
        return {}

    @abstractmethod
    def extractor(self, params: MethodParams, learned: Arrays) -> Extract: ...


@dataclass(frozen=True)
class Thumbnail(FeatureExtractor):
    """The colours of a thumbnail."""

    name = "pixels"
    paths = ()

    def extractor(self, params: MethodParams, learned: Arrays) -> Extract:
        return lambda images: np.stack(
            [to_rgb(resize(image, _THUMBNAIL, _THUMBNAIL)).ravel() for image in images]
        )


@dataclass(frozen=True)
class Hog(FeatureExtractor):
    """Orientation histograms in 7×7 overlapping blocks, on the image made 4 patches square."""

    name = "hog"
    paths = ("patch.size",)

    def extractor(self, params: MethodParams, learned: Arrays) -> Extract:
        size = params.or_usual("patch.size")
        bank = histogram_filters(size, soft=False)

        def describe(image: Floats) -> Floats:
            blocks = describe_grid(resize(image, 4 * size, 4 * size), bank, size // 2)
            return clip_like_sift(blocks.vectors).ravel()

        return lambda images: power_normalize(np.stack([describe(image) for image in images]), 0.5)


@dataclass(frozen=True)
class _OnDescriptors(FeatureExtractor):
    kind: Kind | Literal["sift"]

    encoding: ClassVar[str]
    encoding_paths: ClassVar[tuple[str, ...]]

    @property
    def name(self) -> str:
        return f"{self.kind} {self.encoding}"

    @property
    def paths(self) -> tuple[str, ...]:
        return (*self._descriptor_paths, *self.encoding_paths)

    @property
    def _descriptor_paths(self) -> tuple[str, ...]:
        return ("patch",) if self.kind == "sift" else ("patch", "position", self.kind, "kpca")

    def weight(self, params: MethodParams) -> float:
        return params.svm.color_weight if self.kind == "color" else 1.0

    def check(self, params: MethodParams) -> None:
        self._describer(params)

    def extractor(self, params: MethodParams, learned: Arrays) -> Extract:
        describe, encode = self._describer(params), self._encoder(params, learned)
        return lambda images: encode(describe(images))

    @abstractmethod
    def _encoder(self, params: MethodParams, learned: Arrays) -> encoders.Encode: ...

    def _describer(self, params: MethodParams) -> Callable[[Sequence[Floats]], encoders.Sets]:
        sizes, stride = params.patch.sizes(), params.or_usual("patch.stride")
        if self.kind == "sift":
            banks = [histogram_filters(size, soft=True) for size in sizes]
        else:
            banks = [kpca_of(self.kind, params).filters(size) for size in sizes]

        def describe(image: Floats) -> DescriptorSet:
            patches = describe_set(enlarge(image, max(sizes)), banks, stride)
            if self.kind == "sift":
                return replace(patches, vectors=clip_like_sift(patches.vectors))
            return patches

        return lambda images: LazyList(lambda index: describe(images[index]), range(len(images)))

    def _sets(self, training: TrainingData) -> encoders.Sets:
        return self._describer(training.params)(training.sample)

    def _words(self, training: TrainingData) -> Codebook:
        """A stage of its own, which EMK and the hierarchy share whatever their γ."""

        def learn() -> Arrays:
            return _pack([encoders.learn_words(self._sets(training), training.params.words)])

        key = training.key(("words", self.kind), (*self._descriptor_paths, "words"))
        return _unpack(training.cache.remember(key, learn), 1)[0]


@dataclass(frozen=True)
class Emk(_OnDescriptors):
    encoding = "EMK"
    encoding_paths = ("words", "emk")

    def learn(self, training: TrainingData) -> Arrays:
        codebook, params = self._words(training), training.params
        if params.emk.encoder == "cksvd":
            sets = self._sets(training)
            codebook = encoders.refine_words(sets, codebook, params.emk, params.words.seed)
        return _pack([codebook])

    def _encoder(self, params: MethodParams, learned: Arrays) -> encoders.Encode:
        return encoders.emk_features(_unpack(learned, 1)[0], params.emk, params.words.seed)


@dataclass(frozen=True)
class Hierarchy(_OnDescriptors):
    encoding = "hierarchy"
    encoding_paths = ("words", "hkdes")

    def check(self, params: MethodParams) -> None:
        super().check(params)
        encoders.check_hierarchy(params.words, params.hkdes)

    def learn(self, training: TrainingData) -> Arrays:
        first, params = self._words(training), training.params
        return _pack(encoders.learn_layers(self._sets(training), first, params.words, params.hkdes))

    def _encoder(self, params: MethodParams, learned: Arrays) -> encoders.Encode:
        return encoders.hierarchy_features(_unpack(learned, params.hkdes.layers - 1), params.hkdes)


@dataclass(frozen=True)
class Fisher(_OnDescriptors):
    encoding = "Fisher"
    encoding_paths = ("words.seed", "fisher")

    def weight(self, params: MethodParams) -> float:
        return params.svm.fisher_weight * super().weight(params)

    def learn(self, training: TrainingData) -> Arrays:
        params = training.params
        mixture = encoders.learn_gaussians(self._sets(training), params.fisher, params.words.seed)
        return {field.name: getattr(mixture, field.name) for field in fields(mixture)}

    def _encoder(self, params: MethodParams, learned: Arrays) -> encoders.Encode:
        return encoders.fisher_features(Mixture(**learned), params.fisher)


@dataclass(frozen=True)
class Hmp(FeatureExtractor):
    name = "HMP"
    paths = ("words.seed", "hmp")

    def weight(self, params: MethodParams) -> float:
        return params.svm.hmp_weight

    def settle(self, params: MethodParams, images: Sequence[Floats]) -> MethodParams:
        return params.model_copy(update={"hmp": networks.settle(params.hmp, images)})

    def check(self, params: MethodParams) -> None:
        networks.architectures(params.hmp)

    def learn(self, training: TrainingData) -> Arrays:
        return finish(networks.model_steps(training.sample, training.params.hmp)).arrays()

    def extractor(self, params: MethodParams, learned: Arrays) -> Extract:
        model = networks.HmpModel.from_arrays(params.hmp, learned)
        return lambda images: np.stack([model.features(image) for image in images])


def _pack(codebooks: Sequence[Codebook]) -> Arrays:
    words = {f"words{depth}": layer.words for depth, layer in enumerate(codebooks)}
    return {**words, "spreads": np.array([layer.spread for layer in codebooks], np.float32)}


def _unpack(arrays: Arrays, count: int) -> list[Codebook]:
    return [Codebook(arrays[f"words{i}"], float(arrays["spreads"][i])) for i in range(count)]
