import os
import subprocess
import sys

import naive_sparse as naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kdviewer.core.sparse.omp import BatchOmp
from kdviewer.core.sparse.tree import TreeOmp, grow_tree

ATOMS = naive.random_atoms(75, 25)
SIGNALS = np.random.default_rng(5).standard_normal((43, 25)).astype(np.float32)


@given(st.integers(1, 130), st.integers(12, 40), st.integers(1, 9), st.integers(0, 19))
def test_batch_omp_equals_plain_omp_at_any_size(n_atoms, length, n_nonzero, count):
    atoms = naive.random_atoms(n_atoms, length)
    signals = np.random.default_rng(count).standard_normal((count, length))

    codes = naive.dense(BatchOmp(atoms).encode(signals, n_nonzero), n_atoms)

    expected = [naive.omp(signal, atoms, min(n_nonzero, n_atoms)) for signal in signals]
    np.testing.assert_allclose(codes, np.reshape(expected, codes.shape), atol=1e-4)


@pytest.mark.parametrize("pursuit", [BatchOmp, lambda atoms: TreeOmp(atoms, len(atoms))])
def test_coding_stops_when_nothing_is_left_despite_duplicate_atoms(pursuit):
    atoms = np.concatenate([ATOMS, ATOMS, -ATOMS])
    signals = np.stack([0 * ATOMS[0], 3 * ATOMS[7], 2 * ATOMS[1] - ATOMS[2]])

    codes = pursuit(atoms).encode(signals, 6)

    assert np.count_nonzero(codes.values, axis=1).tolist() == [0, 1, 2]
    assert codes.usage(len(atoms)).sum() == 3
    np.testing.assert_allclose(codes.reconstruct(atoms), signals, atol=1e-5)


def test_sparsity_beyond_the_rank_gives_the_projection():
    basis = np.linalg.qr(ATOMS[:3].T)[0].T
    atoms = naive.random_atoms(40, 3) @ basis

    codes = BatchOmp(atoms).encode(SIGNALS, 1000)

    assert np.count_nonzero(codes.values, axis=1).max() == 3
    np.testing.assert_allclose(codes.reconstruct(atoms), SIGNALS @ basis.T @ basis, atol=1e-4)


def test_each_traced_step_takes_the_best_atom_and_refits():
    steps = BatchOmp(ATOMS).trace(SIGNALS[0], 6)

    assert len(steps) == 6
    for before, step in zip([SIGNALS[0], *(s.residual for s in steps)], steps, strict=False):
        np.testing.assert_allclose(step.correlations, ATOMS @ before, atol=1e-6)
        assert step.winner == np.abs(step.correlations).argmax()
        np.testing.assert_allclose(ATOMS[step.chosen] @ step.residual, 0, atol=1e-5)
        fitted = step.coefficients @ ATOMS[step.chosen]
        np.testing.assert_allclose(fitted + step.residual, SIGNALS[0], atol=1e-5)


def test_a_trace_ends_with_the_signal():
    assert [step.winner for step in BatchOmp(ATOMS).trace(ATOMS[9], 4)] == [9]
    assert BatchOmp(ATOMS).trace(np.zeros(25), 4) == ()


@pytest.mark.parametrize("n_groups", [1, 2, 9, 40])
def test_tree_omp_follows_its_algorithm(n_groups):
    pursuit = TreeOmp(ATOMS, n_groups)

    codes = naive.dense(pursuit.encode(SIGNALS, 5), 75)

    expected = [naive.omp(signal, ATOMS, 5, pursuit.tree) for signal in SIGNALS]
    np.testing.assert_allclose(codes, expected, atol=1e-4)


def test_one_group_an_atom_is_batch_omp():
    tree, batch = TreeOmp(ATOMS, 75).encode(SIGNALS, 5), BatchOmp(ATOMS).encode(SIGNALS, 5)

    np.testing.assert_array_equal(tree.indices, batch.indices)
    np.testing.assert_allclose(tree.values, batch.values, atol=1e-5)


def test_atoms_cluster_regardless_of_sign():
    tree = grow_tree(np.concatenate([ATOMS, -ATOMS]), 8)

    np.testing.assert_array_equal(tree.groups[:75], tree.groups[75:])
    np.testing.assert_allclose(np.linalg.norm(tree.centres, axis=1), 1, atol=1e-6)


def test_the_plainest_processor_finds_the_same_codes(tmp_path):
    np.savez(tmp_path / "given.npz", atoms=ATOMS, signals=SIGNALS)
    script = (
        "import numpy as np, sys\n"
        "from kdviewer.core.sparse.omp import BatchOmp\n"
        "given = np.load(sys.argv[1] + '/given.npz')\n"
        "codes = BatchOmp(given['atoms']).encode(given['signals'], 6)\n"
        "np.savez(sys.argv[1] + '/found.npz', **vars(codes))"
    )
    plain = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}

    subprocess.run([sys.executable, "-c", script, tmp_path], env=plain, check=True)

    expected = BatchOmp(ATOMS).encode(SIGNALS, 6)
    with np.load(tmp_path / "found.npz") as found:
        np.testing.assert_array_equal(found["indices"], expected.indices)
        np.testing.assert_allclose(found["values"], expected.values, atol=1e-5)
