"""Scoring a method on splits of a folder. Nothing is learned from a test image."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from kdviewer.core.arrays import Floats, Ints
from kdviewer.features.described import KeptSets
from kdviewer.features.methods import paths_used
from kdviewer.features.params import MethodParams
from kdviewer.io.dataset.dataset import Dataset
from kdviewer.lab.confidence import by_group, image_weights, interval
from kdviewer.lab.disk_cache import DiskCache
from kdviewer.lab.model import Model
from kdviewer.lab.splits import Split
from kdviewer.lab.training import Trained, blas_threads_for, train_and_extract
from kdviewer.progress import Progress, Steps, mapped_steps


@dataclass(frozen=True, eq=False)
class SplitResult:
    split: Split
    predicted: Ints  # The class given to each of `split.test`.
    confidences: Floats  # The probability of that class
    confusion: Ints  # (true class, predicted class)
    values: dict[str, object]  # The method's parameters by path, with `auto` settled.
    gain: float
    n_features: int
    notes: list[str]  # What the method chose for itself

    @property
    def balanced_accuracy(self) -> float:
        """The mean, over the classes that have test images, of the share labelled rightly."""
        counts = self.confusion.sum(axis=1)
        return float(np.mean(self.confusion.diagonal()[counts > 0] / counts[counts > 0]))


@dataclass(frozen=True, eq=False)
class Evaluation:
    method: str
    results: tuple[SplitResult, ...]
    seconds: float  # Stages found in the cache cost none.
    interval: tuple[float, float]  # 95%, of the balanced accuracy
    group_scores: Floats  # What each tested group adds to it

    @property
    def predicted(self) -> Ints:
        return np.concatenate([result.predicted for result in self.results])

    @property
    def confidences(self) -> Floats:
        return (
            np.concatenate([result.confidences for result in self.results]).astype(float).round(4)
        )

    @property
    def scores(self) -> list[float]:
        return [result.balanced_accuracy for result in self.results]

    @property
    def balanced_accuracy(self) -> float:
        return float(np.mean(self.scores))

    @property
    def std(self) -> float:
        """The sample standard deviation over the splits, or 0 for one split."""
        return float(np.std(self.scores, ddof=1)) if len(self.results) > 1 else 0.0

    @property
    def confusion(self) -> Ints:
        total: Ints = np.sum([result.confusion for result in self.results], axis=0)
        return total


def confusion_matrix(folder: Dataset, images: ArrayLike, predicted: ArrayLike) -> Ints:
    """How many of these images, by index, have each (true class, predicted class)."""
    counts = np.zeros((len(folder.classes),) * 2, int)
    np.add.at(counts, (folder.labels[np.asarray(images)], np.asarray(predicted)), 1)
    return counts


def evaluation_steps(
    folder: Dataset,
    method: str,
    params: MethodParams,
    splits: Sequence[Split],
    cache: DiskCache | None = None,
    take_model: Callable[[Model], object] = id,
) -> Steps[Evaluation]:
    """Train and test on each split. The result can be pickled, so it holds no model."""
    start, results = time.perf_counter(), []
    cache, described = cache or DiskCache(), KeptSets()
    for index, split in enumerate(splits):
        lists = [split.train, split.test]
        steps = train_and_extract(folder, method, params, lists, cache, described)
        with blas_threads_for(split.train):
            trained = yield from mapped_steps(partial(replace, split=index), steps)
            yield Progress("Labelling test images", 0, 1, index)
            results.append(_score(folder, trained, split))
        take_model(trained.model)
    tested = np.concatenate([split.test for split in splits])
    is_right = np.concatenate([result.predicted for result in results]) == folder.labels[tested]
    weights = image_weights([folder.labels[split.test] for split in splits])
    groups = folder.groups.ids[tested]
    scores = by_group(weights * is_right, groups)
    ends = interval(float(np.mean([each.balanced_accuracy for each in results])), weights, groups)
    return Evaluation(method, tuple(results), time.perf_counter() - start, ends, scores)


def _score(folder: Dataset, trained: Trained, split: Split) -> SplitResult:
    model, features = trained.model, trained.features[1]
    probabilities = softmax(model.classifier.scores(features), axis=1)
    predicted = probabilities.argmax(axis=1)
    confusion = confusion_matrix(folder, split.test, predicted)
    values = {path: model.params.get(path) for path in paths_used(model.method)}
    n_features = sum(part.shape[1] for part in features)
    return SplitResult(
        split,
        predicted,
        probabilities.max(axis=1),
        confusion,
        values,
        model.reading.gain,
        n_features,
        model.notes,
    )
