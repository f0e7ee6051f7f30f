import naive_sparse as naive
import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from kdviewer.core.sparse.ksvd import coherence, kmeans_error, ksvd_steps, sampled_atoms
from kdviewer.core.sparse.omp import BatchOmp

SIGNALS = np.random.default_rng(3).standard_normal((200, 10))
START = naive.random_atoms(14, 10)


@pytest.mark.parametrize("update", ["approximate", "exact"])
def test_an_iteration_equals_the_plain_algorithm(update):
    start, first = ksvd_steps(SIGNALS, START, 3, 1, update)

    np.testing.assert_array_equal(start.atoms, START)
    expected = naive.ksvd_iteration(SIGNALS, START, 3, update)
    np.testing.assert_allclose(first.atoms, expected, atol=1e-3)


def test_a_record_describes_its_own_atoms():
    for step in list(ksvd_steps(SIGNALS, START, 3, 4)):
        codes = naive.dense(BatchOmp(step.atoms).encode(SIGNALS, 3), 14)

        assert step.error == pytest.approx(np.mean((SIGNALS - codes @ step.atoms) ** 2) ** 0.5)
        np.testing.assert_array_equal(step.usage, np.count_nonzero(codes, axis=0))


def test_duplicate_atoms_are_replaced():
    start, *_, last = ksvd_steps(SIGNALS, START[[0] * 14], 2, 3)

    assert coherence(start.atoms).min() > 0.99 > coherence(last.atoms).max()
    assert last.usage.min() >= 4


def test_a_sampled_start_skips_zero_signals():
    atoms = sampled_atoms(np.concatenate([np.zeros((50, 10)), 2 * START[:3]]), 5, seed=0)

    assert coherence(np.concatenate([START[:3], atoms[:3]])).min() > 0.999
    np.testing.assert_allclose(np.linalg.norm(atoms, axis=1), 1, atol=1e-6)


def test_kmeans_error_runs_from_the_spread_to_nothing():
    assert kmeans_error(SIGNALS, 1) == pytest.approx(SIGNALS.var(axis=0).mean() ** 0.5)
    assert kmeans_error(SIGNALS, 500) < 1e-6


@pytest.mark.parametrize("length", [16, 37])
def test_signals_of_several_chunks_and_cache_lines_learn_the_same(length, monkeypatch):
    signals = np.random.default_rng(4).standard_normal((500, length))
    start = naive.random_atoms(14, length)
    *_, whole = ksvd_steps(signals, start, 3, 1)
    monkeypatch.setattr("kdviewer.core.sparse.omp._CHUNK", 1)

    for n_threads in (1, 2):
        with threadpool_limits(n_threads):
            *_, chunked = ksvd_steps(signals, start, 3, 1)
        np.testing.assert_array_equal(chunked.atoms, whole.atoms)
        assert chunked.error == whole.error
    expected = naive.ksvd_iteration(signals, start, 3, "approximate")
    np.testing.assert_allclose(whole.atoms, expected, atol=1e-3)
