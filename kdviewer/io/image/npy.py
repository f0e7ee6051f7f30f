"""NumPy's .npy files."""

from typing import BinaryIO

import numpy as np

from kdviewer.errors import InputError
from kdviewer.io.image.axes import axes_by_shape
from kdviewer.io.image.channels import with_doubtful_extra
from kdviewer.io.image.raster import Raster


def decode_npy(file: BinaryIO) -> Raster:
    try:
        # Mapped, so that the shape is checked before any value is read. Objects cannot be mapped.
        array = np.load(file.name, "r", allow_pickle=False)
    except ValueError as error:
        raise InputError(f"it is not a whole array of numbers ({error})") from None
    axes = axes_by_shape(array.shape)
    raster = Raster.of(axes.read(lambda index: np.array(array[index]), "middle"))
    count, raster = raster.samples.shape[2], raster.with_contents(*axes.remarks)
    if "S" in axes.names and count in (2, 4):
        return with_doubtful_extra(raster, "alpha")
    return raster.with_contents(channels=("",) * count * (count > 3 or count == 2))
