"""From an array of any named axes to one plane with its channels last."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kdviewer.errors import InputError
from kdviewer.io.image.raster import check_size

_MOST_CHANNELS = 32  # In an unnamed last axis
_CHANNELS_FIRST = "The array's short first axis is taken as channels"
_FIRST_FRAME = "Only the first of several frames or pages is used"

Index = tuple[int | slice, ...]


@dataclass(frozen=True)
class Axes:
    """Y and X run down and across, C and S are channels, and Z counts planes."""

    names: str
    shape: tuple[int, ...]
    remarks: tuple[str, ...] = ()

    def length(self, names: str) -> int:
        return prod(n for name, n in zip(self.names, self.shape, strict=True) if name in names)

    @property
    def all_remarks(self) -> tuple[str, ...]:
        return self.remarks + (_FIRST_FRAME,) * (prod(self.shape) > self.length("YXCSZ"))

    def read(self, take: Callable[[Index], NDArray[Any]], plane: int | str) -> NDArray[Any]:
        """A plane or a projection as (height, width, channels). `take` indexes the array."""
        check_size(self.length("Y"), self.length("X"), self.length("CS"))
        count, kept = self.length("Z"), [name for name in self.names if name in "YXCS"]

        def at(z: int) -> NDArray[Any]:
            index = tuple(slice(None) if n in kept else z * (n == "Z") for n in self.names)
            ordered = np.einsum(
                f"{''.join(kept)}->{''.join(sorted(kept, key='YXCS'.index))}", take(index)
            )
            return ordered.reshape(self.length("Y"), self.length("X"), -1)

        if count == 1 or plane == "middle":
            return at(count // 2)
        if isinstance(plane, int):
            if plane > count:
                raise InputError(f"image.plane is {plane}, but it has only {count} planes")
            return at(plane - 1)
        first, others = at(0), map(at, range(1, count))
        if plane == "max":
            return reduce(np.maximum, others, first)
        mean = sum(others, first.astype(np.float64)) / count
        return (mean if first.dtype.kind == "f" else np.rint(mean)).astype(first.dtype)


def ends_in_channels(shape: Sequence[int]) -> bool:
    """Whether an unnamed three-dimensional array can only be (height, width, channels)."""
    return (
        len(shape) == 3 and shape[2] <= _MOST_CHANNELS and min(shape[:2]) > max(4, 2 * shape[2] - 1)
    )


def axes_by_shape(shape: tuple[int, ...]) -> Axes:
    """The axes of an array that names none."""
    long = [length for length in shape if length != 1]
    remarks: tuple[str, ...]
    if len(shape) == 2:
        return Axes("YX", shape)
    if len(long) == 2:
        names, remarks = "YX", ()
    elif ends_in_channels(long):
        names, remarks = "YXS", ()
    elif len(long) == 3 and long[0] <= 4 < min(long[1:]):
        names, remarks = "CYX", (_CHANNELS_FIRST,)
    else:
        raise InputError(
            f"its shape {shape} does not tell which axes are rows, columns, channels or planes. "
            "Save one image as (height, width) or (height, width, channels), or a TIFF with "
            "named axes"
        )
    letters = iter(names)
    return Axes("".join("Q" if length == 1 else next(letters) for length in shape), shape, remarks)
