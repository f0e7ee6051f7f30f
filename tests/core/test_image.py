import pickle
import subprocess
import sys
from collections.abc import Sequence

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from kdviewer.core.image import (
    apply_gain,
    as_image,
    as_images,
    enlarge,
    shrink,
    to_grey,
    to_rgb,
)
from kdviewer.errors import InputError
from kdviewer.io.image.levels import Levels, peak_of

BYTES = np.random.default_rng(0).integers(0, 256, (12, 10, 3), np.uint8)
RGB = BYTES.astype(np.float32) / 255
GREY = np.ascontiguousarray(RGB[..., 0])
OPAQUE = np.full((12, 10), 255, np.uint8)
sides = st.integers(1, 60)


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (BYTES, RGB),
        (BYTES.astype(np.uint16) * 257, RGB),
        ((BYTES.astype(np.uint16) * 257).astype(">u2"), RGB),
        (BYTES.astype(np.int64), RGB),
        (BYTES.astype(np.uint32), RGB),
        (BYTES.astype(np.float32), RGB),
        (BYTES / 255, RGB),
        (BYTES.tolist(), RGB),
        (Image.fromarray(BYTES), RGB),
        (RGB.astype(">f4"), RGB),
        (np.asfortranarray(RGB), RGB),
        (RGB[::-1, ::2], RGB[::-1, ::2]),
        (np.dstack([BYTES, OPAQUE]), RGB),
        (np.dstack([BYTES[..., 0], OPAQUE]), GREY),
        (BYTES[..., :1], GREY),
        (GREY > 0.5, (GREY > 0.5) * 1.0),
        (np.array([[-0.1, -0.0, 0.5, 1.15]], np.float32), [[0, 0, 0.5, 1]]),
    ],
)
def test_every_form_of_an_array_gives_the_same_image(array, expected):
    image = as_image(array)

    assert image.dtype == np.float32
    assert image.flags.c_contiguous
    np.testing.assert_array_equal(image, expected)


def test_alpha_goes_over_white():
    pixels = np.array([[[1, 0, 0, 0], [1, 0, 0, 0.25], [1, 0, 0, 1]]])

    np.testing.assert_array_equal(as_image(pixels), [[[1, 1, 1], [1, 0.75, 0.75], [1, 0, 0]]])


def test_a_valid_image_is_not_copied_and_no_input_is_changed():
    overshooting = RGB * 1.1
    overshooting.flags.writeable = False

    assert as_image(RGB) is RGB
    assert as_image(overshooting).max() == 1


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.where(RGB > 0.5, np.nan, RGB), "NaN"),
        (np.array([[0, np.inf]]), "infinite"),
        (RGB * 254.5, "image / 255"),
        (RGB * 2 - 1, "from -1 to 1"),
        (BYTES.astype(np.int16) * 16, "from 0 to 4080"),
        (np.moveaxis(RGB, -1, 0), "channels first"),
        (np.zeros((0, 5)), "empty"),
        (np.zeros(5), r"not \(5,\)"),
        (np.zeros((9, 9, 9)), r"not \(9, 9, 9\)"),
        (RGB * 1j, "complex"),
        ([[1, 2], [3]], "same length"),
        ("photo.png", "read_image"),
        (Image.fromarray(BYTES).convert("P"), "convert"),
        (Image.fromarray(BYTES).convert("CMYK"), "convert"),
    ],
)
def test_an_ambiguous_array_is_refused(array, message):
    with pytest.raises(InputError, match=message):
        as_image(array)


@pytest.mark.parametrize("collect", [list, tuple, np.stack, iter])
def test_any_collection_of_images_becomes_a_sequence(collect):
    images = as_images(collect([BYTES, BYTES[::-1]]))

    np.testing.assert_array_equal(list(images), [RGB, RGB[::-1]])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(images))[-1], RGB[::-1])


def test_images_are_read_only_when_asked_for():
    asked = []

    class Lazy(Sequence):
        def __len__(self):
            return 1000

        def __getitem__(self, index):
            asked.append(index)
            return BYTES

    as_images(as_images(Lazy()))[10:20][3]

    assert asked == [13]


def test_an_error_names_the_image():
    with pytest.raises(InputError, match=r"Image 2: .*NaN"):
        list(as_images([RGB, RGB, RGB * np.nan])[1:])


@pytest.mark.parametrize(
    ("images", "message"),
    [([], "empty"), (RGB, r"\[image\]"), (GREY, r"\[image\]"), ("folder", "str"), (None, "None")],
)
def test_what_is_no_list_of_images_is_refused(images, message):
    with pytest.raises(InputError, match=message):
        as_images(images)


def test_grey_is_luma_and_survives_a_trip_through_rgb():
    np.testing.assert_allclose(to_grey(RGB), RGB @ [0.299, 0.587, 0.114], atol=1e-6)
    np.testing.assert_array_equal(to_grey(to_rgb(GREY)), GREY)


@given(sides, sides, sides, st.sampled_from([(), (3,)]))
def test_resizing_meets_its_bound_and_keeps_a_flat_image_flat(height, width, bound, channels):
    image = np.full((height, width, *channels), 0.3, np.float32)
    small, large = shrink(image, bound), enlarge(image, bound)

    assert max(small.shape[:2]) == min(bound, max(height, width))
    assert min(large.shape[:2]) == max(bound, min(height, width))
    for resized in small, large:
        assert abs(resized.shape[0] * width - resized.shape[1] * height) <= max(height, width)
        assert as_image(resized) is resized
        assert (resized == image.flat[0]).all()


def test_an_image_that_fits_is_not_resampled():
    assert shrink(RGB, 12) is RGB
    assert enlarge(RGB, 10) is RGB


@pytest.mark.parametrize("max_size", [23, 70])
def test_shrinking_averages_fine_stripes(max_size):
    stripes = as_image(np.indices((200, 200))[0] % 2 == 0)

    np.testing.assert_allclose(shrink(stripes, max_size)[2:-2], 0.5, atol=0.02)


def fit_gain(images):
    return Levels().fitted(peak_of(images), 256).gain


@pytest.mark.parametrize("bits", [8, 10, 12, 14])
def test_gain_restores_shallow_data_in_16_bit_files(bits):
    dim = as_image((RGB * (2**bits - 1)).round().astype(np.uint16))

    gain = fit_gain([dim / 3, dim])

    assert gain == 2 ** (16 - bits) == fit_gain([enlarge(dim, 25)])
    np.testing.assert_allclose(apply_gain(dim, gain), RGB, atol=0.005)


def test_ordinary_and_black_sets_get_no_gain():
    assert fit_gain([RGB / 20, RGB * 0.4]) == fit_gain([RGB * 0]) == 1
    assert apply_gain(RGB, 1.0) is RGB


def test_a_hot_pixel_saturates_and_does_not_set_the_gain():
    dim = np.tile(GREY, (20, 20)) / 16
    dim[5, 5] = 1

    assert fit_gain([dim]) == 16
    assert apply_gain(dim, 16).max() == 1


def test_importing_loads_no_image_library():
    code = "import sys, kdviewer.core.image; print({'PIL', 'scipy', 'numba'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
