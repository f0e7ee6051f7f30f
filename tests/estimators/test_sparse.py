import naive_sparse as naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.linear_model import orthogonal_mp
from sklearn.utils.estimator_checks import check_estimator

import kdviewer as kd

ATOMS = naive.random_atoms(75, 25)
SIGNALS = np.random.default_rng(2).standard_normal((40, 25))


@pytest.mark.parametrize(("length", "n_atoms", "k"), [(25, 75, 4), (64, 257, 8), (200, 1024, 10)])
def test_omp_matches_scikit_learn(length, n_atoms, k):
    atoms = naive.random_atoms(n_atoms, length).astype(float)
    signals = np.random.default_rng(1).standard_normal((300, length))

    codes = kd.omp(signals, atoms, n_nonzero=k)

    assert isinstance(codes, csr_array)
    expected = orthogonal_mp(atoms.T, signals.T, n_nonzero_coefs=k).T
    np.testing.assert_allclose(codes.toarray(), expected, atol=1e-4)


@pytest.mark.parametrize("groups", [None, "auto"])
@pytest.mark.parametrize(
    ("dtype", "scale"), [("f4", 1e-4), ("f4", 1e-33), ("f4", 1e36), ("f8", 1e-90), ("f8", 1e90)]
)
def test_codes_scale_with_the_signal(dtype, scale, groups):
    codes = kd.omp((SIGNALS * scale).astype(dtype), ATOMS, groups=groups)

    assert codes.dtype == dtype
    expected = kd.omp(SIGNALS, ATOMS, groups=groups).toarray()
    np.testing.assert_allclose(codes.toarray() / scale, expected, atol=1e-4)


def test_atoms_of_any_length_give_the_same_fit():
    atoms = np.concatenate([np.zeros((1, 25)), ATOMS * np.geomspace(1e-6, 1e6, 75)[:, None]])

    fitted = kd.omp(SIGNALS, atoms) @ atoms

    np.testing.assert_allclose(fitted, kd.omp(SIGNALS, ATOMS) @ ATOMS, atol=1e-4)


def test_layout_and_type_do_not_matter():
    whole = np.rint(SIGNALS * 10)
    expected = kd.omp(whole, ATOMS).toarray()

    for same in (np.asfortranarray(whole), whole.astype(int), whole.tolist(), csr_array(whole)):
        np.testing.assert_array_equal(kd.omp(same, np.asfortranarray(ATOMS)).toarray(), expected)


def test_no_zero_is_stored():
    codes = kd.omp([np.zeros(25), ATOMS[3], SIGNALS[0]], ATOMS, 4)

    assert np.diff(codes.indptr).tolist() == [0, 1, 4]
    assert kd.omp(np.zeros((0, 25)), ATOMS).shape == (0, 75)


@pytest.mark.parametrize("groups", [None, 5])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_values_that_are_not_finite_are_refused(bad, groups):
    spoiled = SIGNALS.copy()
    spoiled[17, 3] = bad

    with pytest.raises(ValueError, match="NaN or infinite values in signals"):
        kd.omp(spoiled, ATOMS, groups=groups)
    with pytest.raises(ValueError, match="NaN or infinite values in atoms"):
        kd.omp(SIGNALS, spoiled, groups=groups)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kd.omp(SIGNALS, ATOMS.T), r"\(40, 25\) and \(25, 75\)"),
        (lambda: kd.omp(SIGNALS[0], ATOMS), "one item per row"),
        (lambda: kd.omp(SIGNALS * 1j, ATOMS), "real numbers"),
        (lambda: kd.omp(SIGNALS, ATOMS[:0]), "no atoms"),
        (lambda: kd.omp(SIGNALS, ATOMS, 0), "n_nonzero must be"),
        (lambda: kd.omp(SIGNALS, ATOMS, groups=0), "groups must be"),
        (lambda: kd.omp(SIGNALS, np.ones((20_000, 25))), "at most 16,384 atoms"),
        (lambda: kd.KSVD(max_iter=-1).fit(SIGNALS), "max_iter must be"),
        (lambda: kd.KSVD(init="dct").fit(SIGNALS[:, :7]), "square grey or RGB"),
        (lambda: kd.KSVD(init=ATOMS).fit(SIGNALS), "256 non-zero rows"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(kd.InputError, match=message):
        call()


@pytest.mark.parametrize("update", ["approximate", "exact"])
def test_ksvd_recovers_a_planted_dictionary(update):
    planted = naive.random_atoms(50, 20)
    signals = naive.planted_signals(planted, 1500, 3)

    ksvd = kd.KSVD(50, 3, max_iter=50, update=update, random_state=0).fit(signals)

    assert np.mean(np.abs(planted @ ksvd.components_.T).max(axis=1) > 0.99) >= 0.9
    residuals = signals - ksvd.inverse_transform(ksvd.transform(signals))
    assert ksvd.errors_[-1] == pytest.approx(np.mean(residuals**2) ** 0.5, rel=1e-3)


@given(
    st.sampled_from([0 * SIGNALS, SIGNALS[[0] * 9], SIGNALS[:1], SIGNALS * 1e-30, SIGNALS * 1e60]),
    st.integers(1, 60),
    st.integers(1, 70),
    st.sampled_from(["approximate", "exact"]),
    st.sampled_from(["sampled", "dct"]),
)
def test_awkward_signals_give_unit_atoms(signals, n_atoms, n_nonzero, update, init):
    ksvd = kd.KSVD(n_atoms, n_nonzero, max_iter=2, update=update, init=init, random_state=0)

    ksvd.fit(signals)

    np.testing.assert_allclose(np.linalg.norm(ksvd.components_, axis=1), 1, atol=1e-5)
    assert ksvd.errors_[-1] <= np.abs(signals).max()


def test_ksvd_follows_scikit_learn():
    rounding = {"check_methods_subset_invariance": "It asks for more than float32's precision."}

    check_estimator(kd.KSVD(4, 2, max_iter=2), expected_failed_checks=rounding, on_skip=None)


def test_a_saved_dictionary_codes_as_before(tmp_path):
    ksvd = kd.KSVD(30, 3, max_iter=2, init="dct").fit(SIGNALS)

    ksvd.save(tmp_path / "atoms.npz", patch_size=5)

    loaded = kd.KSVD.load(tmp_path / "atoms.npz")
    assert (loaded.transform(SIGNALS) != ksvd.transform(SIGNALS)).nnz == 0
