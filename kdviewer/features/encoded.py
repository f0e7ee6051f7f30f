"""Patch descriptors under an encoder: EMK, the hierarchy or Fisher vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from kdviewer.core.arrays import Arrays, Floats
from kdviewer.core.encoding.omitting import kept_at
from kdviewer.features.attributes import KINDS
from kdviewer.features.described import KeptSets
from kdviewer.features.descriptors import DenseDescriptor, DenseSift, DescriptorSpec
from kdviewer.features.encoders.base import Encoder, Sets
from kdviewer.features.encoders.emk import EmkEncoder
from kdviewer.features.extractor import FeatureExtractor, Memo, Omit, Omitter, Transform
from kdviewer.progress import Steps

SIFT = "sift"


@dataclass(frozen=True)
class EncodedDescriptors(FeatureExtractor):
    kind: str  # A pixel attribute, or `SIFT`
    encoder: type[Encoder]
    described: KeptSets | None = field(default=None, compare=False, repr=False)

    @property
    def name(self) -> str:
        return f"{self.kind} {self.encoder.name}"

    @property
    def title(self) -> str:
        label = KINDS[self.kind].label if self.kind in KINDS else self.kind.upper()
        return label if self.encoder is EmkEncoder else f"{label} ({self.encoder.name})"

    @property
    def spacing(self) -> int:
        return self.descriptor.stride

    @property
    def paths(self) -> tuple[str, ...]:
        return (*self._descriptor_paths, *self.encoder.paths)

    @property
    def weight_paths(self) -> tuple[str, ...]:
        own = KINDS[self.kind].weight_path if self.kind in KINDS else ""
        return tuple(filter(None, (own, self.encoder.weight_path)))

    @property
    def descriptor(self) -> DenseDescriptor:
        if self.kind == SIFT:
            return DenseSift(*self.params.patch.grid())
        return DescriptorSpec.of(self.kind, self.params)

    @property
    def has_pyramid(self) -> bool:
        return self.encoder(self.params).n_cells > 1

    def first_cell(self, features: Floats) -> Floats:
        return features[:, : features.shape[1] // self.encoder(self.params).n_cells]

    def n_features(self, whole: bool = False) -> int:
        encoder = self.encoder(self.params)
        return encoder.cell_length * (1 if whole else encoder.n_cells)

    def check(self) -> None:
        self.descriptor.check()
        self.encoder(self.params).check()

    def fit(self, images: Sequence[Floats], memo: Memo) -> Steps[Arrays]:
        yield from super().fit(images, memo)
        described = self.kind, [self.params.get(path) for path in self._descriptor_paths]
        return self.encoder(self.params).fit(
            self._sets(self.descriptor, images), lambda name, learn: memo((described, name), learn)
        )

    def transformer(self, learned: Arrays) -> Transform:
        descriptor, encode = self.descriptor, self.encoder(self.params).transformer(learned)
        return lambda images: encode(self._sets(descriptor, images))

    def omitter(self, learned: Arrays) -> Omitter:
        descriptor, pooler = self.descriptor, self.encoder(self.params).pooler(learned)

        def prepare(image: Floats) -> Omit:
            patches = descriptor.describe_set(image)
            pool, centres = pooler(patches), patches.centres
            return lambda masks: pool(kept_at(masks, centres))

        return prepare

    def _sets(self, descriptor: DenseDescriptor, images: Sequence[Floats]) -> Sets:
        return (
            self.described.sets(descriptor, images) if self.described else descriptor.sets(images)
        )

    @property
    def _descriptor_paths(self) -> tuple[str, ...]:
        return ("patch",) if self.kind == SIFT else ("patch", "position", self.kind, "kpca")
