"""What each `auto` stands for. It is decided here alone, and from training images alone.

Only how files are read is decided earlier, by `io.image.reader`.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from kdviewer.core.arrays import Floats
from kdviewer.params.declare import AUTO, Group

Params = TypeVar("Params", bound=Group)

_IMAGES_LOOKED_AT = 64
_TINT = 0.02  # Channels of a grey image differ by less than this share of its brightest value.
_MANY_CLASSES = 30
_CELLS_PER_SIDE = 64
_TINY_SIDE = 24  # Smaller images hold hardly any windows of cells 2 px apart.


@dataclass(frozen=True, eq=False)
class TrainingFacts:
    """The lists may be lazy: only a few of their items are read, and only if a rule asks."""

    shapes: Sequence[Sequence[int]]  # Each image's height and width, as it is described
    n_classes: int = 2
    images: Sequence[Floats] = ()

    @cached_property
    def side(self) -> float:
        return float(np.median([np.prod(self.shapes[i][:2]) ** 0.5 for i in self._sample]))

    @cached_property
    def has_color(self) -> bool:
        return bool(self.images) and any(_has_color(self.images[i]) for i in self._sample)

    @property
    def _sample(self) -> list[int]:
        return np.random.default_rng(0).permutation(len(self.shapes))[:_IMAGES_LOOKED_AT].tolist()


# Where nothing is trained, as on the pages, `auto` means what it would for a few grey photographs.
_PHOTOGRAPHS = TrainingFacts([(225, 300)] * 8)


def resolve_auto(
    params: Params, facts: TrainingFacts = _PHOTOGRAPHS, paths: Iterable[str] | None = None
) -> Params:
    """`params` with a value in place of each `auto`, or of those among `paths`."""
    flat = params.flat()
    wanted = [
        p for p in (_RULES if paths is None else paths) if p in _RULES and flat.get(p) == AUTO
    ]
    return params.updated({path: _RULES[path](facts) for path in wanted}) if wanted else params


def _has_color(image: Floats) -> bool:
    return image.ndim == 3 and bool(np.abs(np.diff(image)).max() > _TINT * image.max())


def _patches(facts: TrainingFacts) -> tuple[int, int]:
    """The size and the stride."""
    if facts.side <= 48:
        return 8, 2
    if facts.side <= 96:
        return 12, 4
    # Telling many classes apart repays larger, denser patches, at nearly twice the time.
    return (20, 6) if facts.n_classes > _MANY_CLASSES else (16, 8)


def _words(facts: TrainingFacts) -> int:
    return int(np.clip(round(len(facts.shapes), -2), 200, 1000))


def _cell(facts: TrainingFacts) -> int:
    least = 1 if facts.side < _TINY_SIDE else 2
    return int(np.clip(round(facts.side / _CELLS_PER_SIDE), least, 64))


def _svm_c(facts: TrainingFacts) -> float:
    """C weighs a sum over the images, so it falls as they grow in number."""
    return round(float(np.clip(500 * facts.n_classes / len(facts.shapes), 0.3, 10)), 1)


_RULES: dict[str, Callable[[TrainingFacts], Any]] = {
    "patch.size": lambda facts: _patches(facts)[0],
    "patch.stride": lambda facts: _patches(facts)[1],
    "words.count": _words,
    "emk.pyramid": lambda facts: 3 if facts.side <= 48 else 4,
    "fisher.components": lambda facts: 256 * _words(facts) // 1000,
    "hmp.color": lambda facts: "both" if facts.has_color else "grey",
    "hmp.cell_size": _cell,
    "hmp.patch_size": lambda facts: min(32, max(_cell(facts) + 3, 2 * _cell(facts))),
    "svm.c": _svm_c,
}
