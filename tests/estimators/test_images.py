import numpy as np
import pytest

import kdviewer as kd


def test_whole_numbers_and_alpha_are_read_as_files_are():
    assert kd.to_grey(np.uint8([[[0, 10, 0]]])) == pytest.approx(0.587 * 10 / 255)
    assert kd.to_rgb(np.uint8([[[9, 9, 9, 0]]])).tolist() == [[[1, 1, 1]]]


def test_patches_do_not_depend_on_the_images_type(photo):
    whole = np.rint(photo * 255).astype(np.uint8)

    assert np.allclose(
        kd.sample_patches([whole], 4, 50), kd.sample_patches([photo], 4, 50), atol=1e-6
    )


@pytest.mark.parametrize(
    ("images", "message"),
    [
        ([], "empty"),
        ([np.zeros((9, 9)), np.zeros((9, 9, 3))], "mix grey and colour"),
        ([np.zeros((3, 3))], "does not fit"),
    ],
)
def test_unusable_images_are_named(images, message):
    with pytest.raises(kd.InputError, match=message):
        kd.sample_patches(images, 4, 50)
