import pickle

import numpy as np
import pytest
from sklearn.base import clone

import kdviewer as kd
from kdviewer.features import descriptors


@pytest.mark.parametrize("kind", ["gradient", "color", "shape", "hard", "soft"])
def test_the_grid_starts_at_the_top_left_and_survives_clone_and_pickle(kind, photo):
    kdes = pickle.loads(pickle.dumps(clone(kd.KernelDescriptor(kind)).fit([photo])))

    grid = kdes.describe(photo)

    assert (grid.shape, grid.dtype) == ((7, 9, 200), np.float32)
    assert np.allclose(grid[[0, 2], [0, 5]], kdes.describe_at(photo, [(0, 0), (16, 40)]), atol=1e-6)


def test_arrays_of_any_type_and_layout_agree(photo):
    kdes, whole = kd.KernelDescriptor("color"), np.rint(photo * 255).astype(np.uint8)
    expected = kdes.describe(photo)

    for same in whole, whole.astype(np.uint16) * 257, np.asfortranarray(photo, np.float64):
        assert np.allclose(kdes.describe(same), expected, atol=1e-4)


@pytest.mark.parametrize("kind", ["gradient", "color", "shape"])
def test_grey_is_three_equal_channels(kind, photo):
    kdes, grey = kd.KernelDescriptor(kind), photo[..., 0]

    assert (kdes.describe(grey) == kdes.describe(np.dstack([grey] * 3))).all()


def test_several_patch_sizes_share_centres_or_join_one_set(photo):
    both, small = kd.KernelDescriptor(patch_size=(16, 24)), kd.KernelDescriptor(patch_size=16)

    grid = both.describe(photo)

    assert grid.shape == (6, 8, 400)
    assert np.allclose(grid[1, 2, :200], small.describe_at(photo, [(12, 20)])[0], atol=1e-6)
    assert len(both.transform([photo])[0].vectors) == 7 * 9 + 6 * 8


def test_gamma_overrides_that_of_a_users_attribute(photo):
    def described(own, given):
        attribute = kd.PixelAttribute(kd.to_grey, np.linspace(0, 1, 9), gamma=own)
        return kd.KernelDescriptor(attribute, gamma=given).describe(photo)

    assert (described(1, 6) == described(6, None)).all()
    assert not np.allclose(described(1, None), described(6, None))


def test_a_small_image_is_refused_by_describe_and_enlarged_by_transform(photo):
    with pytest.raises(ValueError, match="9×5 pixels, is smaller than a patch of 16×16"):
        kd.KernelDescriptor().describe(photo[:5, :9])
    assert len(kd.KernelDescriptor().transform([photo[:5, :9]])[0].vectors) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"kind": "edges"}, "kind must be"),
        ({"gamma": [1, 2]}, "gamma must be a number"),
        ({"gamma": 0}, "gamma must be a number"),
        ({"gamma_p": float("nan")}, "gamma_p must be"),
        ({"n_components": 626}, "626 dimensions were asked for, but the basis holds only 625"),
        ({"stride": 1.5}, "stride must be a whole number"),
        ({"patch_size": ()}, "patch_size must be"),
        ({"kind": "shape", "grid": 3}, "has no grid"),
        ({"kind": kd.PixelAttribute(np.ravel, [0, 1]), "n_components": 5}, "values are"),
    ],
)
def test_bad_parameters_are_named(arguments, message, photo):
    with pytest.raises(ValueError, match=message):
        kd.KernelDescriptor(**arguments).fit([photo]).describe(photo)


def red(image):
    return np.atleast_3d(image)[..., 0]


OWN = kd.PixelAttribute(red, np.linspace(0, 1, 9))


@pytest.mark.parametrize("kind", ["gradient", "color", "shape", "hard", OWN])
def test_images_described_together_are_as_if_alone(kind):
    random = np.random.default_rng(0)
    shapes = [(41, 37, 3)] * 200 + [(41, 37)] * 3 + [(9, 11, 3)] * 2 + [(17, 400, 3)] * 3
    images = [random.integers(0, 256, shape, np.uint8) for shape in shapes]
    images[5:8] = [image / 255 for image in images[5:8]]
    kdes = kd.KernelDescriptor(kind, patch_size=(12, 16), n_components=30, centred=True)

    together = list(kdes.transform(images)[::-1])

    for image, patches in zip(images[::-1], together, strict=True):
        alone = kdes.transform([np.float32(image) / 255 if image.itemsize == 1 else image])[0]
        for field in "vectors", "centres", "weights", "image_shape":
            np.testing.assert_allclose(getattr(patches, field), getattr(alone, field), atol=1e-6)


def test_an_encoder_takes_thumbnails_in_stacks(monkeypatch):
    images = np.random.default_rng(0).random((16, 24, 24))
    sets = kd.KernelDescriptor().transform(images)
    encoder = kd.EMK(n_words=10).fit(sets)
    expected = encoder.transform([sets[index] for index in range(16)])
    stacks, describe = [], descriptors.describe_sets
    monkeypatch.setattr(
        descriptors, "describe_sets", lambda *given: stacks.append(given[0]) or describe(*given)
    )

    np.testing.assert_array_equal(encoder.transform(sets), expected)
    assert list(map(len, stacks)) == [16]


@pytest.mark.parametrize("kind", ["gradient", "color", "shape", OWN])
def test_an_8_bit_image_of_many_tiles_gives_what_its_floats_give(kind):
    image = np.random.default_rng(0).integers(0, 256, (340, 290, 3), np.uint8).swapaxes(0, 1)
    kdes = kd.KernelDescriptor(kind)

    np.testing.assert_array_equal(kdes.describe(image), kdes.describe(np.float32(image) / 255))
