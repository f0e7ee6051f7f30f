"""How `best` chooses its views: by the error of ridge regression on left-out training images."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from kdviewer.features.extractor import FeatureExtractor
from kdviewer.features.hmp import HmpFeatures
from kdviewer.features.views import COPIES, PartInView, View, parts_in
from kdviewer.lab.extracting import Extraction
from kdviewer.lab.fitting import Fitting
from kdviewer.params.declare import AUTO
from kdviewer.progress import Progress, Steps, mapped_steps

MOST_FOR_ALL_VIEWS = 500  # Training images. With more, a sample of this size is tried first.
# HMP's weight is multiplied by these. It helps ridge most, and the SVM on many thumbnails least.
HMP_IN_BLEND, HMP_IN_STREAM = 2.0, 0.5
_TEMPERATURE = 0.05  # A view whose error is this much above the least counts 1 / e as much.
_LEAST_SHARE = 0.05
_STAGE = "Choosing symmetry, pooling and scale"
_COPIES_IN_WORDS = {"none": "as they are", "mirror": "mirrored", "turns": "turned and mirrored"}


def candidate_views(symmetry: str) -> list[View]:
    """Turns at half size are left out: they add cost and no accuracy."""
    return [
        View(own, half, whole)
        for own, half, whole in product(COPIES, (False, True), (False, True))
        if symmetry in (AUTO, own) and not (half and own == "turns")
    ]


def part_weights(
    extractors: Sequence[FeatureExtractor], shares: Mapping[View, float], hmp_factor: float
) -> dict[PartInView, float]:
    """What each part counts for, in the order of `parts_in`."""
    weights: dict[PartInView, float] = defaultdict(float)
    for view, share in shares.items():
        for part, extractor in zip(parts_in(extractors, [view]), extractors, strict=True):
            factor = hmp_factor if isinstance(extractor, HmpFeatures) else 1
            weights[part] += share * factor * extractor.weight
    return weights


def blend_views(
    views: list[View], extraction: Extraction, fitting: Fitting
) -> Steps[dict[View, float]]:
    """The share of each view that earns one."""
    has_choice = len({view.symmetry for view in views}) > 1
    if has_choice and len(fitting.labels) > MOST_FOR_ALL_VIEWS:
        winner = yield from pick_view([v for v in views if not v.half], extraction, fitting)
        if winner.symmetry != "turns":  # They would take three times as long as all the rest.
            views = [view for view in views if view.symmetry != "turns"]
    errors = yield from _errors("Encoding training images", views, extraction, fitting)
    shares = np.exp((1 - np.divide(errors, min(errors))) / _TEMPERATURE)
    shares[shares < _LEAST_SHARE * shares.sum()] = 0
    return {v: float(share / shares.sum()) for v, share in zip(views, shares, strict=True) if share}


def pick_view(views: list[View], extraction: Extraction, fitting: Fitting) -> Steps[View]:
    """The view that does best on a sample of the training images."""
    if len(views) == 1:
        return views[0]
    sample = fitting.on_sample(MOST_FOR_ALL_VIEWS)
    errors = yield from _errors("Encoding a sample of the images", views, extraction, sample)
    return views[np.argmin(errors)]


def choice_in_words(shares: Mapping[View, float]) -> str:
    totals: dict[str, float] = defaultdict(float)
    for view, share in shares.items():
        totals[_COPIES_IN_WORDS[view.symmetry]] += share
    copies = ", ".join(f"{words} ({share:.0%})" for words, share in totals.items())
    whole = sum(share for view, share in shares.items() if view.whole)
    half = sum(share for view, share in shares.items() if view.half)
    return (
        f"best chose to take images {copies}. Whole-image pooling counts {whole:.0%} beside the "
        f"pyramid, and half size {half:.0%} beside full size."
    )


def _errors(
    stage: str, views: list[View], extraction: Extraction, fitting: Fitting
) -> Steps[list[float]]:
    parts = parts_in(extraction.extractors, views)
    files = yield from extraction.features(stage, parts, fitting.images)
    features, errors = dict(zip(parts, files, strict=True)), []
    for done, view in enumerate(views):
        yield Progress(_STAGE, done, len(views))
        weights = part_weights(extraction.extractors, {view: 1}, HMP_IN_BLEND)
        steps = fitting.ridge_error([features[part] for part in weights], [*weights.values()])
        shown = partial(replace, stage=_STAGE, done=done, total=len(views))
        errors.append((yield from mapped_steps(shown, steps)))
    return errors
