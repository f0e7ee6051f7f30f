"""Colour profiles: from a file's own colours to sRGB, as a viewer shows them."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from kdviewer.io.image.raster import UNBOUNDED, Raster

_PROBE = np.indices((6, 6, 6), np.uint8).reshape(3, 6, -1).T * np.uint8(51)


def in_srgb(raster: Raster, profile: bytes | None) -> Raster:
    samples, count = raster.samples, raster.samples.shape[2]
    colors = 3 if count > 2 else 1
    is_picture = not (raster.contents.channels or raster.contents.depth in UNBOUNDED)
    if not (profile and is_picture and samples.dtype.kind in "uf" and _matters(profile, colors)):
        return raster
    converted = np.dstack([_converted(samples[..., :colors], profile), samples[..., colors:]])
    return replace(raster, samples=converted).with_contents("A colour profile is applied")


@lru_cache(16)
def _matters(profile: bytes, colors: int) -> bool:
    """Not if it is sRGB, as most are. Like viewers, this passes over one that does not fit."""
    probe = _PROBE[..., :colors]
    try:
        return bool(np.abs(_converted(probe, profile).astype(int) - probe).max() > 1)
    except (imagecodecs.CmsError, ValueError):
        return False


def _converted(samples: NDArray[Any], profile: bytes) -> NDArray[Any]:
    is_grey = samples.shape[2] == 1
    native = np.ascontiguousarray(samples, samples.dtype.newbyteorder("="))
    rgb = imagecodecs.cms_transform(
        native[..., 0] if is_grey else native,
        profile,
        imagecodecs.cms_profile("srgb"),
        colorspace="gray" if is_grey else "rgb",
        outcolorspace="rgb",
        planar=False,
    )
    converted = rgb[..., 1:2] if is_grey else rgb
    return converted.clip(0, 1) if converted.dtype.kind == "f" else converted
