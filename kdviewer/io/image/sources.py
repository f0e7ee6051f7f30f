"""The images that the window holds: a sample, a user's file, or pasted data."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from kdviewer.core.arrays import Floats
from kdviewer.core.image import apply_gain, fit_gain
from kdviewer.io import StrPath
from kdviewer.io.formats import atomic_write
from kdviewer.io.samples import photo_path
from kdviewer.io.user_folders import cache_folder


@dataclass(frozen=True)
class ImageSource:
    """Where an image comes from. Equal photos have equal pixels, so this can key a cache."""

    name: str
    path: Path
    origin: Literal["sample", "file", "embedded"]
    modified: int = 0


@dataclass(frozen=True, eq=False)
class LoadedImage:
    pixels: Floats
    full_size: tuple[int, int]
    gain: float


def sample_photo(name: str) -> ImageSource:
    return ImageSource(name, photo_path(name), "sample")


def file_photo(path: StrPath) -> ImageSource:
    absolute = Path(path).absolute()
    return ImageSource(absolute.name, absolute, "file", absolute.stat().st_mtime_ns)


def embedded_photo(name: str, data: bytes) -> ImageSource:
    return ImageSource(name, embedded_file(data), "embedded")


def embedded_file(data: bytes) -> Path:
    """Data with no file of its own gets one in the cache folder, named by its content."""
    _embedded_folder().mkdir(parents=True, exist_ok=True)
    path = _embedded_folder() / hashlib.sha256(data).hexdigest()[:32]
    with atomic_write(path) as file:
        file.write(data)
    return path


def is_embedded(path: Path) -> bool:
    return path.parent == _embedded_folder()


def _embedded_folder() -> Path:
    return cache_folder() / "embedded"


def load_photo(path: StrPath, max_size: int | None) -> LoadedImage:
    from kdviewer.io.image.files import read_raster  # The first page is drawn without it.

    raster = read_raster(path, max_size)
    image = raster.shrunk(max_size)
    gain = fit_gain([image])
    return LoadedImage(apply_gain(image, gain), raster.size, gain)


def working_image(path: StrPath, max_size: int | None) -> Floats:
    """The image as the window works on it: shrunk to `max_size`, and brightened if it is dim."""
    return load_photo(path, max_size).pixels
