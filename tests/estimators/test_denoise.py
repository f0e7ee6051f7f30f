import tracemalloc

import naive_sparse as naive
import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import kdviewer as kd
from kdviewer.core.sparse.denoising import cosine_atoms, denoise_with
from kdviewer.core.sparse.noise import add_noise
from kdviewer.core.sparse.patches import psnr
from kdviewer.core.sparse.tree import TreeOmp

RGB = kd.working_image(kd.photo_path("astronaut"), 200)
GREY = kd.to_grey(RGB)
SMALL = add_noise(GREY[40:80, 60:110], 0.1)
ATOMS = naive.random_atoms(50, 20)
SIGNALS = np.random.default_rng(2).standard_normal((43, 20)) * np.linspace(0, 2, 43)[:, None]


@pytest.mark.parametrize("scale", [1, 1e-30, 1e60])
@pytest.mark.parametrize("groups", [None, 7])
def test_omp_stops_at_the_tolerance_or_the_sparsity(groups, scale):
    codes = kd.omp(SIGNALS * scale, ATOMS, 6, 5 * scale**2, groups=groups)

    tree = groups and TreeOmp(ATOMS, groups).tree
    expected = [naive.omp(signal, ATOMS, 6, tree, tol=5) for signal in SIGNALS]
    np.testing.assert_allclose(codes.toarray() / scale, expected, atol=1e-4)
    assert {0, 6} < set(np.diff(codes.indptr))


def test_a_tolerance_of_zero_changes_nothing():
    with_zero, without = (kd.omp(SIGNALS, ATOMS, 20, tol).toarray() for tol in (0, None))

    np.testing.assert_allclose(with_zero, without, atol=1e-5)


@pytest.mark.parametrize("tol", [-1, np.nan, "small"])
def test_a_bad_tolerance_is_refused(tol):
    with pytest.raises(kd.InputError, match="tol must be"):
        kd.omp(SIGNALS, ATOMS, 3, tol)


def test_nan_signals_are_refused_with_a_tolerance_too():
    with pytest.raises(kd.InputError, match="NaN"):
        kd.omp(SIGNALS * np.nan, ATOMS, 3, 1)


@pytest.mark.parametrize("clean", [GREY, RGB], ids=["grey", "colour"])
def test_learned_atoms_beat_cosines_with_sigma_given_or_estimated(clean):
    noisy = add_noise(clean, 0.1)
    fixed = denoise_with(noisy, cosine_atoms(clean.size // GREY.size), 0.1).image

    given, estimated = (psnr(kd.denoise(noisy, sigma), clean) for sigma in (0.1, None))

    assert given > psnr(fixed, clean) + 0.2 > 26
    assert estimated > given - 0.25


@pytest.mark.parametrize("sigma", [0.03, 0.2])
def test_the_estimate_is_not_misled_by_texture_or_a_blank_border(sigma):
    brick = kd.to_grey(kd.read_image(kd.photo_path("brick")))

    assert kd.estimate_noise(np.pad(add_noise(brick, sigma), 60)) == pytest.approx(sigma, rel=0.06)


def test_floats_beyond_black_and_white_are_not_clipped():
    np.testing.assert_allclose(kd.denoise(SMALL + 3, 0.1).mean(), SMALL.mean() + 3, atol=0.005)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_integers_are_scaled_and_sigma_must_be_too(dtype):
    white = np.iinfo(dtype).max
    image = (SMALL.clip(0, 1) * white).astype(dtype)

    np.testing.assert_array_equal(kd.denoise(image), kd.denoise(image / np.float32(white)))
    with pytest.raises(kd.InputError, match="25 / 255"):
        kd.denoise(image, 25)


def test_alpha_is_kept_and_equal_channels_are_grey():
    image = np.dstack([SMALL, SMALL, SMALL, SMALL[::-1]])

    expected = np.dstack([kd.denoise(SMALL, 0.1)] * 3 + [SMALL[::-1]])
    np.testing.assert_array_equal(kd.denoise(image, 0.1), expected)


@pytest.mark.parametrize("sigma", [0, 1e-30, 1e-4])
def test_without_noise_the_image_stays(sigma):
    np.testing.assert_allclose(kd.denoise(SMALL, sigma), SMALL, atol=1e-4)


def test_a_flat_image_stays():
    np.testing.assert_array_equal(kd.denoise(np.full((20, 20), 0.5)), 0.5)


@pytest.mark.parametrize(
    ("image", "sigma", "message"),
    [
        (SMALL[:5], 0.1, "does not fit in a 50×5"),
        (SMALL[:10], None, "too small to estimate"),
        (np.where(SMALL > 0.5, np.nan, SMALL), 0.1, "NaN"),
        (SMALL * 1e20, 0.1, "Scale it"),
        (SMALL, -0.1, "sigma must be"),
        (SMALL, np.nan, "sigma must be"),
    ],
)
def test_bad_input_is_named(image, sigma, message):
    with pytest.raises(kd.InputError, match=message):
        kd.denoise(image, sigma)


def test_memory_is_a_few_images_and_not_all_patches():
    noisy = add_noise(np.zeros((1500, 1500), np.float32), 0.1)
    kd.denoise(SMALL, 0.1)  # Compiling takes memory too.

    tracemalloc.start()
    with threadpool_limits(1):
        kd.denoise(noisy, 0.1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak < 5 * noisy.nbytes
