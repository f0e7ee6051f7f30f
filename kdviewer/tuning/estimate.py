"""How long a trial will take, roughly, before it is run."""

from functools import lru_cache

import numpy as np

from kdviewer.features.auto import resolve_auto
from kdviewer.features.encoded import EncodedDescriptors
from kdviewer.features.hmp import HmpFeatures
from kdviewer.features.methods import parts_of
from kdviewer.features.views import COPIES, copies_needed
from kdviewer.io.image.reader import Reading
from kdviewer.lab.adapting import MOST_FOR_ALL_VIEWS
from kdviewer.lab.images import ImageList
from kdviewer.lab.training import possible_views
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
    copies, areas = _encoded(candidate, len(first.train), count)
    for part in parts_of(candidate.method):
        if isinstance(part, HmpFeatures):
            networks = 1 + data.folder.has_color.any()
            seconds += networks * (
                _LEARN_HMP + copies * _HMP_IMAGE + areas * _HMP_MEGAPIXEL * shrunk
            )
        elif isinstance(part, EncodedDescriptors):
            seconds += _LEARN_WORDS * words**1.5 + areas * encoding
    return float(len(data.validation) * seconds)


def _encoded(candidate: Candidate, n_train: int, count: int) -> tuple[int, float]:
    """How many copies of `count` images are encoded, and their area in whole images."""
    views, sampled = possible_views(candidate.method, candidate.params.image.symmetry, n_train), 0
    if n_train > MOST_FOR_ALL_VIEWS and len({view.symmetry for view in views}) > 1:
        # Turns are tried on a sample, and most large sets then do without them.
        sampled = MOST_FOR_ALL_VIEWS * COPIES["turns"]
        views = [view for view in views if view.symmetry != "turns"]
    needed = copies_needed(views)
    full, half = sampled + count * needed[False], count * needed.get(True, 0)
    return full + half, full + half / 4


def duration(seconds: float) -> str:
    """A time with no more precision than an estimate has."""
    for unit, length in ("h", 3600), ("min", 60):
        if seconds >= 1.5 * length:
            return f"about {seconds / length:,.0f} {unit}"
    return f"about {max(1, round(seconds) if seconds < 10 else 5 * round(seconds / 5))} s"
