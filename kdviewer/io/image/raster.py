"""What decoders give: one plane of a file in its stored values, and what else the file holds."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from kdviewer.errors import InputError

MAX_PIXELS = 300_000_000
UNBOUNDED = ("float", "signed")  # These depths have no black and white of their own.


@dataclass(frozen=True)
class Contents:
    """What must be known of all files of a set before any is read as an image."""

    depth: str = "8-bit"  # Such as "16-bit", or one of `UNBOUNDED`
    container: int = 0  # Bits of a type that the data may not fill, as 12-bit data in 16 bits
    declared_bits: int = 0  # How many of those the file says that it uses
    channels: tuple[str, ...] = ()  # Their names, unless they are just grey or RGB
    alpha_is_clear: bool | None = None  # Nowhere opaque; None unless it might be data
    n_planes: int = 1
    remarks: tuple[str, ...] = ()  # What the decoder decided


@dataclass(frozen=True)
class Raster:
    samples: NDArray[Any]  # (height, width, channels). Floats lie in [0, 1], unless unbounded.
    size: tuple[int, int]  # (height, width) at full size, even if the samples are shrunk.
    contents: Contents = Contents()
    # What follows the one or three colours. A mask is an editor's, and no part of the picture.
    extra: Literal["alpha", "premultiplied", "mask", None] = None

    @classmethod
    def of(cls, samples: NDArray[Any], size: tuple[int, int] | None = None, bits: int = 0) -> Self:
        """`bits` is the depth of unsigned data that has been divided by its white already."""
        kind, stored = samples.dtype.kind, 8 * samples.itemsize
        if kind not in "buif":
            raise InputError(f"it holds {samples.dtype} values, which are not real numbers")
        if bits:
            contents = Contents(f"{max(bits, 8)}-bit", container=bits * (bits > 15))
        elif kind in "if":
            contents = Contents("float" if kind == "f" else "signed")
        else:
            contents = Contents(f"{stored}-bit", container=stored * (stored > 8))
        if contents.depth == "float" and not np.isfinite([samples.min(), samples.max()]).all():
            raise InputError("it holds NaN or infinite values that are not declared as no-data")
        return cls(np.atleast_3d(samples), size or (samples.shape[0], samples.shape[1]), contents)

    def with_contents(self, *remarks: str, **changes: Any) -> Self:
        remarks = (*self.contents.remarks, *remarks)
        return replace(self, contents=replace(self.contents, remarks=remarks, **changes))

    def with_plain_alpha(self) -> Self:
        """For formats in which a second or fourth channel is always opacity."""
        return replace(self, extra="alpha") if self.samples.shape[2] in (2, 4) else self

    def upright(self, orientation: object) -> Self:
        """Undo an EXIF or TIFF orientation. Like viewers, this ignores one that is not 1 to 8."""
        samples, size = self.samples, self.size
        if orientation in (5, 6, 7, 8):
            samples, size = samples.swapaxes(0, 1), (size[1], size[0])
        if orientation in (2, 3, 6, 7):
            samples = samples[:, ::-1]
        if orientation in (3, 4, 7, 8):
            samples = samples[::-1]
        return replace(self, samples=samples, size=size)


def check_size(height: int, width: int, channels: int = 1) -> None:
    if height * width > MAX_PIXELS or height * width * channels > 6 * MAX_PIXELS:
        raise InputError(
            f"it has {width}×{height} pixels{f' in {channels} channels' * (channels > 6)}, "
            f"and the limit is {MAX_PIXELS // 10**6} megapixels"
        )
    if min(height, width, channels) < 1:
        raise InputError("it has no pixels")


def unit_range(samples: NDArray[Any], bits: int = 0) -> NDArray[np.float32]:
    """Unsigned samples over their white, which is the largest value of `bits` or of their type."""
    if samples.dtype.kind != "u":
        return samples.astype(np.float32, order="C", copy=False)
    image = samples.astype(np.float32, order="C")
    image /= np.float32(2 ** (bits or 8 * samples.itemsize) - 1)
    return image
