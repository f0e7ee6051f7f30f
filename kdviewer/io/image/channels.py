"""Which of a raster's channels make the image, and whether its last one is opacity or data."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kdviewer.core.arrays import Floats
from kdviewer.errors import InputError
from kdviewer.io.image.raster import UNBOUNDED, Raster, unit_range

_STRAY_SHARE = 0.0035  # Saturated pixels of a channel that is otherwise nowhere opaque


class ChannelChoiceError(InputError):
    """The user must say which channels to use."""

    def __init__(self, names: tuple[str, ...], problem: str) -> None:
        super().__init__(names, problem)
        self.names, self.problem = names, problem

    def __str__(self) -> str:
        example = ",".join(map(str, range(1, min(len(self.names), 3) + 1)))
        return (
            f"{self.problem} {len(self.names)} channel{'s' * (len(self.names) > 1)} "
            f"({', '.join(self.names[:40])}). Choose up to three with image.channels, as in "
            f"--image.channels {example}"
        )


def channel_names(raster: Raster) -> tuple[str, ...]:
    """Each channel's number, and its name if it has one."""
    count, names = raster.samples.shape[2], raster.contents.channels
    names = names or ("grey",) * (count < 3) or ("red", "green", "blue")
    padded = (*names, *[""] * count)[:count]
    return tuple(f"{number} {name}".strip() for number, name in enumerate(padded, 1))


def with_doubtful_extra(raster: Raster, extra: Any) -> Raster:
    """Programs tag a second or fourth channel of data as alpha, so look at whether it is opaque."""
    opacity = _opacity(raster)
    is_clear = np.count_nonzero(opacity == 1) <= _STRAY_SHARE * np.count_nonzero(opacity)
    return replace(raster, extra=extra).with_contents(alpha_is_clear=is_clear)


def chosen_channels(
    raster: Raster, wanted: str, extra_is_data: bool
) -> tuple[NDArray[Any], Floats | None]:
    """One to three channels, and the opacity that they are to be drawn with, if any."""
    samples, count = raster.samples, raster.samples.shape[2]
    colors = _colors(raster) if raster.extra and not extra_is_data else count
    if wanted not in ("all", "first"):
        numbers = [int(number) - 1 for number in wanted.split(",")]
        if max(numbers) >= count:
            raise ChannelChoiceError(
                channel_names(raster), f"image.channels is {wanted}, but it has"
            )
        chosen, colors = samples[..., numbers], count if max(numbers) >= colors else colors
    elif colors > 3:
        raise ChannelChoiceError(channel_names(raster), "it has")
    else:
        chosen = samples[..., :colors]
    return chosen, _opacity(raster) if colors < count and raster.extra != "mask" else None


def _colors(raster: Raster) -> int:
    return 3 if raster.samples.shape[2] > 3 else 1


def _opacity(raster: Raster) -> Floats:
    alpha = raster.samples[..., _colors(raster), None]
    if raster.contents.depth not in UNBOUNDED:
        return unit_range(alpha)
    white = next((white for white in (1, 255) if alpha.max() <= white), 65535)
    return np.clip(alpha / white, 0, 1, dtype=np.float32)
