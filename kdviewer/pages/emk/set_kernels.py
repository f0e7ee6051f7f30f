"""The sum match kernel between images, and the set features that approximate it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from kdviewer.core.arrays import Floats
from kdviewer.core.encoding.cksvd import cksvd_steps
from kdviewer.core.encoding.codebook import sample_descriptors
from kdviewer.core.encoding.emk import SetEncoder, power_normalize, sum_match_kernel
from kdviewer.core.encoding.pyramid import Pyramid
from kdviewer.core.kdes.sets import DescriptorSet
from kdviewer.features.encoders.emk import set_encoder
from kdviewer.pages.inputs import ImageRef
from kdviewer.pages.shared.codebook import CodebookSpec, Described, described
from kdviewer.progress import Progress

SIZES = (8, 16, 32, 64, 128, 256)
_ACROSS = 30
_CKSVD_SAMPLES = 3000
_SUBSET = 150  # Descriptors of each image behind the error curves


@dataclass(frozen=True, eq=False)
class Comparison:
    codebook_spec: CodebookSpec
    images: tuple[Described, Described]
    exact: float  # Like every similarity here, a cosine: a bag of words has a scale of its own.
    encoders: Mapping[str, SetEncoder]
    similarities: Mapping[str, float]
    objectives: tuple[float, ...] = ()
    errors: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # At each of `SIZES`


@dataclass(frozen=True)
class SetTraining:
    codebook_spec: CodebookSpec
    first: ImageRef
    second: ImageRef | None  # With none, one of the examples
    gamma: float
    iterations: int

    def steps(self) -> Iterator[tuple[Progress, Comparison | None]]:
        yield from self.codebook_spec.examples.steps()
        a, b = (
            described(image, self.codebook_spec.spec, _ACROSS)
            for image in (self.first, self.second or self._other())
        )
        pair, gamma = [a.patches, b.patches], self.codebook_spec.codebook().gamma(self.gamma)
        result = Comparison(
            self.codebook_spec, (a, b), float(_exact_cosines(pair, gamma)[0, 1]), {}, {}
        )
        for step, (encoders, objective) in enumerate(self._encoders(self.codebook_spec)):
            found = {
                name: float(_cosines(pair, encoder)[0, 1]) for name, encoder in encoders.items()
            }
            result = replace(
                result,
                encoders={**result.encoders, **encoders},
                similarities={**result.similarities, **found},
                objectives=(*result.objectives, objective),
            )
            yield Progress("CKSVD", step, self.iterations), result

        subsets = [_subset(patches) for patches in (*pair, *self.codebook_spec.sets())]
        exact = _exact_cosines(subsets, gamma)
        for done, size in enumerate(SIZES, start=1):
            finished: dict[str, SetEncoder] = {}
            for encoders, _ in self._encoders(self.codebook_spec.resized(size)):
                finished |= encoders
            errors = {
                name: (*result.errors.get(name, ()), _rmse(_cosines(subsets, encoder), exact))
                for name, encoder in finished.items()
            }
            result = replace(result, errors=errors)
            yield Progress("Other basis sizes", done, len(SIZES)), result

    def _other(self) -> ImageRef:
        images = self.codebook_spec.examples.images()
        return next(image for image in images if image.photo.path != self.first.photo.path)

    def _encoders(
        self, codebook_spec: CodebookSpec
    ) -> Iterator[tuple[dict[str, SetEncoder], float]]:
        """Every encoder at first, then the CKSVD one after each step, with its objective."""
        # One γ at every size, so that all approximate the same kernel.
        codebook = replace(codebook_spec.codebook(), spread=self.codebook_spec.codebook().spread)
        encoder = partial(set_encoder, sharpness=self.gamma, seed=codebook_spec.words.seed)
        fixed = {name: encoder(name, codebook) for name in ("bow", "kmeans", "fourier")}
        samples = sample_descriptors(codebook_spec.sets(), _CKSVD_SAMPLES, codebook_spec.words.seed)
        for step in cksvd_steps(
            samples, codebook.words, codebook.gamma(self.gamma), self.iterations
        ):
            if step.iteration == 0:
                yield fixed | {"cksvd": fixed["kmeans"]}, step.objective
            else:
                yield (
                    {"cksvd": encoder("cksvd", replace(codebook, words=step.words))},
                    step.objective,
                )


def _subset(patches: DescriptorSet) -> DescriptorSet:
    chosen = np.random.default_rng(0).permutation(len(patches.vectors))[:_SUBSET]
    return DescriptorSet(patches.vectors[chosen], patches.centres[chosen], patches.weights[chosen])


def _exact_cosines(sets: list[DescriptorSet], gamma: float) -> Floats:
    gram = np.zeros((len(sets), len(sets)))
    for i, j in zip(*np.triu_indices(len(sets)), strict=True):
        gram[i, j] = gram[j, i] = sum_match_kernel(sets[i].vectors, sets[j].vectors, gamma)
    return gram / np.sqrt(np.outer(gram.diagonal(), gram.diagonal()))


def _cosines(sets: list[DescriptorSet], encoder: SetEncoder) -> Floats:
    features = power_normalize(encoder.encode(sets, Pyramid(1))[:, 0], 1)
    return features @ features.T


def _rmse(found: Floats, exact: Floats) -> float:
    return max(float(np.sqrt(np.mean((found - exact)[np.triu_indices(len(exact), 1)] ** 2))), 1e-7)
