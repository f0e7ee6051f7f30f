"""The working image, made noisy and rebuilt from sparse codes."""

import time
from dataclasses import dataclass

import numpy as np

from kdviewer.cache import cached
from kdviewer.core.arrays import Floats
from kdviewer.core.sparse.noise import add_noise
from kdviewer.core.sparse.patches import extract_patches, psnr, rebuild_image
from kdviewer.pages.inputs import ImageRef
from kdviewer.pages.shared.dictionary import Atoms

_TIMED_PATCHES = 2000


@dataclass(frozen=True, eq=False)
class Rebuilt:
    image: Floats
    psnr: float


@cached
def noisy_image(working: ImageRef, atoms: Atoms, noise: float) -> Floats:
    return add_noise(atoms.prepared(working.pixels), noise)


def fine_stride(working: ImageRef, atoms: Atoms) -> int:
    """Patches overlap as much as stays quick at this size."""
    return min(atoms.size, max(2, max(working.pixels.shape[:2]) // 150))


@cached
def rebuilt(
    working: ImageRef, atoms: Atoms, noise: float, n_nonzero: int, groups: int | None, stride: int
) -> Rebuilt:
    noisy = noisy_image(working, atoms, noise)
    image = rebuild_image(noisy, atoms.pursuit(groups), atoms.size, n_nonzero, stride)
    return Rebuilt(image, psnr(image, atoms.prepared(working.pixels)))


@cached
def microseconds_per_patch(
    working: ImageRef, atoms: Atoms, n_nonzero: int, groups: int | None
) -> float:
    stride = max(1, round(np.sqrt(np.prod(working.pixels.shape[:2]) / _TIMED_PATCHES)))
    signals = extract_patches(atoms.prepared(working.pixels), atoms.size, stride).signals
    times = []
    for _ in range(3):
        start = time.perf_counter()
        atoms.pursuit(groups).encode(signals, n_nonzero)
        times.append(time.perf_counter() - start)
    return 1e6 * min(times) / len(signals)
