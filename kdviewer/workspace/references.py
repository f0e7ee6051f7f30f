"""How a stored file points at images and dictionaries."""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import Base64Bytes, model_validator

from kdviewer.errors import InputError
from kdviewer.io.embedded import embedded_path
from kdviewer.io.formats import located, relative
from kdviewer.io.image.sources import (
    ImageSource,
    embedded_photo,
    file_photo,
    sample_photo,
)
from kdviewer.io.samples import PHOTOS, set_image_name, set_images
from kdviewer.pages.inputs import ImageRef
from kdviewer.pages.sources import DictionarySource, Origin
from kdviewer.workspace.record import Record

Relinks = Mapping[Path, ImageSource]


class MissingImageError(InputError):
    """A stored file names an image that is gone or unreadable. Relinks can replace it."""

    def __init__(self, holder: Path, image: Path, reason: str = "") -> None:
        super().__init__(f"{holder}: {reason or f'its image {image} is missing.'}")
        self.image = image


class StoredImage(Record):
    """One of: a sample's name, a path, or a name with the image file's bytes."""

    sample: str | None = None
    path: str | None = None
    name: str | None = None
    data: Base64Bytes | None = None

    @model_validator(mode="after")
    def _check_one_form(self) -> Self:
        if [self.sample, self.path, self.data].count(None) != 2:
            raise ValueError("give exactly one of sample, path and data.")
        if self.sample not in (None, *PHOTOS) and self.sample not in set_images():
            raise ValueError(f"sample must be one of {', '.join(PHOTOS)}, not {self.sample!r}.")
        return self

    @classmethod
    def of(cls, photo: ImageSource, holder: Path) -> Self:
        if photo.origin == "sample":
            return cls(sample=photo.name)
        if name := set_image_name(photo.path):
            return cls(sample=name)
        if photo.origin == "file":
            return cls(path=relative(photo.path, holder))
        return cls(name=photo.name, data=base64.b64encode(photo.data or b""))

    @classmethod
    def copy_of(cls, image: ImageRef) -> Self:
        """A copy of the pixels alone, since a photo's metadata can tell where it was taken."""
        from imagecodecs import png_encode

        pixels = np.rint(image.pixels * 65535).astype(np.uint16)
        name = image.photo.name.encode(errors="replace").decode()  # TOML holds only valid Unicode.
        return cls(name=name, data=base64.b64encode(png_encode(pixels)))

    def photo(self, holder: Path, relinks: Relinks) -> ImageSource:
        if self.sample:
            is_photo = self.sample in PHOTOS
            return sample_photo(self.sample) if is_photo else file_photo(set_images()[self.sample])
        if self.path is None:
            return embedded_photo(self.name or "image", self.data or b"")
        path = located(self.path, holder)
        if path in relinks:
            return relinks[path]
        if not path.is_file():
            raise MissingImageError(holder, path)
        return file_photo(path)


class DictionaryReference(Record):
    origin: Origin = "image"
    path: str | None = None
    data: Base64Bytes | None = None  # A dictionary file's bytes, in place of its path

    @model_validator(mode="after")
    def _check_path(self) -> Self:
        if (self.path is None and self.data is None) == (self.origin in ("folder", "file")):
            raise ValueError("a path goes with the origins folder and file, and with no other.")
        return self

    @classmethod
    def of(cls, source: DictionarySource, holder: Path, embed: bool = False) -> Self:
        if source.path and source.origin == "file" and (embed or source.data is not None):
            return cls(
                origin="file", data=base64.b64encode(source.data or source.path.read_bytes())
            )
        return cls(
            origin=source.origin, path=relative(source.path, holder) if source.path else None
        )

    def source(self, holder: Path) -> DictionarySource:
        if self.data is not None:
            return DictionarySource("file", embedded_path(self.data), data=self.data)
        return DictionarySource.at(self.origin, located(self.path, holder) if self.path else None)
