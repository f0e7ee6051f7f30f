"""Image files and arrays as rasters, with every failure as an error that names the file."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from kdviewer.core.arrays import Floats
from kdviewer.core.image import as_images, as_list
from kdviewer.core.lazy import LazyList
from kdviewer.errors import InputError
from kdviewer.io import StrPath
from kdviewer.io.image.decoding import decode
from kdviewer.io.image.raster import Contents, Raster
from kdviewer.params.image import ImageParams

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".gif", ".webp"),
    *(".avif", ".heic", ".heif", ".hif", ".jp2", ".j2k", ".pbm", ".pgm", ".ppm", ".pnm"),
    *(".npy", ".lsm", ".btf", ".tf8", ".stk"),
)
MAX_FILE_BYTES = 4 * 2**30
_USUAL = ImageParams()

Source = Path | Floats  # An image file, or an image


class UnreadableImageError(InputError):
    """A file that gives no image. `reason` says why, without the path."""

    def __init__(self, path: StrPath, reason: str) -> None:
        super().__init__(path, reason)
        self.path = path
        self.reason = reason

    def __str__(self) -> str:
        return f"Cannot read {self.path}: {self.reason}."


def as_sources(items: Iterable[Any]) -> Sequence[Source]:
    """A list of arrays, paths or both. Each array is checked when it is asked for."""
    listed = as_list(items)
    images = as_images(listed)
    return LazyList(
        lambda i: Path(listed[i]) if isinstance(listed[i], str | os.PathLike) else images[i],
        range(len(listed)),
    )


def raster_of(source: Source, params: ImageParams = _USUAL, max_size: int | None = None) -> Raster:
    """Given `max_size`, an 8-bit file of over 2 megapixels is shrunk as it is decoded."""
    if isinstance(source, Path):
        return read_raster(source, params, max_size)
    return Raster(np.atleast_3d(source), (source.shape[0], source.shape[1]), _contents_of(source))


def read_raster(path: Path, params: ImageParams = _USUAL, max_size: int | None = None) -> Raster:
    with reading(path):
        _check_file(path.stat())
        with path.open("rb") as file:
            return decode(file, params, max_size)


@contextmanager
def reading(source: StrPath | Floats) -> Iterator[None]:
    """Turns any failure into an `UnreadableImageError`."""
    try:
        yield
    except Exception as error:  # Decoders raise nearly every type on damaged files.
        name = "an array" if isinstance(source, np.ndarray) else source
        raise UnreadableImageError(name, _reason_for(error)) from error


def _contents_of(image: Floats) -> Contents:
    """An array's values show the depth that it was read from, so it is treated as its file is."""
    values = np.append(image.ravel()[:: 1 + image.size // 1024], image.max()).astype(np.float64)
    for bits, container, tolerance in (8, 0, 1e-3), (16, 16, 1e-2):
        levels = values * (2**bits - 1)
        if np.abs(levels - np.rint(levels)).max() < tolerance:
            return Contents(f"{bits}-bit", container)
    return Contents("array")


def _check_file(status: os.stat_result) -> None:
    if not stat.S_ISREG(status.st_mode):
        raise InputError("it is a folder" if stat.S_ISDIR(status.st_mode) else "it is not a file")
    if status.st_size == 0:
        raise InputError("the file is empty")
    if status.st_size > MAX_FILE_BYTES:
        raise InputError(f"the file is larger than the limit of {MAX_FILE_BYTES // 2**30} GiB")


def _reason_for(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error).rstrip(".")
    if isinstance(error, MemoryError):
        return "there is not enough memory for it"
    if isinstance(error, FileNotFoundError):  # Windows has other words for it.
        return "there is no such file"
    if isinstance(error, OSError) and error.filename and error.strerror:
        return error.strerror.lower()
    return f"the file is truncated or damaged ({error})"
