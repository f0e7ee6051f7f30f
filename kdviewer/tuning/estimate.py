"""How long a trial will take, roughly, before it is run."""

from functools import lru_cache

import numpy as np

from kdviewer.features.auto import resolve_auto
from kdviewer.features.encoded import EncodedDescriptors
from kdviewer.features.hmp import HmpFeatures
from kdviewer.features.methods import parts_of
from kdviewer.io.image.reader import Reading
from kdviewer.lab.images import ImageList
from kdviewer.tuning.data import Data
from kdviewer.tuning.trials import Candidate

# Seconds on two cores
_SPLIT, _READ_IMAGE, _READ_MEGAPIXEL = 0.03, 0.0005, 0.004
_LEARN_WORDS, _ENCODE_MEGAPIXEL = 1.5, 0.06  # For 1,000 words, at stride 8
_LEARN_HMP, _HMP_IMAGE, _HMP_MEGAPIXEL = 3.5, 0.001, 0.2  # For each network
_SAMPLE = 1000


@lru_cache(maxsize=64)
def seconds_for(data: Data, candidate: Candidate) -> float:
    """With nothing in the cache."""
    first = data.validation[0]
    sizes = data.folder.sizes[first.train[:: max(1, len(first.train) // _SAMPLE)]]
    images = ImageList(data.folder, first.train, Reading(candidate.params.image))
    params = resolve_auto(candidate.params, images.facts, ["words.count", "patch.stride"])
    count, pixels = len(first.train) + len(first.test), sizes.prod(axis=1) / 1e6
    shrunk = np.mean(pixels * np.minimum(1, params.image.max_size / sizes.max(axis=1)) ** 2)
    words = params.get("words.count") / 1000
    density = params.patch.scales * (8 / params.get("patch.stride")) ** 2
    encoding = _ENCODE_MEGAPIXEL * shrunk * (1 + density * (0.5 + words)) / 2.5
    seconds = _SPLIT + count * (_READ_IMAGE + _READ_MEGAPIXEL * pixels.mean())
    for part in parts_of(candidate.method):
        if isinstance(part, HmpFeatures):
            networks = 1 + data.folder.has_color.any()
            seconds += networks * (_LEARN_HMP + count * (_HMP_IMAGE + _HMP_MEGAPIXEL * shrunk))
        elif isinstance(part, EncodedDescriptors):
            seconds += _LEARN_WORDS * words**1.5 + count * encoding
    return float(len(data.validation) * seconds)


def duration(seconds: float) -> str:
    """A time with no more precision than an estimate has."""
    for unit, length in ("h", 3600), ("min", 60):
        if seconds >= 1.5 * length:
            return f"about {seconds / length:,.0f} {unit}"
    return f"about {max(1, round(seconds) if seconds < 10 else 5 * round(seconds / 5))} s"
