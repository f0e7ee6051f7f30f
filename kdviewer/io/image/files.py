"""Reading an image file as a viewer shows it."""

import os
import stat
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from kdviewer.core.arrays import Floats
from kdviewer.core.image import as_image, as_images, as_list
from kdviewer.core.lazy import LazyList
from kdviewer.errors import InputError
from kdviewer.io import StrPath
from kdviewer.io.image.decoding import decode
from kdviewer.io.image.raster import Raster

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".gif", ".webp"),
    *(".avif", ".heic", ".heif", ".hif", ".jp2", ".j2k", ".pbm", ".pgm", ".ppm", ".pnm"),
)
MAX_FILE_BYTES = 4 * 2**30

Source = Path | Floats  # An image file, or an image


class UnreadableImageError(InputError):
    """A file that gives no image. `reason` says why, without the path."""

    def __init__(self, path: StrPath, reason: str) -> None:
        super().__init__(path, reason)
        self.path = path
        self.reason = reason

    def __str__(self) -> str:
        return f"Cannot read {self.path}: {self.reason}."


def read_image(path: StrPath) -> Floats:
    """The image at full size: float32 in [0, 1], of shape (H, W) or (H, W, 3).

    It is turned upright, and alpha is put over white. Unsigned data is divided by its maximum,
    floats within [0, 1] are kept, and other data is stretched to that range.
    """
    return as_image(read_raster(path).samples)


def working_pixels(source: Source, max_size: int) -> Floats:
    """The image with no side longer than `max_size`.

    Up to 2 megapixels this is exactly `shrink(read_image(path), max_size)`. Larger 8-bit files
    are shrunk before they become floats, and JPEGs while they are decoded.
    """
    return raster_of(source, max_size).shrunk(max_size)


def as_sources(items: Iterable[Any]) -> Sequence[Source]:
    """A list of arrays, paths or both. Each array is checked when it is asked for."""
    listed = as_list(items)
    images = as_images(listed)
    return LazyList(
        lambda i: Path(listed[i]) if isinstance(listed[i], str | os.PathLike) else images[i],
        range(len(listed)),
    )


def raster_of(source: Source, max_size: int | None = None) -> Raster:
    if isinstance(source, Path):
        return read_raster(source, max_size)
    return Raster(source, (source.shape[0], source.shape[1]))


def read_raster(path: StrPath, max_size: int | None = None) -> Raster:
    """`decode` on a file, with every failure as an `UnreadableImageError`."""
    source = path if isinstance(path, Path) else Path(path)
    try:
        _check_file(source.stat())
        with source.open("rb") as file:
            return decode(file, max_size)
    except Exception as error:  # Decoders raise nearly every type on damaged files.
        raise UnreadableImageError(path, _reason_for(error)) from error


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
    if isinstance(error, OSError) and error.filename and error.strerror:
        return error.strerror.lower()
    return f"the file is truncated or damaged ({error})"
