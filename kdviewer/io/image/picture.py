"""From a raster to the image that it shows."""

from pathlib import Path
from typing import Any

import numpy as np

from kdviewer.core.arrays import Floats
from kdviewer.core.image import over_white
from kdviewer.io import StrPath
from kdviewer.io.image.channels import chosen_channels
from kdviewer.io.image.files import raster_of, reading
from kdviewer.io.image.levels import Levels, common_range, range_of
from kdviewer.io.image.raster import UNBOUNDED, Raster, unit_range
from kdviewer.params.image import ImageParams


def picture_of(raster: Raster, params: ImageParams, levels: Levels, extra_is_data: bool) -> Floats:
    """Grey or RGB in [0, 1], before any gain."""
    samples, opacity = chosen_channels(raster, params.channels, extra_is_data)
    if raster.contents.depth not in UNBOUNDED:
        image: Floats = unit_range(samples)
    else:
        if params.scale == "file":
            low, high = float(samples.min()), float(samples.max())
            is_unit = raster.contents.depth == "float" and low >= 0 and high <= 1
            levels = Levels() if is_unit else Levels(low, high)
        image = levels.scaled(samples)
    if image.shape[2] == 2:
        image = np.pad(image, [(0, 0), (0, 0), (0, 1)])
    if opacity is not None:
        image = over_white(image if raster.extra == "premultiplied" else image * opacity, opacity)
    return np.ascontiguousarray(image[..., 0] if image.shape[2] == 1 else image)


def read_image(path: StrPath, *, channels: Any = "all", plane: int | str = "middle") -> Floats:
    """An image file at full size, upright and in sRGB, with alpha put over white.

    Parameters
    ----------
    path : str or path-like
        The file.
    channels : str, int or sequence of int, default="all"
        Up to three channels, counted from 1. A file with more than three needs this.
    plane : int or {"middle", "max", "mean"}, default="middle"
        The plane of a stack, counted from 1, or a projection.

    Returns
    -------
    image : ndarray of shape (height, width) or (height, width, 3)
        float32 in [0, 1]. Unsigned data is divided by its type's maximum, floats within [0, 1]
        are kept, and other data is scaled from its minimum to its maximum.
    """
    params = ImageParams().updated({"channels": channels, "plane": plane})
    raster = raster_of(Path(path), params)
    is_data, levels = bool(raster.contents.alpha_is_clear), Levels()
    with reading(path):
        if (depth := raster.contents.depth) in UNBOUNDED:
            own = range_of(chosen_channels(raster, params.channels, is_data)[0])
            levels = Levels(*common_range([own], depth == "float"))
        return picture_of(raster, params, levels, is_data)
