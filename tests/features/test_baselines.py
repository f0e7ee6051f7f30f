"""The histogram features, against scikit-image and their definitions."""

import numpy as np
from skimage.feature import hog, local_binary_pattern

import kdviewer as kd
from kdviewer.core.kdes.dense import describe_grid
from kdviewer.core.kdes.histograms import histogram_filters
from kdviewer.core.kdes.pixels import Region, patterns
from kdviewer.features.baselines import Lbp
from kdviewer.features.descriptors import DenseSift


def test_lbp_ignores_brightness_but_not_turns_or_texture():
    brick, grass = (kd.read_image(kd.photo_path(name))[:64, :64] for name in ("brick", "grass"))

    plain, turned, dim, other = Lbp().transformer({})([brick, np.rot90(brick), brick / 2, grass])

    assert len(plain) == 3 * 59
    assert plain @ dim > 0.999
    assert max(plain @ other, plain @ turned) < 0.99


def test_sift_clips_its_strongest_bins(photo):
    raw = describe_grid(photo, histogram_filters(16, soft=True), 8).vectors.reshape(-1, 128)
    lengths = np.linalg.norm(raw, axis=1, keepdims=True)
    clipped = np.minimum(raw / lengths, 0.2)

    expected = clipped / np.linalg.norm(clipped, axis=1, keepdims=True) * np.minimum(lengths, 1)

    assert (raw / lengths).max() > 0.3
    np.testing.assert_allclose(DenseSift((16,), 8).describe_set(photo).vectors, expected, atol=1e-5)


def test_hog_cells_hold_scikit_images_orientations():
    rows, cols = np.indices((32, 32))
    for angle in np.radians(np.arange(22.5, 180, 45)):
        ramp = np.float32(0.5 + (rows * np.sin(angle) + cols * np.cos(angle)) / 100)

        ours = describe_grid(ramp, histogram_filters(32, soft=False), 1).vectors.reshape(4, 4, 8)

        theirs = hog(ramp, 4, (8, 8), (1, 1), feature_vector=False)[:, :, 0, 0]
        np.testing.assert_array_equal(ours.argmax(axis=2), theirs.argmax(axis=2))


def test_the_shape_attribute_has_scikit_images_bits_for_the_four_nearest_neighbours():
    image = np.random.default_rng(0).permutation(400).reshape(20, 20)

    codes = patterns(np.float32([image / 400]), Region(0, 0, 20, 20)).readings.astype(np.uint8)

    right_up_left_down = np.unpackbits(codes, axis=2)[..., [4, 1, 3, 6]] @ [1, 2, 4, 8]
    expected = local_binary_pattern(image, 4, 1)
    np.testing.assert_array_equal(right_up_left_down[1:-1, 1:-1], expected[1:-1, 1:-1])
