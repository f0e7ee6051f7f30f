"""The images that the window holds: a sample, a user's file, or pasted data."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from kdviewer.core.arrays import Floats
from kdviewer.errors import InputError
from kdviewer.io import StrPath
from kdviewer.io.changes import file_digest
from kdviewer.io.embedded import embedded_path, readable
from kdviewer.io.image.channels import ChannelChoiceError, channel_names
from kdviewer.io.samples import photo_path
from kdviewer.params.image import ImageParams


@dataclass(frozen=True)
class ImageSource:
    """Where an image comes from. Equal photos have equal pixels, so this can key a cache."""

    name: str
    path: Path
    origin: Literal["sample", "file", "embedded"]
    digest: str = ""  # Of a user's file
    data: bytes | None = field(default=None, compare=False, repr=False)  # Of an embedded one

    @property
    def file(self) -> Path:
        """The path, for reading it now."""
        return readable(self.path, self.data)


@dataclass(frozen=True, eq=False)
class LoadedImage:
    pixels: Floats
    full_size: tuple[int, int]
    channels: tuple[str, ...]  # Their names, unless they are just grey or RGB
    n_planes: int
    notes: tuple[str, ...]


def sample_photo(name: str) -> ImageSource:
    return ImageSource(name, photo_path(name), "sample")


def file_photo(path: StrPath) -> ImageSource:
    absolute = Path(path).absolute()
    return ImageSource(absolute.name, absolute, "file", file_digest(absolute))


def embedded_photo(name: str, data: bytes) -> ImageSource:
    return ImageSource(name, embedded_path(data), "embedded", data=data)


def load_image(path: StrPath, params: ImageParams, full_size: bool = False) -> LoadedImage:
    """The image as a set of one, which gives it a scale and a gain of its own."""
    from kdviewer.io.image.reader import Reader, Reading  # The first page is drawn without it.

    reader = Reader([Path(path)], Reading(params), full_size=full_size)
    pixels, raster = reader.read(0), reader.raster(0)
    contents = raster.contents
    is_plain = not (contents.channels or contents.alpha_is_clear) and params.channels == "all"
    names = () if is_plain else channel_names(raster)
    return LoadedImage(pixels, raster.size, names, contents.n_planes, tuple(reader.notes()))


def working_image(path: StrPath, max_size: int, **reading: Any) -> Floats:
    """The image as the window works on it: shrunk to `max_size`, and brightened if it is dim.

    `reading` takes the other parameters of the group `image`, such as `channels` and `plane`.
    """
    params = ImageParams().updated(reading).model_copy(update={"max_size": max_size})
    return load_image(path, params).pixels


def preview_image(path: StrPath, max_size: int) -> Floats:
    """For thumbnails: of more channels than three, the first three."""
    try:
        return working_image(path, max_size)
    except InputError as error:
        if not isinstance(error.__cause__, ChannelChoiceError):
            raise
        return working_image(path, max_size, channels="1,2,3")
