"""What all decoders share: their result, the size limit, orientation and unbounded values."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kdviewer.core.arrays import Floats
from kdviewer.core.image import as_image, shrink
from kdviewer.errors import InputError

MAX_PIXELS = 300_000_000


@dataclass(frozen=True)
class Raster:
    """A file's pixels in the type they were stored in, which spares memory until they are used."""

    samples: NDArray[Any]  # Anything that `as_image` takes.
    size: tuple[int, int]  # (height, width) at full size, even if the samples are shrunk.

    def shrunk(self, max_size: int | None) -> Floats:
        image = as_image(self.samples)
        return image if max_size is None else shrink(image, max_size)


def check_size(height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise InputError(
            f"it has {width}×{height} pixels, and the limit is {MAX_PIXELS // 10**6} megapixels"
        )
    if min(height, width) < 1:
        raise InputError("it has no pixels")


def upright(samples: NDArray[Any], size: tuple[int, int], orientation: object) -> Raster:
    """Undo an EXIF or TIFF orientation. Like viewers, this ignores one that is not 1 to 8."""
    if orientation in (5, 6, 7, 8):
        samples, size = samples.swapaxes(0, 1), (size[1], size[0])
    if orientation in (2, 3, 6, 7):
        samples = samples[:, ::-1]
    if orientation in (3, 4, 7, 8):
        samples = samples[::-1]
    return Raster(samples, size)


def stretched(samples: NDArray[Any]) -> NDArray[np.float32]:
    """Signed or float data, which has no fixed black and white, in [0, 1]."""
    low, high = float(samples.min()), float(samples.max())
    if not np.isfinite(high - low):
        raise InputError("it holds NaN or infinite values")
    if samples.dtype.kind == "f" and low >= 0 and high <= 1:
        return samples.astype(np.float32, copy=False)
    shifted = samples.astype(np.float64)  # float32 would lose detail that rides on a large offset.
    shifted -= low
    shifted /= high - low or 1
    return shifted.astype(np.float32)
