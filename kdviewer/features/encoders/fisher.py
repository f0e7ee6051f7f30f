"""Fisher vectors of the descriptors and their places."""

from dataclasses import asdict

import numpy as np

from kdviewer.core.arrays import Arrays, Floats
from kdviewer.core.encoding.codebook import sample_descriptors
from kdviewer.core.encoding.emk import power_normalize
from kdviewer.core.encoding.fisher import Mixture, learn_mixture, with_places
from kdviewer.core.lazy import mapped
from kdviewer.features.encoders.base import Encode, Encoder, Pooler, Sets, then
from kdviewer.features.extractor import Memo

_SAMPLES = 300  # For each Gaussian


class FisherEncoder(Encoder):
    name = "Fisher"
    paths = ("words.seed", "fisher")
    weight_path = "svm.fisher_weight"

    @property
    def cell_length(self) -> int:
        """A mean and a variance for each dimension and for the patch's place."""
        return int(self.params.get("fisher.components")) * 2 * (self.params.fisher.dimensions + 2)

    def fit(self, sets: Sets, memo: Memo) -> Arrays:
        count, seed = self.params.get("fisher.components"), self.params.words.seed
        samples = sample_descriptors(mapped(with_places, sets), count * _SAMPLES, seed)
        return asdict(learn_mixture(samples, count, self.params.fisher.dimensions))

    def transformer(self, learned: Arrays) -> Encode:
        mixture = Mixture(**learned)
        return lambda sets: self._rows(np.stack([mixture.encode(patches) for patches in sets]))

    def pooler(self, learned: Arrays) -> Pooler:
        mixture = Mixture(**learned)
        return lambda patches: then(mixture.pool(patches), self._rows)

    def _rows(self, gradients: Floats) -> Floats:
        return power_normalize(gradients.reshape(len(gradients), -1), self.params.fisher.power)
