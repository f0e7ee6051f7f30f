"""A model's memory of its training images: limits, sketches and file names, but no pixels."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kdviewer.core.arrays import Floats, Ints, in_turns
from kdviewer.core.svm.solver import Rows
from kdviewer.core.threads import parallel_stream
from kdviewer.io.dataset.dataset import Dataset
from kdviewer.lab.familiar.limits import Limits, Size, light_of, upper_limit
from kdviewer.lab.familiar.sketches import STAGE, Sketches
from kdviewer.lab.images import ImageList
from kdviewer.progress import Progress, Steps

MOST_SKETCHED = 2000
_MOST_READ = 100  # For brightness and contrast
_NEAREST = 8
_STRANGE_RATE = 0.025  # Of ordinary images. With the other limits, under 1 in 20 is flagged.
_STRANGE = "It looks unlike the training images: it may show another subject, or another scale."


@dataclass(frozen=True)
class Example:
    """A training image's file."""

    name: str  # Relative to the training folder, with / between folders
    digest: str
    label: Any


@dataclass(frozen=True, eq=False)
class Memory:
    limits: Limits
    sketches: Sketches
    most_strange: float
    examples: tuple[Example, ...]  # One for each sketch, or none if the images were arrays
    folder: Path | None

    def recall(
        self, images: Sequence[Floats], sizes: Sequence[Size], features: Sequence[Floats]
    ) -> list[tuple[str | None, tuple[Example, ...]]]:
        """For each image, why it is unfamiliar if it is, and the nearest training images."""
        sketches, limits = self.sketches.of(features), self.limits
        is_strange = self.sketches.strangeness(sketches) > self.most_strange
        nearest = self.sketches.nearest(sketches, _NEAREST if self.examples else 0)
        return [
            (
                limits.size_problem(size)
                or limits.light_problem(image)
                or (_STRANGE if strange else None),
                tuple(self.examples[place] for place in places),
            )
            for image, size, strange, places in zip(images, sizes, is_strange, nearest, strict=True)
        ]


def remembering_steps(
    train: ImageList, features: Sequence[Rows], weights: Sequence[float]
) -> Steps[Memory]:
    """The work is bounded, as a large set is remembered by a sample of each class."""
    dataset, indices = train.dataset, train.indices
    groups, order = dataset.groups.blocks[indices], _class_by_class(dataset.labels[indices])
    chosen = np.sort(order[:MOST_SKETCHED])
    sketches = yield from Sketches.learning_steps(features, weights, chosen)
    left_out = np.log(sketches.left_out_strangeness(groups[chosen]))
    limit = upper_limit(left_out, len(np.unique(groups[chosen])), _STRANGE_RATE)
    lights, images = [], train.images
    for light in parallel_stream(lambda at: light_of(images[at]), order[:_MOST_READ].tolist()):
        lights.append(light)
        yield Progress(STAGE, len(lights), min(len(order), _MOST_READ))
    limits = Limits.of(dataset.sizes[indices], train.reading.params.max_size, lights, groups)
    return Memory(limits, sketches, float(np.exp(limit)), *_files(dataset, indices[chosen]))


def _class_by_class(labels: Ints) -> Ints:
    """A random order in which the classes take turns."""
    shuffled = np.random.default_rng(0).permutation(len(labels))
    return shuffled[in_turns(labels[shuffled])]


def _files(dataset: Dataset, indices: Ints) -> tuple[tuple[Example, ...], Path | None]:
    if len(dataset.paths) == len(dataset.labels):
        paths = [Path(os.path.normpath(dataset.paths[index].absolute())) for index in indices]
        roots = [os.path.normpath(dataset.root.absolute())] if dataset.root != Path() else []
        with suppress(ValueError):  # Files on several drives have no folder in common.
            folder = Path(os.path.commonpath([*roots, *(path.parent for path in paths)]))
            labels = [dataset.classes[label] for label in dataset.labels[indices]]
            examples = tuple(
                Example(path.relative_to(folder).as_posix(), dataset.digests[index], label)
                for path, index, label in zip(paths, indices, labels, strict=True)
            )
            return examples, folder
    return (), None
