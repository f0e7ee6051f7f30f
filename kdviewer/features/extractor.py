"""What every part of a method does: learn from images, then give each one a vector of features."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import prod

import numpy as np

from kdviewer.core.arrays import Arrays, Floats
from kdviewer.features.params import MethodParams
from kdviewer.progress import Progress, Steps

Transform = Callable[[Sequence[Floats]], Floats]  # A few images to their features, one row each
# Given a name for what is learned from these images, and how to learn it, a memo may recall it.
Memo = Callable[[object, Callable[[], Arrays]], Arrays]


@dataclass(frozen=True)
class FeatureExtractor(ABC):
    """A frozen value. It is fitted and used only once no parameter that it reads is `auto`."""

    params: MethodParams = field(default_factory=MethodParams, kw_only=True)

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    def paths(self) -> tuple[str, ...]:
        """The parameters, or groups of them, that the features depend on."""
        return ()

    @property
    def weight_paths(self) -> tuple[str, ...]:
        """The parameters whose product it counts for among joined features."""
        return ()

    @property
    def weight(self) -> float:
        return float(prod(map(self.params.get, self.weight_paths)))

    @property
    def has_pyramid(self) -> bool:
        return False

    def first_cell(self, features: Floats) -> Floats:
        """The columns that are pooled over the whole image."""
        return features

    def n_features(self, whole: bool = False) -> int:
        """The most that a row, or its first cell, can hold. One that learns must say so itself."""
        return self.transformer({})([np.zeros((8, 8), np.float32)]).shape[1]

    @property
    def key(self) -> tuple[str, Mapping[str, object]]:
        """All that decides what it learns from given images."""
        return self.name, {path: self.params.get(path) for path in self.paths}

    def check(self) -> None:  # noqa: B027  (most accept anything)
        """Refuse parameters that cannot work, before any part starts learning."""

    def fit(self, images: Sequence[Floats], memo: Memo) -> Steps[Arrays]:
        yield Progress(f"Learning {self.name}")
        return {}

    @abstractmethod
    def transformer(self, learned: Arrays) -> Transform: ...
