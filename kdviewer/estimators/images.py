"""The library's small functions on images, which take any array that the estimators take."""

from collections.abc import Iterable

from numpy.typing import ArrayLike

from kdviewer.core import image as core
from kdviewer.core.arrays import Floats
from kdviewer.core.sparse import patches
from kdviewer.errors import InputError
from kdviewer.params.declare import declaration
from kdviewer.params.sparse import DictionaryParams


def to_grey(image: ArrayLike) -> Floats:
    """Luma in [0, 1], as (H, W)."""
    return core.to_grey(core.as_image(image))


def to_rgb(image: ArrayLike) -> Floats:
    """(H, W, 3) in [0, 1], with grey as three equal channels."""
    return core.to_rgb(core.as_image(image))


def sample_patches(images: Iterable[ArrayLike], size: int, count: int, seed: int = 0) -> Floats:
    """Up to `count` random square patches as rows, each less its mean, equally many per image."""
    checked = list(core.as_images(images))
    if len({image.ndim for image in checked}) > 1:
        raise InputError("The images mix grey and colour. Apply to_grey or to_rgb to each first.")
    size = declaration(DictionaryParams, "patch_size").check(size, "size")
    count = declaration(DictionaryParams, "n_patches").check(count, "count")
    return patches.sample_patches(checked, size, count, seed)
