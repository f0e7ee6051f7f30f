"""What a worker does. A job is given the folder, and yields its progress and then its result."""

import timeit
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from kdviewer.core.arrays import Arrays, Ints
from kdviewer.io.dataset.dataset import Dataset
from kdviewer.io.dataset.names import plain_order
from kdviewer.io.image.reader import Reading
from kdviewer.lab.disk_cache import DiskCache, cache_key
from kdviewer.lab.evaluation import evaluation_steps
from kdviewer.lab.images import ImageList
from kdviewer.lab.model import save_model
from kdviewer.lab.splits import Split
from kdviewer.lab.training import train_and_extract, training_steps
from kdviewer.progress import Progress, finish
from kdviewer.tuning.trials import Candidate, Score

_TIMED_IMAGES = 16


def score(
    candidate: Candidate, splits: Sequence[Split], folder: Dataset
) -> Iterator[Progress | Score]:
    evaluation = yield from evaluation_steps(folder, candidate.method, candidate.params, splits)
    yield Score(
        accuracies=tuple(evaluation.scores),
        images=tuple(np.concatenate([split.test for split in splits]).tolist()),
        predicted=tuple(np.argsort(plain_order(folder.classes))[evaluation.predicted].tolist()),
        n_features=evaluation.results[0].n_features,
        seconds=evaluation.seconds,
        image_seconds=_image_seconds(candidate, splits[0].train, folder),
        confidences=tuple(evaluation.confidences.tolist()),
        interval=evaluation.interval,
        group_scores=tuple(evaluation.group_scores.tolist()),
        notes=tuple(evaluation.results[0].notes),
    )


def train(candidate: Candidate, out: Path, folder: Dataset) -> Iterator[Progress]:
    """As `kdviewer train` does."""
    save_model((yield from training_steps(folder, candidate.method, candidate.params)), out)


def _image_seconds(candidate: Candidate, train: Ints, folder: Dataset) -> float:
    """Timed apart from the run, whose own time depends on what the cache happened to hold."""
    params = candidate.params
    files = ImageList(folder, train, Reading(params.image))

    def measure() -> Arrays:
        model = finish(
            train_and_extract(folder, candidate.method, params, [train], DiskCache())
        ).model
        images = [files.images[i] for i in np.linspace(0, len(train) - 1, _TIMED_IMAGES, dtype=int)]
        times = timeit.repeat(lambda: model.predict(images), number=1, repeat=2)
        return {"seconds": np.array(min(times) / _TIMED_IMAGES)}

    values = [item for item in candidate.items if item[0] == "svm.kernel" or "svm." not in item[0]]
    key = cache_key("timing", candidate.method, values, files.key)
    return float(DiskCache().remember(key, measure)["seconds"])
