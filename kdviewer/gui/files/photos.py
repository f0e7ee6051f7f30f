"""Making a photo ready to show: that it can be read, and its channels, plane and patches."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from PyQt6.QtCore import QBuffer
from PyQt6.QtGui import QImage

from kdviewer.errors import InputError
from kdviewer.io.image.channels import ChannelChoiceError
from kdviewer.io.image.sources import (
    ImageSource,
    LoadedImage,
    embedded_photo,
)
from kdviewer.pages.inputs import ImageRef, PageInputs
from kdviewer.pages.patch_places import textured_places
from kdviewer.pages.settings import DEFAULTS


def prepared_photo(
    find: Callable[[], ImageSource], inputs: PageInputs, second: bool
) -> tuple[ImageSource, dict[str, Any]]:
    photo, changes = _checked(find, inputs, second)
    if second:
        return photo, changes
    opened = replace(inputs, photo=photo, settings=inputs.settings.updated(changes))
    return photo, changes | textured_places(opened.working().pixels)


def _checked(
    find: Callable[[], ImageSource], inputs: PageInputs, second: bool
) -> tuple[ImageSource, dict[str, Any]]:
    """A photo that can be read, and the channels and plane to show of it."""
    photo = find()
    if second or photo.origin != "file":
        inputs.working(photo).load()
        return photo, {}

    def load(changes: Mapping[str, Any]) -> LoadedImage:
        return ImageRef(photo, inputs.settings.updated(changes).image).load()

    changes = {path: DEFAULTS.get(path) for path in ("image.channels", "image.plane")}
    try:
        loaded = load(changes)
    except InputError as error:
        if not isinstance(error.__cause__, ChannelChoiceError):
            raise
        loaded = load(changes := changes | {"image.channels": "1,2,3"})
    if loaded.channels or loaded.n_planes > 1:
        with suppress(InputError):  # The next file of a series keeps the choices, if they fit.
            load({})
            return photo, {}
    return photo, changes


def pasted_photo(image: QImage) -> ImageSource:
    buffer = QBuffer()
    image.save(buffer, "PNG")
    return embedded_photo("Pasted image", buffer.data().data())


def image_patterns() -> str:
    from kdviewer.io.image.files import IMAGE_SUFFIXES

    return " ".join(f"*{suffix} *{suffix.upper()}" for suffix in IMAGE_SUFFIXES)
