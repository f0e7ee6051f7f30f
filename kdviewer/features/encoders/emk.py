"""Efficient match kernels, and the bag of words, over a spatial pyramid."""

from collections import deque
from dataclasses import replace

from kdviewer.core.arrays import Arrays, Floats
from kdviewer.core.encoding import emk
from kdviewer.core.encoding.cksvd import cksvd_steps
from kdviewer.core.encoding.codebook import Codebook, sample_descriptors
from kdviewer.core.encoding.pyramid import Pyramid
from kdviewer.features.encoders.base import Encode, Encoder, Pooler, Sets, pack, then, unpack
from kdviewer.features.extractor import Memo

_CKSVD_SAMPLES = 20  # For each word


class EmkEncoder(Encoder):
    name = "EMK"
    paths = ("words", "emk")

    @property
    def n_cells(self) -> int:
        return int(Pyramid(self.params.get("emk.pyramid")).n_cells)

    @property
    def cell_length(self) -> int:
        return int(self.params.get("words.count"))

    def fit(self, sets: Sets, memo: Memo) -> Arrays:
        codebook, own = self._words(sets, memo), self.params.emk
        if own.encoder == "cksvd":
            count = _CKSVD_SAMPLES * len(codebook.words)
            samples = sample_descriptors(sets, count, self.params.words.seed)
            steps = cksvd_steps(samples, codebook.words, codebook.gamma(own.gamma), own.iterations)
            codebook = replace(codebook, words=deque(steps, maxlen=1)[0].words)
        return pack([codebook])

    def transformer(self, learned: Arrays) -> Encode:
        encoder, pyramid = self._stages(learned)
        return lambda sets: self._rows(encoder.encode(sets, pyramid))

    def pooler(self, learned: Arrays) -> Pooler:
        encoder, pyramid = self._stages(learned)
        return lambda patches: then(encoder.pool(patches, pyramid), self._rows)

    def _stages(self, learned: Arrays) -> tuple[emk.SetEncoder, Pyramid]:
        own = self.params.emk
        encoder = set_encoder(own.encoder, unpack(learned)[0], own.gamma, self.params.words.seed)
        return encoder, Pyramid(own.get("pyramid"), own.soft)

    def _rows(self, means: Floats) -> Floats:
        return emk.power_normalize(means.reshape(len(means), -1), self.params.emk.power)


def set_encoder(name: str, codebook: Codebook, sharpness: float, seed: int) -> emk.SetEncoder:
    words, gamma = codebook.words, codebook.gamma(sharpness)
    if name == "bow":
        return emk.BagOfWords(words)
    if name == "fourier":
        return emk.RandomFourier(words.shape[1], len(words), gamma, seed)
    return emk.ProjectedKernel(words, gamma)
