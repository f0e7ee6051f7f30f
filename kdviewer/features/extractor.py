"""What every part of a method does: learn from images, then give each one a vector of features."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import prod

import numpy as np

from kdviewer.core.arrays import Arrays, Floats
from kdviewer.core.encoding.omitting import Masks, kept_at, pixel_centres
from kdviewer.features.params import MethodParams
from kdviewer.progress import Progress, Steps

Transform = Callable[[Sequence[Floats]], Floats]  # A few images to their features, one row each
# One image's features without the pixels of each mask, a row each. Masks of any size span it.
Omit = Callable[[Masks], Floats]
Omitter = Callable[[Floats], Omit]  # Does once for an image all that no mask changes.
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

    @property
    def title(self) -> str:
        """Its name beside a score, in plain words."""
        return self.name.capitalize()

    @property
    def spacing(self) -> int:
        """The pixels from one thing that it pools to the next."""
        return 1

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

    def omitter(self, learned: Arrays) -> Omitter:
        """Unless it can leave pixels out, they are painted over in the image's mean colour."""
        transform = self.transformer(learned)

        def prepare(image: Floats) -> Omit:
            pixels = image.reshape(-1, 1 if image.ndim == 2 else 3)
            centres, mean = pixel_centres(image.shape), pixels.mean(axis=0)

            def omit(masks: Masks) -> Floats:
                painted = np.where(kept_at(masks, centres)[..., None], pixels, mean)
                return transform(list(painted.reshape(-1, *image.shape)))

            return omit

        return prepare
