"""Denoising with a dictionary that is learned from the noisy image itself."""

import numpy as np
from numpy.typing import ArrayLike

from kdviewer.core.arrays import Floats
from kdviewer.core.image import as_samples, to_unit_range
from kdviewer.core.sparse.denoising import denoise_with, learning_rounds
from kdviewer.core.sparse.noise import noise_level
from kdviewer.core.threads import one_blas_thread
from kdviewer.errors import InputError
from kdviewer.params.declare import Parameter

_LARGEST = 1e9  # Within this factor of one, float32 holds the sums of squares.
_SIGMA = Parameter(None, "σ", "The noise's standard deviation.", 0, _LARGEST)


def denoise(image: ArrayLike, sigma: float | None = None) -> Floats:
    """Remove white Gaussian noise, by K-SVD on the image's own 8×8 patches.

    Parameters
    ----------
    image : array-like of shape (H, W) or (H, W, 1 to 4)
        Floats are taken as they are, and integers are scaled to [0, 1]. Alpha is left alone.
    sigma : float or None, default=None
        The noise's standard deviation on that scale, such as 25 / 255. None estimates it.

    Returns
    -------
    denoised : float32 ndarray of the image's shape
        On the same scale, and not clipped.

    Examples
    --------
    >>> import numpy as np
    >>> import kdviewer as kd
    >>> noisy = np.random.default_rng(0).normal(0.5, 0.1, (64, 64))
    >>> bool(kd.denoise(noisy).std() < 0.02)
    True
    """
    samples = as_samples(image)
    if sigma is not None:
        sigma = _SIGMA.check(sigma, "sigma")
        if sigma > 1 and samples.dtype.kind != "f":
            raise InputError(
                f"Integer images are scaled to [0, 1], so sigma cannot be {sigma:g}. "
                f"For 8 bits, give {sigma:g} / 255."
            )
    pixels = _as_floats(samples)
    noisy = _colors(pixels)
    with one_blas_thread():
        sigma = noise_level(noisy) if sigma is None else sigma
        if sigma == 0:
            return pixels.copy()
        *_, atoms = learning_rounds(noisy, sigma)
        denoised = denoise_with(noisy, atoms, sigma).image
    if denoised.size == pixels.size:
        return denoised.reshape(pixels.shape)
    whole = pixels.copy()
    whole[..., : 3 if whole.shape[2] > 2 else 1] = denoised
    return whole


def estimate_noise(image: ArrayLike) -> float:
    """The σ that `denoise` takes if it is given none."""
    return noise_level(_colors(_as_floats(as_samples(image))))


def _as_floats(samples: Floats) -> Floats:
    if samples.dtype.kind != "f":
        return to_unit_range(samples)
    peak = max(float(samples.max()), -float(samples.min()))
    if not np.isfinite(peak):
        raise InputError("The image holds NaN or infinite values.")
    if peak and not 1 / _LARGEST <= peak <= _LARGEST:
        raise InputError(f"The image's values reach {peak:g}. Scale it to about [0, 1] first.")
    return np.asarray(samples, np.float32)


def _colors(pixels: Floats) -> Floats:
    """(H, W, 1 or 3), without alpha. Three equal channels share one noise, so they are grey."""
    pixels = np.atleast_3d(pixels)
    is_color = pixels.shape[2] > 2 and (pixels[..., 1:3] != pixels[..., :1]).any()
    return pixels[..., : 3 if is_color else 1]
