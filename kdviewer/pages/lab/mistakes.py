"""A run's confusion matrix, and the images in each of its cells."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from kdviewer.core.arrays import Ints
from kdviewer.figures.elements import Axis, Heat, Note, Plot, Scale
from kdviewer.io.dataset.dataset import Dataset
from kdviewer.io.dataset.names import plain_order
from kdviewer.lab.evaluation import confusion_matrix
from kdviewer.pages.lab.albums import Album
from kdviewer.tuning.data import Data
from kdviewer.tuning.trials import Score

Cell = tuple[int, int]  # The true class, and the predicted one

_MOST_NUMBERED = 12  # Classes. With more, the cells are too small for numbers.


def confusion_of(folder: Dataset, score: Score) -> Ints:
    return confusion_matrix(folder, score.images, _predicted(folder, score))


def _predicted(folder: Dataset, score: Score) -> Ints:
    return np.take(plain_order(folder.classes), score.predicted)


def worst_cell(counts: Ints) -> Cell:
    """The commonest mistake, or the first class if there is none."""
    row, col = np.unravel_index((counts - np.diag(counts.diagonal())).argmax(), counts.shape)
    return int(row), int(col)


def confusion_plot(classes: Sequence[str], counts: Ints, cell: Cell | None, title: str) -> Plot:
    last = len(classes) - 1
    totals = counts.sum(axis=1, keepdims=True)
    shares = 100 * counts / np.where(totals, totals, np.nan)
    shown = np.argwhere(counts) if len(classes) <= _MOST_NUMBERED else ()
    return Plot(
        title,
        Axis("Labelled as", ticks=tuple((k, str(k + 1)) for k in range(len(classes)))),
        Axis("True class", ticks=tuple((k, f"{k + 1} {name}") for k, name in enumerate(classes))),
        notes=tuple(Note(col, row, f"{shares[row, col]:.0f}") for row, col in shown),
        heat=Heat(shares, Scale(0, 100), marked=cell),
        pointer=lambda x, y: {"cell": tuple(min(max(round(at), 0), last) for at in (y, x))},
        hint="Click a cell",
    )


def blank_confusion(classes: Sequence[str], title: str) -> Plot:
    return confusion_plot(classes, np.zeros((len(classes),) * 2, int), None, title)


def cell_album(folder: Dataset, score: Score, cell: Cell) -> Album:
    images, (true, given) = np.array(score.images), cell
    is_inside = (folder.labels[images] == true) & (_predicted(folder, score) == given)
    # The surest first: among mistakes, those are the likeliest to have a wrong label.
    confidences = np.array(score.confidences)[is_inside]
    surest = dict(sorted(zip(images[is_inside].tolist(), confidences.tolist(), strict=True)))
    verdict = "labelled rightly" if true == given else f"taken for {folder.classes[given]}"
    entries = [
        (folder.paths[index], f"{surest[index]:.0%}")
        for index in sorted(surest, key=surest.__getitem__, reverse=True)
    ]
    return Album(f"{folder.classes[true]} {verdict}" + ": none" * (not entries), entries)


def split_showing(data: Data, score: Score, cell: Cell, path: Path) -> int:
    """The validation split in which this image fell into this cell with the most confidence."""
    splits = np.repeat(range(len(data.validation)), [len(each.test) for each in data.validation])
    is_it = np.equal(score.images, data.folder.paths.index(path))
    is_it &= _predicted(data.folder, score) == cell[1]
    return int(splits[np.where(is_it, score.confidences, -1).argmax()])
