"""One quick score: ridge regression labels each image as if its whole group were unseen."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from math import ceil

import numpy as np

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.svm import classifiers
from kdviewer.core.svm.folds import is_taught
from kdviewer.core.svm.ridge import solve_ridge
from kdviewer.core.threads import one_blas_thread
from kdviewer.errors import InputError
from kdviewer.features.auto import TrainingFacts, resolve_auto
from kdviewer.features.descriptors import DescriptorSpec
from kdviewer.features.encoded import EncodedDescriptors
from kdviewer.features.extractor import FeatureExtractor
from kdviewer.features.methods import adapts, parts_of, paths_used
from kdviewer.features.params import MethodParams
from kdviewer.features.views import View
from kdviewer.io.dataset.dataset import Dataset
from kdviewer.io.image.reader import Reading
from kdviewer.lab.confidence import image_weights, interval
from kdviewer.lab.images import ImageList
from kdviewer.params.declare import AUTO
from kdviewer.params.image import ImageParams
from kdviewer.progress import Steps
from kdviewer.tuning.live.stages import Stages

_FEWER_SAMPLES = 5
_LEAST_SIGNALS = 100


@dataclass(frozen=True)
class QuickScore:
    accuracy: float  # Mean per class
    interval: tuple[float, float]
    n_images: int
    shortcuts: tuple[str, ...] = ()  # How it differs from the Lab's score, a phrase each


class Scorer:
    """Scores settings on some of a folder's images, and reads no others."""

    def __init__(self, folder: Dataset, indices: Ints, stages: Stages) -> None:
        self._folder, self._indices, self._stages = folder, indices, stages
        self._read_as: Callable[[ImageParams], tuple[ImageList, TrainingFacts]]
        # Not a method: that cycle would keep all the stages until the collector next runs.
        self._read_as = lru_cache(4)(partial(_fit_reading, folder, indices))

    def resolved(self, method: str, params: MethodParams) -> MethodParams:
        """With what each `auto` means on these images."""
        return resolve_auto(params, self._read_as(params.image.reading)[1], paths_used(method))

    def steps(self, method: str, params: MethodParams) -> Steps[QuickScore]:
        self._stages.give_way()
        files = self._read_as(params.image.reading)[0]
        params = _quickened(self.resolved(method, params))
        symmetry, svm = params.image.symmetry, params.svm
        view = View() if symmetry == AUTO else View(symmetry)
        parts = [_within_basis(part) for part in parts_of(method, params)]
        joined = np.zeros((len(self._indices),) * 2, np.float32)
        with one_blas_thread():
            for part in parts:
                part.check()
            for part in parts:
                comparisons = yield from self._stages.comparisons(part, view, svm.kernel, files)
                share = part.weight / sum(each.weight for each in parts)
                size = classifiers.typical_size(svm.kernel, comparisons)
                joined += classifiers.part_scale(share, size) * comparisons
            self._stages.give_way()
            gram = classifiers.kernel_from(svm.kernel, joined, svm.gamma)
            labels, groups = self._folder.labels, self._folder.groups.blocks
            score = left_out_score(gram, labels[self._indices], groups[self._indices], svm.get("c"))
        return replace(score, shortcuts=_shortcuts(method, params, parts))


def _fit_reading(
    folder: Dataset, indices: Ints, params: ImageParams
) -> tuple[ImageList, TrainingFacts]:
    files = ImageList(folder, indices, Reading(params)).fitted()
    return files, files.facts


def left_out_score(gram: Floats, labels: Ints, groups: Ints, c: float) -> QuickScore:
    """The accuracy when each group in turn is labelled from all the others."""
    taught = is_taught(labels, groups)
    if len(np.unique(labels[taught])) < 2:
        raise InputError("Too few groups: two classes need two groups each to be scored.")
    labels = np.unique(labels, return_inverse=True)[1]
    # A small class has larger targets, since every class counts alike in the score.
    targets = np.eye(labels.max() + 1)[labels] / np.bincount(labels)
    targets -= targets.mean(axis=0)
    # An SVM with the squared hinge is ridge regression, with this penalty, on its supports.
    residuals = solve_ridge(gram, targets, 1 / (2 * c), groups)[1]
    is_right = ((targets - residuals).argmax(axis=1) == labels)[taught]
    weights = image_weights([labels[taught]])
    accuracy = min(float(weights @ is_right), 1.0)
    return QuickScore(accuracy, interval(accuracy, weights, groups[taught]), len(labels))


def _quickened(params: MethodParams) -> MethodParams:
    signals = max(params.hmp.n_patches // _FEWER_SAMPLES, _LEAST_SIGNALS)
    samples = ceil(params.words.samples / _FEWER_SAMPLES)
    return params.updated({"words.samples": samples, "hmp.n_patches": signals})


def _within_basis(part: FeatureExtractor) -> FeatureExtractor:
    """The dimension stops at what the basis holds, as on the pages."""
    spec = part.descriptor if isinstance(part, EncodedDescriptors) else None
    if isinstance(spec, DescriptorSpec) and spec.n_components > spec.basis.size:
        return replace(part, params=part.params.updated({"kpca.n_components": spec.basis.size}))
    return part


def _shortcuts(method: str, params: MethodParams, parts: list[FeatureExtractor]) -> tuple[str, ...]:
    paths = paths_used(method)
    least = min(part.params.kpca.n_components for part in parts)
    taken = {
        f"only the {least:,} dimensions that the basis holds": least < params.kpca.n_components,
        f"{params.words.count} quick words": "words.count" in paths,
        "quick atoms": "hmp.n_patches" in paths,
        "no choice of views": adapts(method),
    }
    return tuple(phrase for phrase, applies in taken.items() if applies)
