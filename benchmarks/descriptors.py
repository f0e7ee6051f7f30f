"""Dense descriptors beside OpenCV's SIFT, on the same patches of the same 8-bit image."""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

import kdviewer as kd
from benchmarks.timing import Row, best_time

KINDS = ("gradient", "color", "shape")
_SIZE = 16


def photo(height: int, width: int) -> np.ndarray:
    """Mirrored copies of a photograph, so that a large image is as detailed as a small one."""
    tile = (kd.read_image(kd.photo_path("coffee")) * 255).astype(np.uint8)
    return np.pad(tile, ((0, height), (0, width), (0, 0)), "symmetric")[:height, :width].copy()


def sift_time(image: np.ndarray, stride: int) -> tuple[float, int]:
    # SIFT's window is six times a keypoint's size. Making the keypoints is not timed.
    tops, lefts = (range(0, side - _SIZE + 1, stride) for side in image.shape[:2])
    points = [cv2.KeyPoint(x + 7.5, y + 7.5, _SIZE / 6, 0) for y in tops for x in lefts]
    return best_time(partial(cv2.SIFT.create().compute, image, points), least=2), len(points)


def compare(
    case: str, image: np.ndarray, given: np.ndarray | None = None, **options: object
) -> Iterator[Row]:
    given = image if given is None else given
    peer, count = sift_time(image, kd.KernelDescriptor(**options).stride)
    for kind in KINDS:
        kdes = kd.KernelDescriptor(kind, **options)
        assert kdes.describe(given)[..., 0].size == count
        ours = best_time(partial(kdes.describe, given), least=2)
        yield Row(f"{kind}, {case}", ours, peer, "OpenCV SIFT", 2)


def rows() -> Iterator[Row]:
    usual = photo(300, 300)
    yield from compare("300×300", usual)
    yield from compare("1000×900", photo(900, 1000))
    yield from compare("12 megapixels", photo(3000, 4000))
    yield from compare("300×300, stride 1", usual, stride=1)
    yield from compare("300×300, centred", usual, centred=True)
    yield from compare("300×300, flat", np.full_like(usual, 128))
    yield from compare("300×300, float64 transposed", usual, (usual / 255).swapaxes(0, 1))
    yield from compare("32×32", photo(32, 32))
    yield from compare("one patch", photo(16, 16))
