"""Dense descriptors beside OpenCV's SIFT, on the same patches of the same 8-bit images."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import cv2
import numpy as np

import kdviewer as kd
from benchmarks.timing import Row, best_time
from kdviewer.core.threads import one_blas_thread
from kdviewer.features.attributes import KINDS

_SIZE, _STRIDE = 16, 8


def photo(height: int, width: int) -> np.ndarray:
    """Mirrored copies of a photograph, so that a large image is as detailed as a small one."""
    tile = (kd.read_image(kd.photo_path("coffee")) * 255).astype(np.uint8)
    return np.pad(tile, ((0, height), (0, width), (0, 0)), "symmetric")[:height, :width].copy()


def sift_time(images: list[np.ndarray]) -> tuple[float, int]:
    """SIFT's best time for images of one shape, and the number of patches in each."""
    # SIFT's window is six times a keypoint's size. Making the keypoints is not timed.
    tops, lefts = (range(0, side - _SIZE + 1, _STRIDE) for side in images[0].shape[:2])
    points = [cv2.KeyPoint(x + 7.5, y + 7.5, _SIZE / 6, 0) for y in tops for x in lefts]

    def describe(some: list[np.ndarray]) -> list[object]:
        sift = cv2.SIFT.create()
        return [sift.compute(image, points) for image in some]

    with one_blas_thread() as n_threads:
        cv2.setNumThreads(n_threads)
    times = [best_time(partial(describe, images), least=2)]
    if len(images) > 1:  # OpenCV's own threads gain little on a thumbnail, so share the images out.
        cv2.setNumThreads(1)
        shares = [images[start::n_threads] for start in range(n_threads)]
        with ThreadPoolExecutor(n_threads) as pool:
            times.append(best_time(lambda: list(pool.map(describe, shares))))
        cv2.setNumThreads(n_threads)
    return min(times), len(points)


def compare(
    case: str,
    images: list[np.ndarray],
    kinds: tuple[str, ...] = ("color",),  # The slowest
    given: list[np.ndarray] | None = None,
    centred: bool = False,
) -> Iterator[Row]:
    peer, count = sift_time(images)
    for kind in kinds:
        kdes = kd.KernelDescriptor(kind, patch_size=_SIZE, stride=_STRIDE, centred=centred)

        def describe(kdes: kd.KernelDescriptor = kdes) -> list:
            return list(kdes.transform(given or images))

        assert [len(patches.vectors) for patches in describe()] == [count] * len(images)
        yield Row(
            f"{KINDS[kind].label} descriptors, {case}",
            best_time(describe, least=2),
            peer,
            "OpenCV SIFT",
        )


def thumbnails(side: int) -> list[np.ndarray]:
    whole = photo(400, 600)
    return [whole[at : at + side, at : at + side].copy() for at in range(300)]


def rows() -> Iterator[Row]:
    usual = photo(300, 300)
    yield from compare("300×300", [usual], (*KINDS,))
    yield from compare("12 megapixels", [photo(3000, 4000)])
    yield from compare("300 images of 28×28", thumbnails(28), ("gradient",))
    yield from compare("300 images of 64×64", thumbnails(64))
    yield from compare("300×300, centred", [usual], centred=True)
    yield from compare("300×300, float64", [usual], given=[usual / 255])
