"""Whether cost grows with the job and no faster, and whether the window's memory stays flat."""

import itertools
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import psutil

import kdviewer as kd
from benchmarks import window as driving
from benchmarks.descriptors import photo
from benchmarks.timing import Row, best_time
from kdviewer.pages.catalog import PAGES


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


def growth_rows() -> Iterator[Row]:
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


def session_rows(minutes: float) -> Iterator[Row]:
    """Drag every slider of every page, over and over. The first half fills the bounded cache."""
    used, start = [], time.monotonic()
    with driving.shown_window() as window:
        for name in itertools.cycle(PAGES):
            view = driving.visit(window, name)
            for control in driving.controls_of(window):
                window.store.use_defaults()
                window.store.set({"position.gamma": 3 + len(used) / 1000})  # Nothing repeats.
                driving.latencies(window, view, control)
                used.append((time.monotonic() - start, psutil.Process().memory_info().rss))
            if used[-1][0] > 60 * minutes:
                break
    early, late = (
        max(size for at, size in used if (at > 30 * minutes) == second) for second in (False, True)
    )
    work = f"The window's memory, at its peak in the second half of {minutes:g} minutes of dragging"
    yield Row(work, late, early, "the first half", unit="B")
