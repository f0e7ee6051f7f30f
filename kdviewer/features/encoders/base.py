"""What all encoders do, and the visual words that two of them start from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeVar

import numpy as np

from kdviewer.core.arrays import Arrays, Floats
from kdviewer.core.encoding.codebook import Codebook, learn_codebook, sample_descriptors
from kdviewer.core.encoding.omitting import Kept, Pool
from kdviewer.core.kdes.sets import DescriptorSet
from kdviewer.features.extractor import Memo
from kdviewer.features.params import MethodParams
from kdviewer.params.recognition import WordsParams

Pooled = TypeVar("Pooled")
Sets = Sequence[DescriptorSet]
Encode = Callable[[Sets], Floats]  # A few sets to their features, one row each
Pooler = Callable[[DescriptorSet], Pool]  # One set to the features of any choices of its patches


@dataclass(frozen=True)
class Encoder(ABC):
    params: MethodParams

    name: ClassVar[str]
    paths: ClassVar[tuple[str, ...]]  # The parameters, or groups of them, that it reads
    weight_path: ClassVar[str] = ""  # The parameter that weighs it among joined features, if any

    @property
    def n_cells(self) -> int:
        """The regions that it pools over. The first is the whole image."""
        return 1

    @property
    @abstractmethod
    def cell_length(self) -> int:
        """The most features that one region can have."""

    def check(self) -> None:  # noqa: B027  (most accept anything)
        """Refuse parameters that cannot work."""

    @abstractmethod
    def fit(self, sets: Sets, memo: Memo) -> Arrays: ...

    @abstractmethod
    def transformer(self, learned: Arrays) -> Encode: ...

    @abstractmethod
    def pooler(self, learned: Arrays) -> Pooler: ...

    def _words(self, sets: Sets, memo: Memo) -> Codebook:
        """Remembered on their own, so that EMK and the hierarchy share them whatever their γ."""
        words = self.params.words
        return unpack(memo(words, lambda: pack([learn_words(sets, words)])))[0]


def then(pool: Callable[[Kept], Pooled], finish: Callable[[Pooled], Floats]) -> Pool:
    return lambda kept: finish(pool(kept))


def learn_words(sets: Sets, words: WordsParams) -> Codebook:
    samples = sample_descriptors(sets, words.get("count") * words.samples, words.seed)
    return learn_codebook(samples, words.get("count"), words.dimensions)


def pack(codebooks: Sequence[Codebook]) -> Arrays:
    words = {f"words{depth}": layer.words for depth, layer in enumerate(codebooks)}
    return {**words, "spreads": np.array([layer.spread for layer in codebooks], np.float32)}


def unpack(arrays: Arrays) -> list[Codebook]:
    return [Codebook(arrays[f"words{i}"], float(s)) for i, s in enumerate(arrays["spreads"])]
