"""K-SVD denoising against non-local means. `python -m benchmarks.denoising IMAGE…` adds PSNRs."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cyclopts
import numpy as np

import kdviewer as kd
from benchmarks.timing import Row
from kdviewer.core.arrays import Floats
from kdviewer.core.sparse.denoising import cosine_atoms, denoise_with
from kdviewer.core.sparse.patches import psnr
from kdviewer.pages.denoise.comparison import non_local_means

SIGMA = 25 / 255
_DRAWS = 5
_REPEATS = 7


def rows() -> Iterator[Row]:
    yield _timed("a photo", kd.read_image(kd.photo_path("camera")))


def _noisy(clean: Floats, seed: int) -> Floats:
    return np.random.default_rng(seed).normal(clean, SIGMA).astype(np.float32)


def _timed(name: str, clean: Floats) -> Row:
    """The two take turns, so that other work on the machine slows both."""
    noisy = _noisy(clean, 0)
    works = [partial(denoiser, noisy, SIGMA) for denoiser in (kd.denoise, non_local_means)]
    ours, peer = np.min([[_clocked(work) for work in works] for _ in range(_REPEATS)], axis=0)
    work = f"Denoising {name} of {clean.shape[1]}×{clean.shape[0]}, learning included"
    note = f"processor time {ours[1]:.2f} s against {peer[1]:.2f} s"
    return Row(work, ours[0], peer[0], "non-local means", note)


def _clocked(work: Callable[[], object]) -> tuple[float, float]:
    wall, processor = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - processor


def _scores(clean: Floats, seed: int) -> list[float]:
    noisy = _noisy(clean, seed)
    cosines = cosine_atoms(np.atleast_3d(clean).shape[2])
    results = (
        denoise_with(noisy, cosines, SIGMA).image,
        kd.denoise(noisy, SIGMA),
        kd.denoise(noisy),
        non_local_means(noisy, SIGMA),
    )
    return [psnr(result, clean) for result in results]


def main(*images: Path) -> None:
    """Print each clean image's mean PSNR over five draws of noise at σ = 25/255, and the times."""
    print("| Image | DCT | K-SVD | σ estimated | Non-local means | Time, ours ÷ theirs | Note |")
    print("|---|--:|--:|--:|--:|--:|---|")
    for path in images:
        clean = kd.read_image(path)
        scores = np.mean([_scores(clean, seed) for seed in range(_DRAWS)], axis=0)
        row = _timed(path.name, clean)
        cells = " | ".join(f"{value:.2f}" for value in (*scores, row.ours / row.peer))
        print(f"| {path.name} | {cells} | {row.note} |", flush=True)


if __name__ == "__main__":
    cyclopts.run(main)
