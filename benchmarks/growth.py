"""Whether time and memory grow with the job, and no faster."""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import kdviewer as kd
from benchmarks.descriptors import photo
from benchmarks.timing import Row, best_time


def _peak_bytes(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def _growth(name: str, job: Callable[[int], Callable[[], object]]) -> Iterator[Row]:
    small, large = job(1), job(10)
    peer = "10 × the usual job"
    yield Row(f"{name}: time", best_time(large), 10 * best_time(small), peer)
    yield Row(f"{name}: memory", _peak_bytes(large), 10 * _peak_bytes(small), peer, unit="B")


def rows() -> Iterator[Row]:
    random = np.random.default_rng(0)
    atoms, signals = (random.standard_normal((n, 64), np.float32) for n in (256, 200_000))
    images = list(np.array_split(photo(200, 200 * 200), 200, axis=1))
    kdes = kd.KernelDescriptor()
    emk = kd.EMK(n_words=200).fit(kdes.transform(images[:20]))
    yield from _growth(
        "descriptors, 10 × the pixels", lambda n: partial(kdes.describe, photo(300, 300 * n))
    )
    yield from _growth(
        "OMP, 10 × the signals", lambda n: partial(kd.omp, signals[: 20_000 * n], atoms)
    )
    yield from _growth(
        "K-SVD, 10 × the signals", lambda n: partial(kd.KSVD(max_iter=3).fit, signals[: 20_000 * n])
    )
    yield from _growth(
        "EMK, 10 × the images", lambda n: partial(emk.transform, kdes.transform(images[: 20 * n]))
    )
