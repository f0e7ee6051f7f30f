import io

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter
from stripes import labelled_stripes

from kdviewer.core.copies import find_copies, signature


def clouds(count, seed=0):
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=(count, 48, 64)), (0, 2, 2))
    return list(np.clip(128 + 250 * noise, 0, 255).astype(np.uint8))


def as_jpeg(image):
    Image.fromarray(image).save(file := io.BytesIO(), "JPEG", quality=70)
    return np.asarray(Image.open(file))


def pairs_in(images):
    greys = [image.astype(np.float32) for image in images]
    found = find_copies(np.array([signature(grey) for grey in greys]), greys.__getitem__)
    return sorted(map(tuple, found.tolist()))


@pytest.mark.parametrize("count", [2, 300])
@pytest.mark.parametrize(
    "change",
    [
        as_jpeg,
        lambda image: np.asarray(Image.fromarray(image).resize((40, 30))),
        lambda image: image // 2 + 10,
        lambda image: as_jpeg(image[:, ::-1]),
    ],
    ids=["re-encoded", "resized", "dimmed", "mirrored"],
)
def test_each_copy_is_found_and_nothing_else(change, count):
    images = clouds(count)

    assert pairs_in([*images, *map(change, images)]) == [(i, i + count) for i in range(count)]


@pytest.mark.parametrize("seed", range(4))
def test_one_pattern_under_other_noise_is_no_copy(seed):
    assert pairs_in(labelled_stripes(8, seed)[0]) == []


def test_flat_and_tiny_images_are_no_copies():
    assert pairs_in([np.zeros((9, 9)), np.ones((9, 9)), np.ones((1, 1)), np.eye(2)]) == []
