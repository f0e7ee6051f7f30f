import naive_sparse as naive
import numpy as np
import pytest

from kdviewer.core.sparse import denoising
from kdviewer.core.sparse.noise import add_noise

TEXTURE = np.random.default_rng(1).random((19, 22, 3), np.float32)
TEXTURE[:, :10] = 0.3  # Patches here need no atom.


@pytest.mark.parametrize("stride", [1, 3])
@pytest.mark.parametrize("sigma", [0.01, 0.2])  # At the first, the atoms run out.
@pytest.mark.parametrize("channels", [1, 3])
def test_denoising_matches_the_obvious_version(channels, sigma, stride, monkeypatch):
    monkeypatch.setattr(denoising, "_BAND", 40)
    noisy = add_noise(TEXTURE[..., :channels].squeeze(), sigma)
    atoms, tol = naive.random_atoms(70, 64 * channels), denoising.tolerance(sigma, channels)

    found = denoising.denoise_with(noisy, atoms, sigma, stride)

    image, n_used = naive.denoise(noisy, atoms, sigma, tol, 32, stride)
    np.testing.assert_allclose(found.image, image, atol=1e-4)
    np.testing.assert_array_equal(found.n_used, n_used)
    assert n_used.min() == 0 < n_used.max()


@pytest.mark.parametrize("channels", [1, 3])
def test_few_patches_of_pure_noise_take_an_atom(channels):
    noisy = add_noise(np.zeros((200, 200, channels), np.float32), 0.1)

    n_used = denoising.denoise_with(noisy, denoising.cosine_atoms(channels), 0.1).n_used

    assert 0.02 < np.mean(n_used > 0) < 0.06
