"""OMP against SPAMS, and K-SVD against dictlearn."""

from collections.abc import Iterator
from functools import partial

import dictlearn
import numpy as np
import spams
from threadpoolctl import threadpool_info

import kdviewer as kd
from benchmarks.timing import Row, best_time
from kdviewer.core.arrays import Floats
from kdviewer.core.image import shrink, to_grey
from kdviewer.core.sparse.ksvd import sampled_atoms
from kdviewer.core.sparse.patches import sample_patches
from kdviewer.io.samples import PHOTOS, photo_path

# Signal length, atoms, sparsity, signals.
OMP_SIZES = ((25, 75, 4, 200_000), (64, 256, 8, 50_000), (256, 1024, 10, 10_000))
_KSVD_SIGNALS = 19_000


def rows() -> Iterator[Row]:
    photos = [shrink(kd.read_image(photo_path(name)), 300) for name in PHOTOS]
    for size in OMP_SIZES:
        yield _omp(*size)
    yield from _ksvd([to_grey(photo) for photo in photos])


def _error(signals: Floats, atoms: Floats, codes: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(signals - codes @ atoms))))


def _omp(length: int, n_atoms: int, n_nonzero: int, count: int) -> Row:
    rng = np.random.default_rng(0)
    signals = rng.standard_normal((count, length), np.float32)
    atoms = sampled_atoms(rng.standard_normal((n_atoms, length)), n_atoms, seed=0)
    threads = min(library["num_threads"] for library in threadpool_info())
    ours = partial(kd.omp, signals, atoms, n_nonzero)
    # Left to its default eps, SPAMS now and then returns no codes at all, very quickly.
    peer = partial(spams.omp, signals.T, atoms.T, L=n_nonzero, eps=0.0, numThreads=threads)
    # SPAMS is order-recursive: it chooses slightly better atoms than OMP does.
    excess = _error(signals, atoms, ours()) / _error(signals, atoms, peer().T) - 1
    assert abs(excess) < 0.02, f"OMP's error differs from SPAMS's by {excess:.1%}."
    work = f"OMP, {count:,} signals of {length} values, {n_nonzero} of {n_atoms:,} atoms"
    return Row(work, best_time(ours), best_time(peer), "SPAMS", f"error {excess:+.1%}")


def _ksvd(images: list[Floats]) -> Iterator[Row]:
    signals = sample_patches(images, 8, _KSVD_SIGNALS, seed=0)
    start = sampled_atoms(signals, 256, seed=0)
    ours = kd.KSVD(256, 5, max_iter=10, init=start)
    peer = dictlearn.DictionaryLearning(
        256, n_nonzero_coefs=5, max_iter=10, dict_init=start, random_state=0
    )
    times = [best_time(partial(learner.fit, signals), least=2) for learner in (ours, peer)]
    our_error, peer_error = (
        _error(signals, atoms, kd.omp(signals, atoms, 5))
        for atoms in (ours.components_, peer.components_)
    )
    excess = our_error / peer_error - 1
    assert excess < 0.02, f"K-SVD's error is {excess:.1%} above dictlearn's."
    work = f"K-SVD, {len(signals):,} patches, 5 of 256 atoms, 10 iterations"
    yield Row(work, times[0], times[1], "dictlearn", f"error {excess:+.1%}")
    more = sample_patches(images, 8, 10 * _KSVD_SIGNALS, seed=0)
    longer = best_time(partial(ours.fit, more), least=2)
    yield Row("K-SVD, 10 times the patches", longer, 10 * times[0], "10 times the row above")
