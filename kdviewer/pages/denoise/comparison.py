"""One noisy image through three denoisers: a draft at once, then each result in turn."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace

import numpy as np
from skimage.metrics import structural_similarity
from skimage.restoration import denoise_nl_means

from kdviewer import cache
from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.image import to_grey
from kdviewer.core.sparse.denoising import (
    ROUNDS,
    SIZE,
    Denoised,
    cosine_atoms,
    denoise_with,
    denoising_steps,
    learning_rounds,
)
from kdviewer.core.sparse.noise import add_noise, noise_level
from kdviewer.core.sparse.patches import psnr
from kdviewer.pages.inputs import ImageRef
from kdviewer.params.sparse import DenoiseParams
from kdviewer.progress import Progress, mapped_steps

_DRAFT_PATCHES = 5000  # In grey, at the usual σ. Colour and fainter noise cost more a patch.
_USUAL_SIGMA = 0.1


@dataclass(frozen=True, eq=False)
class Restored:
    image: Floats
    psnr: float | None = None  # None without a clean image, and in a draft
    ssim: float | None = None
    is_draft: bool = False


@dataclass(frozen=True, eq=False)
class DenoiserResults:
    sigma: float  # As added, or as estimated
    noisy: Restored
    dct: Restored
    ksvd: Restored
    non_local: Restored
    atoms: Floats
    n_used: Ints
    curve: tuple[float, ...] = ()  # After each round: the PSNR, or else the atoms a patch takes


_Step = tuple[Progress, DenoiserResults]


def has_color(working: ImageRef, wanted: bool) -> bool:
    return wanted and working.pixels.ndim == 3 and bool(np.ptp(working.pixels, axis=2).any())


@cache.cached
def _pixels(working: ImageRef, color: bool) -> Floats:
    working.require_patch(SIZE)
    return working.pixels if has_color(working, color) else to_grey(working.pixels)


@cache.cached
def _own_noise(working: ImageRef, color: bool) -> float:
    return noise_level(_pixels(working, color))


def compare(
    working: ImageRef, params: DenoiseParams
) -> Iterator[tuple[Progress | None, DenoiserResults]]:
    """Drafts borrow from this image's last comparison. The final one borrows nothing."""
    key, latest = (compare, working, params), (compare, working, params.color)
    if (state := cache.recall(key)) is None:
        for progress, state in _steps(working, params, cache.recall(latest)):
            if state is not cache.recall(latest):
                cache.remember(latest, state)
            yield progress, state
        cache.remember(key, state)
    cache.remember(latest, state)
    yield None, state


def _steps(
    working: ImageRef, params: DenoiseParams, earlier: DenoiserResults | None
) -> Iterator[_Step]:
    pixels, has_truth = _pixels(working, params.color), params.noise == "added"
    sigma = params.sigma if has_truth else _own_noise(working, params.color)
    noisy = add_noise(pixels, sigma) if has_truth else pixels
    assumed, axis = sigma * params.strength, 2 if noisy.ndim == 3 else None

    def scored(image: Floats) -> Restored:
        if not has_truth:
            return Restored(image)
        ssim = structural_similarity(image, pixels, data_range=1, channel_axis=axis)
        return Restored(image, psnr(image, pixels), float(ssim))

    cosines = cosine_atoms(3 if axis else 1)
    atoms = earlier.atoms if earlier else cosines
    affordable = _DRAFT_PATCHES * np.clip(assumed / _USUAL_SIGMA, 0.1, 1)
    stride = min(SIZE, round(np.sqrt(noisy.size / affordable)) or 1)
    fixed, learned = (denoise_with(noisy, each, assumed, stride) for each in (cosines, atoms))
    images = noisy, fixed.image, learned.image, earlier.non_local.image if earlier else noisy
    first, second, third, fourth = (Restored(image, is_draft=True) for image in images)
    state = DenoiserResults(sigma, first, second, third, fourth, atoms, learned.n_used)
    yield Progress("K-SVD", 0, ROUNDS), state

    def in_full(atoms: Floats, progress: Progress) -> Generator[_Step, None, Denoised]:
        """In short steps, so that a slider never waits for a whole image."""
        return mapped_steps(lambda _: (progress, state), denoising_steps(noisy, atoms, assumed))

    history = []
    for done, atoms in enumerate(learning_rounds(noisy, assumed)):
        history.append(atoms)
        yield Progress("K-SVD", done, ROUNDS), state
    learned = yield from in_full(atoms, Progress("Denoising"))
    state = replace(state, ksvd=scored(learned.image), atoms=atoms, n_used=learned.n_used)
    fixed = yield from in_full(cosines, Progress("Denoising"))
    state = replace(state, noisy=scored(noisy), dct=scored(fixed.image))
    yield Progress("Non-local means"), state
    state = replace(state, non_local=scored(non_local_means(noisy, assumed)))
    for done, atoms in enumerate(history):
        progress = Progress("Scoring each iteration", done, ROUNDS)
        result = {0: fixed, ROUNDS: learned}.get(done) or (yield from in_full(atoms, progress))
        point = psnr(result.image, pixels) if has_truth else float(result.n_used.mean())
        state = replace(state, curve=(*state.curve, point))
        yield progress, state


def non_local_means(noisy: Floats, sigma: float) -> Floats:
    """scikit-image's, with 5 px patches from up to 6 px away."""
    if sigma == 0:
        return noisy
    return denoise_nl_means(
        np.array(noisy), 5, 6, 0.8 * sigma, sigma=sigma, channel_axis=2 if noisy.ndim == 3 else None
    )
