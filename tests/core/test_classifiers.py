import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.svm import LinearSVC

from kdviewer.core.svm import classifiers
from kdviewer.core.svm.distances import l1_distances
from kdviewer.core.svm.solver import class_signs, linear_svm_epochs, solve_kernel_svm

RANDOM = np.random.default_rng(0)
LABELS = np.arange(150) % 3
FEATURES = ((RANDOM.normal(size=(150, 60)) + np.eye(60)[LABELS] * 2) / 8 + 1).astype(np.float32)
CENTRED = FEATURES - FEATURES.mean(axis=0)
SIGNS = class_signs(LABELS, 3)


def liblinear_scores(features, c):
    return LinearSVC(C=c, tol=1e-8).fit(features, LABELS).decision_function(features)


@pytest.mark.parametrize("c", [0.1, 1, 10])
def test_dual_solution_matches_liblinear(c):
    gram = CENTRED @ CENTRED.T

    scores = (gram + 1) @ solve_kernel_svm(gram, SIGNS, c).T

    np.testing.assert_allclose(scores, liblinear_scores(CENTRED, c), atol=0.03)


def test_streamed_parts_match_liblinear_on_the_joined_features():
    parts = [FEATURES[:, :20], FEATURES[:, 20:]]
    means = [part.mean(axis=0) for part in parts]

    *_, last = linear_svm_epochs(parts, means, [1, 0.25], SIGNS, 0.3)

    scores = classifiers.LinearClassifier(last.weights, last.bias).scores(parts)
    expected = liblinear_scores(np.hstack([CENTRED[:, :20], CENTRED[:, 20:] / 2]), 0.3)
    assert np.abs(scores - expected).mean() < 0.03


def test_linear_form_scores_like_the_kernel_form(monkeypatch):
    monkeypatch.setattr(classifiers, "_SLAB_VALUES", 1000)
    coefficients = solve_kernel_svm(2 * CENTRED @ CENTRED.T, SIGNS, 1)
    kernel = classifiers.KernelClassifier("linear", 1, [FEATURES], np.float32([2]), coefficients)
    others = FEATURES[:40, ::-1]

    expected = (2 * (others - FEATURES.mean(axis=0)) @ CENTRED.T + 1) @ coefficients.T
    np.testing.assert_allclose(kernel.scores([others]), expected, atol=1e-3)
    np.testing.assert_allclose(kernel.as_linear().scores([others]), expected, atol=1e-3)


@given(st.integers(1, 70), st.integers(1, 11), st.sampled_from([1, 7, 64, 1031]))
def test_l1_distances_match_scipy(n_first, n_second, width):
    first, second = np.split(RANDOM.random((n_first + n_second, width), np.float32), [n_first])

    np.testing.assert_allclose(l1_distances(first, second), cdist(first, second, "cityblock"), 1e-5)


def test_intersection_is_the_sum_of_minima():
    first, second = np.abs(CENTRED[:5]), np.abs(CENTRED[5:9])

    expected = np.minimum(first[:, None], second).sum(axis=2)
    np.testing.assert_allclose(classifiers.compare("intersection", first, second), expected, 1e-5)


def test_both_routes_measure_the_same_variance():
    mean, variance = classifiers.mean_and_variance(FEATURES)
    comparisons = classifiers.compare("linear", FEATURES, FEATURES)

    np.testing.assert_allclose(mean, FEATURES.mean(axis=0), rtol=1e-5)
    assert variance == pytest.approx(FEATURES.var(axis=0).sum(), rel=1e-4)
    assert classifiers.typical_size("linear", comparisons) == pytest.approx(variance, rel=1e-4)
