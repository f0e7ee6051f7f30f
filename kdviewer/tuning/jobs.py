"""What a worker does. A job is given the folder, and yields its progress and then its result."""

import timeit
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from kdviewer.core.arrays import Arrays, Floats, Ints
from kdviewer.core.threads import parallel_stream
from kdviewer.io.dataset.dataset import Dataset
from kdviewer.io.dataset.names import plain_order
from kdviewer.lab.disk_cache import DiskCache, cache_key
from kdviewer.lab.evaluation import evaluation_steps
from kdviewer.lab.images import ImageList
from kdviewer.lab.model import Model
from kdviewer.lab.model_file import save_model
from kdviewer.lab.splits import Split
from kdviewer.lab.training import training_steps
from kdviewer.progress import Progress
from kdviewer.tuning.trials import Candidate, Score

_TIMED_IMAGES = 16


def score(
    candidate: Candidate, splits: Sequence[Split], folder: Dataset
) -> Iterator[Progress | Score]:
    last = deque[Model](maxlen=1)
    evaluation = yield from evaluation_steps(
        folder, candidate.method, candidate.params, splits, take_model=last.append
    )
    yield Score(
        accuracies=tuple(evaluation.scores),
        images=tuple(np.concatenate([split.test for split in splits]).tolist()),
        predicted=tuple(np.argsort(plain_order(folder.classes))[evaluation.predicted].tolist()),
        n_features=evaluation.results[0].n_features,
        seconds=evaluation.seconds,
        image_seconds=_image_seconds(candidate, last[0], splits[-1].train, folder),
        confidences=tuple(evaluation.confidences.tolist()),
        interval=evaluation.interval,
        group_scores=tuple(evaluation.group_scores.tolist()),
        notes=tuple(evaluation.results[0].notes),
    )


def train(candidate: Candidate, out: Path, folder: Dataset) -> Iterator[Progress]:
    """As `kdviewer train` does."""
    save_model((yield from training_steps(folder, candidate.method, candidate.params)), out)


def _image_seconds(candidate: Candidate, model: Model, train: Ints, folder: Dataset) -> float:
    """On one core, and apart from the run, whose own time depends on what the cache held."""
    files = ImageList(folder, train, model.reading)

    def fastest(images: list[Floats]) -> float:
        return min(
            timeit.repeat(lambda: model.classifier.scores(model.encode(images)), number=1, repeat=2)
        )

    def measure() -> Arrays:
        images = [files.images[i] for i in np.linspace(0, len(train) - 1, _TIMED_IMAGES, dtype=int)]
        [seconds] = parallel_stream(fastest, [images])  # Within a stream, nothing spreads further.
        return {"seconds": np.array(seconds / _TIMED_IMAGES)}

    values = [item for item in candidate.items if item[0] == "svm.kernel" or "svm." not in item[0]]
    key = cache_key("timing", candidate.method, values, files.key)
    return float(DiskCache().remember(key, measure)["seconds"])
