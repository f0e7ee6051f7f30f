"""A run's confusion matrix, and pictures of a folder's images."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kdviewer.core.arrays import Floats, Ints
from kdviewer.errors import InputError
from kdviewer.figures.elements import Axis, Heat, Note, Pictures, Plot, Pointer, Scale, Tile
from kdviewer.io.dataset.dataset import Dataset
from kdviewer.io.dataset.names import plain_order
from kdviewer.io.image.sources import preview_image
from kdviewer.lab.evaluation import confusion_matrix
from kdviewer.tuning.data import Data
from kdviewer.tuning.trials import Score

Cell = tuple[int, int]  # The true class, and the predicted one

_THUMBNAIL = 128
_MOST_NUMBERED = 12  # Classes. With more, the cells are too small for numbers.


@dataclass(frozen=True)
class Album:
    """Images to page through, each with its caption."""

    title: str
    entries: Sequence[tuple[Path, str]] = ()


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


def folder_album(folder: Dataset, label: int | None) -> Album:
    """One class, or all of them in turn."""
    members = [np.flatnonzero(folder.labels == k) for k in range(len(folder.classes))]
    if label is not None:
        paths = [folder.paths[index] for index in members[label]]
        return Album(folder.classes[label], [(path, path.name) for path in paths])
    turns = np.concatenate([np.arange(len(own)) for own in members])
    order = np.concatenate(members)[np.argsort(turns, kind="stable")].tolist()
    return Album(
        "All classes", [(folder.paths[i], folder.classes[folder.labels[i]]) for i in order]
    )


def thumbnail(path: Path) -> Floats:
    """Square, with a blank border, so that tall and wide images share one grid."""
    try:
        image = preview_image(path, _THUMBNAIL)
    except InputError:  # It has gone or changed since the folder was read.
        return np.full((1, 1), 0.5, np.float32)
    gaps = max(image.shape[:2]) - np.array(image.shape[:2])
    borders = [*((gap // 2, gap - gap // 2) for gap in gaps), *[(0, 0)] * (image.ndim - 2)]
    return np.pad(image, borders, constant_values=np.nan)


def album_page(album: Album, images: Sequence[Floats], first: int) -> Pictures:
    """Pressing a picture points at its path."""

    def opener(path: Path) -> Pointer:
        return lambda *_: {"open": path}

    def namer(path: Path) -> Callable[[int, int], str]:
        return lambda *_: path.name

    shown = zip(images, album.entries[first:], strict=False)
    tiles = tuple(
        Tile(image, caption, pointer=opener(path), reading=namer(path))
        for image, (path, caption) in shown
    )
    return Pictures(album.title, tiles)
