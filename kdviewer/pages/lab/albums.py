"""A folder's images as thumbnails, page by page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kdviewer.core.arrays import Floats, in_turns
from kdviewer.errors import InputError
from kdviewer.figures.elements import Pictures, Pointer, Tile
from kdviewer.io.dataset.dataset import Dataset
from kdviewer.io.image.sources import preview_image

_THUMBNAIL = 128


@dataclass(frozen=True)
class Album:
    """Images to page through, each with its caption."""

    title: str
    entries: Sequence[tuple[Path, str]] = ()


def folder_album(folder: Dataset, label: int | None) -> Album:
    """One class, or all of them in turn."""
    if label is not None:
        paths = [folder.paths[index] for index in np.flatnonzero(folder.labels == label)]
        return Album(folder.classes[label], [(path, path.name) for path in paths])
    order = in_turns(folder.labels).tolist()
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
