"""Images as arrays: float32 in [0, 1], C-contiguous, of shape (H, W) or (H, W, 3)."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kdviewer.core.arrays import LUMA_BLUE, LUMA_RED, Floats
from kdviewer.core.lazy import LazyList
from kdviewer.errors import InputError

_OVERSHOOT = 0.35  # How far a sharp resampling filter can ring past black or white.
_BITS_OF_ONE = 0x3F800000


def as_image(array: ArrayLike) -> Floats:
    """The image that an array shows, with alpha put over white. A valid image is not copied."""
    image = to_unit_range(as_samples(array))
    if image.ndim == 3 and image.shape[2] != 3:
        if image.shape[2] > 1:
            opacity = image[..., -1:]
            image = over_white(image[..., :-1] * opacity, opacity)
        if image.shape[2] == 1:
            image = image[..., 0]
    return np.ascontiguousarray(image)


def as_image_or_bytes(array: ArrayLike) -> NDArray[Any]:
    """`as_image`, but 8-bit grey or RGB stays so, for `to_unit_range` to convert piece by piece."""
    samples = as_samples(array)
    is_plain = samples.dtype == np.uint8 and samples.shape[2:] in ((), (3,))
    return samples if is_plain else as_image(samples)


def as_samples(array: ArrayLike) -> NDArray[Any]:
    """An array in the shape of an image, with its values as they are."""
    samples = np.asarray(array) if isinstance(array, np.ndarray) else _as_array(array)
    _check_shape(samples.shape)
    return samples


def over_white(premultiplied: Floats, opacity: Floats) -> Floats:
    """Colours that are already multiplied by their opacity, on a white background."""
    image: Floats = premultiplied + (1 - opacity)
    np.minimum(image, 1, out=image)
    return image


def _as_array(image: Any) -> NDArray[Any]:
    # The numbers in other Pillow images are palette indices or inks, not brightness.
    if getattr(image, "mode", "L") not in ("1", "L", "LA", "RGB", "RGBA", "I", "I;16", "F"):
        raise InputError(f"Convert this {image.mode} image first, with image.convert('RGBA').")
    try:
        samples = np.asarray(image)
    except ValueError:
        raise InputError("An image's rows must all have the same length.") from None
    if samples.ndim == 0:
        raise InputError(f"An image is an array, not {image!r:.80}. read_image opens files.")
    return samples


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4):
        if 0 in shape:
            raise InputError(f"The image is empty: its shape is {shape}.")
    elif len(shape) == 3 and shape[0] <= 4:
        raise InputError(
            f"An image of shape {shape} seems to have its channels first. "
            "Put them last, with np.moveaxis(image, 0, -1)."
        )
    else:
        raise InputError(
            f"An image has the shape (height, width) or (height, width, 1 to 4), not {shape}."
        )


def to_unit_range(samples: NDArray[Any]) -> Floats:
    kind = samples.dtype.kind
    # Read as integers, negative numbers and NaN lie above 1.0, so one pass checks everything.
    if samples.dtype == np.float32 and samples.view(np.uint32).max() <= _BITS_OF_ONE:
        return samples
    if kind == "b":
        return samples.astype(np.float32, order="C")
    if kind == "u" and samples.itemsize <= 2:
        return _divided(samples, 256**samples.itemsize - 1)
    if kind not in "fiu":
        raise InputError(f"An image holds real numbers, not {samples.dtype}.")

    low, high = float(samples.min()), float(samples.max())
    if not math.isfinite(low + high):
        raise InputError("The image holds NaN or infinite values.")
    if kind == "f" and low >= -_OVERSHOOT and high <= 1 + _OVERSHOOT:
        image = samples.astype(np.float32, order="C")
        return image if low >= 0 and high <= 1 else np.clip(image, 0, 1, out=image)
    if low >= 0 and high <= 255 and (kind != "f" or np.array_equal(samples, np.rint(samples))):
        return _divided(samples, 255)
    raise InputError(
        f"The image's {samples.dtype} values run from {low:g} to {high:g}, so black and white are "
        "unknown. Scale it to floats from 0 to 1, for instance with image / 255, or give uint8 "
        "or uint16."
    )


def _divided(samples: NDArray[Any], white: int) -> Floats:
    image = samples.astype(np.float32, order="C")
    image /= white
    return image


def as_images(
    images: Iterable[Any], convert: Callable[[ArrayLike], Floats] = as_image
) -> Sequence[Floats]:
    """A list, stacked array or lazy sequence of images, each converted when it is asked for."""
    listed = as_list(images)
    return LazyList(partial(_converted_at, convert, listed), range(len(listed)))


def _converted_at(
    convert: Callable[[ArrayLike], Floats], images: Sequence[Any] | NDArray[Any], index: int
) -> Floats:
    try:
        return convert(images[index])
    except InputError as error:
        raise InputError(f"Image {index}: {error}") from None


def as_list(images: Iterable[Any]) -> Sequence[Any] | NDArray[Any]:
    if isinstance(images, str | bytes | Mapping) or not isinstance(images, Iterable):
        raise InputError(f"Expected a list of images, not a {type(images).__name__}.")
    if not isinstance(images, Sequence | np.ndarray):
        images = list(images)
    if isinstance(images, np.ndarray) and _is_one_image(images):
        raise InputError(
            f"Expected a list of images, not one array of shape {images.shape}. "
            "For a single image, write [image]."
        )
    if len(images) == 0:
        raise InputError("The list of images is empty.")
    return images


def _is_one_image(array: NDArray[Any]) -> bool:
    return array.ndim in (0, 2) or (array.ndim == 3 and array.shape[2] <= 4)


def to_grey(image: Floats) -> Floats:
    """Luma, (H, W). Three equal channels give exactly that channel."""
    if image.ndim == 2:
        return image
    red, green, blue = image[..., 0], image[..., 1], image[..., 2]
    grey: Floats = green + LUMA_RED * (red - green) + LUMA_BLUE * (blue - green)
    return grey


def to_rgb(image: Floats) -> Floats:
    """(H, W, 3), with grey as three equal channels."""
    return image if image.ndim == 3 else np.stack([image] * 3, axis=-1)


def shrunk_size(size: tuple[int, ...], max_size: int) -> tuple[int, int]:
    """The two sides of an image of this size after `shrink`."""
    if max_size < 1:
        raise InputError(f"The working size must be at least 1 pixel, not {max_size}.")
    scale = min(1, max_size / max(size[:2]))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def shrink(image: Floats, max_size: int) -> Floats:
    """The image with no side longer than `max_size`, anti-aliased and in the same proportions."""
    return resize(image, *shrunk_size(image.shape, max_size))


def enlarge(image: Floats, min_side: int) -> Floats:
    """The image with no side shorter than `min_side`, in the same proportions."""
    height, width = image.shape[:2]
    scale = max(1, min_side / min(height, width))
    return resize(image, round(height * scale), round(width * scale))


def resize(image: Floats, height: int, width: int) -> Floats:
    if image.shape[:2] == (height, width):
        return image
    from PIL import Image

    resized = np.empty((height, width, *image.shape[2:]), np.float32)
    for channel in np.ndindex(image.shape[2:]):
        plane = Image.fromarray(np.ascontiguousarray(image[:, :, *channel], np.float32))
        resized[:, :, *channel] = np.asarray(
            plane.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=3)
        )
    # Clipping to the image's own range keeps flat images flat, and dim ones like bright ones.
    resized.clip(image.min(), image.max(), out=resized)
    return resized


def apply_gain(image: Floats, gain: float) -> Floats:
    """The image times the gain, saturating at white."""
    return image if gain == 1 else np.minimum(image * np.float32(gain), 1)
