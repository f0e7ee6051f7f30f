import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kdviewer.core.sparse import patches
from kdviewer.core.sparse.dct import dct_atoms
from kdviewer.core.sparse.omp import BatchOmp
from kdviewer.errors import InputError

RGB = np.random.default_rng(0).random((14, 17, 3), np.float32)
GREY = RGB[..., 0]


@pytest.mark.parametrize("image", [GREY, RGB])
def test_patches_come_row_by_row_without_their_means(image):
    found = patches.extract_patches(image, 4, stride=3)

    cut = [image[r : r + 4, c : c + 4].ravel() for r in range(0, 11, 3) for c in range(0, 14, 3)]
    np.testing.assert_allclose(found.signals + found.means, cut, atol=1e-6)
    np.testing.assert_allclose(found.signals.mean(axis=1), 0, atol=1e-6)


def test_a_flat_patch_is_exactly_zero():
    assert not patches.extract_patches(np.full((9, 9), 0.3, np.float32), 7).signals.any()


def test_a_patch_larger_than_the_image_is_refused():
    with pytest.raises(InputError, match="15 px does not fit in a 17×14"):
        patches.extract_patches(GREY, 15)


def test_samples_are_distinct_real_patches_from_every_image():
    images = [GREY, RGB[..., 1]]

    sample = patches.sample_patches(images, 3, 50, seed=1)

    for image in images:
        real = patches.extract_patches(image, 3).signals
        assert np.isclose(sample[:, None], real, atol=1e-6).all(axis=2).any(axis=0).sum() == 25
    np.testing.assert_array_equal(sample, patches.sample_patches(images, 3, 50, seed=1))


@pytest.mark.parametrize("stride", [1, 3, 9])
@pytest.mark.parametrize(("image", "channels"), [(GREY, 1), (RGB, 3)])
def test_a_complete_code_rebuilds_the_image(image, channels, stride, monkeypatch):
    monkeypatch.setattr(patches, "_BAND_VALUES", 300)
    pursuit = BatchOmp(dct_atoms(16 * channels - 1, 4, channels))

    exact, rough = (patches.rebuild_image(image, pursuit, 4, k, stride) for k in (48, 2))

    assert patches.psnr(exact, image) > 90 > 30 > patches.psnr(rough, image)


def test_psnr_of_a_known_error():
    assert patches.psnr(GREY + 0.1, GREY) == pytest.approx(20, abs=1e-3)


@given(st.integers(1, 400), st.integers(2, 9), st.sampled_from([1, 3]))
def test_cosine_atoms_have_unit_length_and_no_mean(n_atoms, size, channels):
    atoms = dct_atoms(n_atoms, size, channels)

    assert atoms.shape == (n_atoms, size * size * channels)
    np.testing.assert_allclose(np.linalg.norm(atoms, axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(atoms.mean(axis=1), 0, atol=1e-5)
