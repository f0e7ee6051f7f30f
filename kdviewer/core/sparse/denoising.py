"""Denoising by sparse codes (Elad and Aharon, 2006), for grey or RGB floats of any range.

A patch is coded until what is left of it could be noise. Its row of eight pixels is one vector,
so patches and atoms are flattened here in (channel, row, col) order.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.compiling import compiled
from kdviewer.core.simd import LANES, aligned_rows, fma, load, splat, store, sum_of_lanes
from kdviewer.core.sparse.dct import dct_atoms
from kdviewer.core.sparse.ksvd import encode_and_subtract, ksvd_round
from kdviewer.core.sparse.omp import BatchOmp
from kdviewer.core.sparse.patches import average_overlaps, patch_starts, windows
from kdviewer.core.threads import parallel_stream
from kdviewer.progress import Progress, Steps, finish

SIZE = LANES
N_ATOMS = 256
ROUNDS = 15
_GAIN = 1.15  # A grey patch is coded until its residual is this many σ a pixel.
_TRUST = 30 / 255  # Divided by σ, the number of patches that a noisy pixel counts as.
_MOST_ATOMS = 32
_MOST_ATOMS_LEARNING = {1: 16, 3: _MOST_ATOMS}  # By channels. In grey, more only take longer.
_DRAWN, _KEPT = 60_000, 12_000  # Patches a round: those looked at, and the most that are coded.
_BAND = 2048  # Patches that are coded together.

_Flags = NDArray[np.bool_]
_kernel = compiled(error_model="numpy", fastmath={"reassoc", "contract"})


@dataclass(frozen=True, eq=False)
class Denoised:
    image: Floats
    n_used: Ints  # (rows, cols): how many atoms each patch took


def tolerance(sigma: float, channels: int) -> float:
    """The energy that a patch of pure noise seldom passes. In colour, that energy varies less."""
    return float(SIZE**2 * channels * sigma**2 * (1 + (_GAIN**2 - 1) / np.sqrt(channels)))


def cosine_atoms(channels: int) -> Floats:
    atoms = dct_atoms(N_ATOMS, SIZE, channels).reshape(N_ATOMS, -1, channels)
    return atoms.transpose(0, 2, 1).reshape(N_ATOMS, -1)


def learning_rounds(noisy: Floats, sigma: float) -> Iterator[Floats]:
    """The cosine atoms, then the atoms after each round of K-SVD on newly drawn patches."""
    rows, cols, _, _, channels = windows(noisy, SIZE).shape
    planes, tol, rng = _planes(noisy), tolerance(sigma, channels), np.random.default_rng(0)
    signals = np.empty((_KEPT, channels * SIZE**2), np.float32)
    atoms = cosine_atoms(channels)
    yield atoms
    for _ in range(ROUNDS):
        picks = rng.choice(rows * cols, min(_DRAWN, rows * cols), replace=False)
        count = _cut(planes, picks + picks // cols * (SIZE - 1), tol, signals)[0]
        if count:
            atoms = ksvd_round(signals[:count], atoms, _MOST_ATOMS_LEARNING[channels], tol)
        yield atoms


def denoise_with(noisy: Floats, atoms: Floats, sigma: float, stride: int = 1) -> Denoised:
    return finish(denoising_steps(noisy, atoms, sigma, stride))


def denoising_steps(noisy: Floats, atoms: Floats, sigma: float, stride: int = 1) -> Steps[Denoised]:
    """Code every `stride`-th patch, band by band, and average the fits and the noisy image."""
    rows, cols, _, _, channels = windows(noisy, SIZE).shape
    tops, lefts = patch_starts(rows, stride), patch_starts(cols, stride)
    if sigma == 0:
        return Denoised(noisy.astype(np.float32), np.zeros((len(tops), len(lefts)), np.uint8))
    pursuit, tol = BatchOmp(atoms), tolerance(sigma, channels)

    def fit_band(band: Ints) -> tuple[Floats, Ints]:
        planes = _planes(noisy[band[0] : band[-1] + SIZE])
        corners = np.add.outer((band - band[0]) * planes.shape[2], lefts).ravel()
        signals = np.empty((len(corners), atoms.shape[1]), np.float32)
        count, coded, means = _cut(planes, corners, tol, signals)
        signals, residuals = signals[:count], aligned_rows(count, atoms.shape[1])
        codes, errors = encode_and_subtract(signals, pursuit, _MOST_ATOMS, tol, residuals)
        sums, n_used = np.zeros_like(planes), np.zeros(len(corners), np.uint8)
        # Where the atoms ran out, only as much is removed as noise can account for.
        removed = (tol / np.maximum(errors, tol, dtype=np.float64)).astype(np.float32)
        _paste(sums, corners, coded, means, signals, residuals, removed)
        n_used[coded] = np.count_nonzero(codes.values, axis=1)
        return sums.transpose(1, 2, 0), n_used

    trust = min(_TRUST / sigma, 1e6)
    total = np.multiply(np.atleast_3d(noisy), trust, dtype=np.float32)
    height = max(1, _BAND // len(lefts))
    bands, counts = np.split(tops, range(height, len(tops), height)), []
    for band, (sums, n_used) in zip(bands, parallel_stream(fit_band, bands), strict=True):
        total[band[0] : band[-1] + SIZE] += sums
        counts.append(n_used)
        yield Progress("Denoising", len(counts), len(bands))
    average_overlaps(total, tops, lefts, SIZE, trust)
    return Denoised(total.reshape(noisy.shape), np.concatenate(counts).reshape(len(tops), -1))


def _planes(image: Floats) -> Floats:
    return np.array(np.atleast_3d(image).transpose(2, 0, 1), np.float32, order="C")


@_kernel
def _cut(planes: Floats, corners: Ints, tol: float, signals: Floats) -> tuple[int, _Flags, Floats]:
    """Fill `signals` with the patches that hold more than `tol`, less each channel's mean.

    Gives their number, which of the `corners` (flat indices) they are at, and every patch's means.
    """
    channels, height, width = planes.shape
    coded, means = np.zeros(len(corners), np.bool_), np.empty((len(corners), channels), np.float32)
    count = 0
    for patch, corner in enumerate(corners):
        if count == len(signals):
            break
        energy = splat(0)
        for channel in range(channels):
            start, columns = corner + channel * height * width, splat(0)
            for row in range(SIZE):
                columns = columns + load(planes, start + row * width)
            means[patch, channel] = mean = sum_of_lanes(columns) / np.float32(SIZE**2)
            for row in range(SIZE):
                centred = load(planes, start + row * width) - splat(mean)
                store(signals, ((count * channels + channel) * SIZE + row) * SIZE, centred)
                energy = fma(centred, centred, energy)
        coded[patch] = sum_of_lanes(energy) > tol
        count += coded[patch]
    return count, coded, means


@_kernel
def _paste(
    sums: Floats,
    corners: Ints,
    coded: _Flags,
    means: Floats,
    signals: Floats,
    residuals: Floats,
    removed: Floats,
) -> None:
    """Add each patch's means and, if it was coded, its signal less a share of its residual."""
    channels, height, width = sums.shape
    count = 0
    for patch, corner in enumerate(corners):
        for channel in range(channels):
            for row in range(SIZE):
                fit = splat(means[patch, channel])
                if coded[patch]:
                    at = ((count * channels + channel) * SIZE + row) * SIZE
                    fit = fit + load(signals, at) - splat(removed[count]) * load(residuals, at)
                at = corner + (channel * height + row) * width
                store(sums, at, load(sums, at) + fit)
        count += coded[patch]
