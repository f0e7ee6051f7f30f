"""Parameters of how an image file is read, and of which way up a method takes it."""

import re
from collections.abc import Iterable
from typing import Any, Literal

from kdviewer.params.declare import AUTO, Auto, Group, parameter

Symmetry = Literal["none", "mirror", "turns"]


def _channel_list(value: Any) -> str:
    is_list = isinstance(value, Iterable) and not isinstance(value, str)
    text = ",".join(map(str, value) if is_list else re.split(r"[,; ]+", str(value).strip().lower()))
    if not re.fullmatch(r"all|first|[1-9]\d{0,3}(,[1-9]\d{0,3}){0,2}", text):
        raise ValueError("all, first, or up to three numbers from 1, such as 1,3,4")
    return text


class ImageParams(Group):
    max_size: int = parameter(
        300,
        "Working size",
        "Larger images shrink until their longer side has this many pixels.",
        16,
        4096,
        log=True,
        slider_high=1200,
    )
    channels: str = parameter(
        "all",
        "Channels",
        "Up to three channels, counted from 1, to take as red, green and blue; or first, for "
        "those of a TIFF's first page.",
        text=_channel_list,
    )
    plane: int | Literal["middle", "max", "mean"] = parameter(
        "middle",
        "Plane",
        "The plane of a stack, counted from 1, or the maximum or mean of all planes.",
        1,
        100_000,
        slider_high=50,
        usual=1,
    )
    bits: int | Auto = parameter(
        AUTO,
        "Bit depth",
        "Bits that the data in 16-bit files really has. Auto finds a gain from the images.",
        1,
        32,
        slider_high=16,
        usual=16,
    )
    scale: Literal["set", "file"] = parameter(
        "set",
        "Scale of floats",
        "One range for all floats and signed integers, or each file's own minimum to maximum.",
    )
    alpha: Literal["auto", "opacity", "data"] = parameter(
        AUTO,
        "Alpha channel",
        "What a TIFF's or array's alpha is. Auto takes it as data if it is nowhere opaque.",
    )
    profile: bool = parameter(True, "Colour profile", "Convert a file's colours to sRGB.")


class MethodImageParams(ImageParams):
    symmetry: Literal["auto", Symmetry] = parameter(
        AUTO,
        "Symmetry",
        "Average features over the mirror image, or over all eight turns and mirrors. With auto, "
        "best chooses from the training images, and other methods use none.",
    )

    @property
    def reading(self) -> ImageParams:
        """Those that decide an image's pixels."""
        return ImageParams.parse(self.model_dump(exclude={"symmetry"}))


# These say what a file means, so presets leave them alone.
READING_PATHS = tuple(f"image.{name}" for name in ImageParams.model_fields if name != "max_size")
