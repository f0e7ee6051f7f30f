"""How long a trial will take, roughly, before it is run."""

from functools import lru_cache

import numpy as np

from kdviewer.lab.auto import settle
from kdviewer.lab.methods import parts_of
from kdviewer.lab.tuning.data import Data
from kdviewer.lab.tuning.trials import Setting

# Seconds on two cores: for an image, for a megapixel in its file, and for a million pixels that a
# part with 1,000 words encodes at stride 8. Learning those words costs `_LEARNING`.
_IMAGE = 0.0005
_FILE_MEGAPIXEL = 0.004
_ENCODING = 0.06
_LEARNING = 1.5
_COSTS = {"Pixels": 0.0, "Hog": 0.02, "Fisher": 1.0}  # Of a part, where EMK's is 1
_SAMPLE = 1000


@lru_cache(maxsize=64)
def seconds_for(data: Data, setting: Setting) -> float:
    """With nothing in the cache."""
    first = data.validation[0]
    sizes = data.folder.sizes[first.train[:: max(1, len(first.train) // _SAMPLE)]]
    params = settle(setting.params, sizes)
    count, pixels = len(first.train) + len(first.test), sizes.prod(axis=1) / 1e6
    shrunk = pixels * np.minimum(1, params.image.max_size / sizes.max(axis=1)) ** 2
    words = params.settled("words.count") / 1000
    density = params.patch.scales * (8 / params.settled("patch.stride")) ** 2
    encoding = _ENCODING * count * shrunk.mean() * (1 + density * (0.5 + words)) / 2.5
    parts = sum(_COSTS.get(type(part).__name__, 1.0) for part in parts_of(setting.method))
    reading = count * (_IMAGE + _FILE_MEGAPIXEL * pixels.mean())
    return float(len(data.validation) * (reading + parts * (encoding + _LEARNING * words**1.5)))


def duration(seconds: float) -> str:
    """A time with no more precision than an estimate has."""
    for unit, length in ("h", 3600), ("min", 60):
        if seconds >= 1.5 * length:
            return f"about {seconds / length:,.0f} {unit}"
    return f"about {max(1, round(seconds) if seconds < 10 else 5 * round(seconds / 5))} s"
