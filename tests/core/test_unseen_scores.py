import numpy as np
import pytest
from scipy.special import softmax

from kdviewer.core.svm import classifiers
from kdviewer.core.svm.calibration import Calibration, fit_calibration
from kdviewer.core.svm.folds import draw_folds, held_out, is_taught
from kdviewer.core.svm.ridge import solve_ridge
from kdviewer.core.svm.solver import EARLY_EPOCHS, class_signs, linear_svm_epochs

FEATURES = np.random.default_rng(0).normal(size=(30, 8)).astype(np.float32)
LABELS = np.arange(30) % 3


def test_ridge_residuals_equal_those_of_refitting_without_the_group():
    groups, targets = np.r_[np.arange(10), np.arange(20) // 4 + 40], np.eye(3)[LABELS]
    rows = np.c_[FEATURES, np.ones(30)]

    def refitted(kept):
        own = rows[kept]
        return rows @ np.linalg.solve(own.T @ own + 0.5 * np.eye(9), own.T @ targets[kept])

    coefficients, residuals = solve_ridge(FEATURES @ FEATURES.T, targets, 0.5, groups)

    np.testing.assert_allclose(rows @ rows.T @ coefficients, refitted(groups >= 0), atol=1e-4)
    expected = [targets[i] - refitted(groups != groups[i])[i] for i in range(30)]
    np.testing.assert_allclose(residuals, expected, atol=1e-4)


def test_folds_keep_groups_whole_and_spread_each_class():
    groups = np.random.default_rng(0).permutation(90) // 3
    labels = np.searchsorted([20, 25], groups, "right")

    folds, held = draw_folds(labels, groups, 5), held_out(labels, groups, 10)

    assert len(set(zip(groups, folds, strict=True))) == 30
    assert [np.bincount(folds[labels == k]).tolist() for k in range(3)] == [
        [12] * 5,
        [3] * 5,
        [3] * 5,
    ]
    assert np.bincount(labels[held]).tolist() == [6, 3, 3]
    assert len(set(groups[held])) == 4
    np.testing.assert_array_equal(draw_folds(labels, 99 - groups, 5), folds)


def test_a_class_within_one_fold_is_not_taught_to_it():
    assert is_taught(np.array([0, 0, 1, 1]), np.array([0, 1, 1, 1])).tolist() == [1, 1, 0, 0]


def test_calibration_finds_the_true_probabilities_whatever_the_class_sizes():
    random = np.random.default_rng(0)
    labels = np.repeat([0, 1, 2], [6000, 600, 600])
    points = 2 * np.eye(3)[labels] + random.normal(size=(len(labels), 3))
    scores = points / 3 + [0.5, -1, -1]

    found = fit_calibration(scores, labels)

    probabilities = softmax(scores * found.slopes + found.offsets, axis=1)
    assert np.abs(probabilities - softmax(2 * points, axis=1)).mean() < 0.01


def test_a_classifier_takes_in_its_calibration():
    by = Calibration(np.float32([1, 2, 3]), np.float32([0.5, 0, -1]))
    kernel = classifiers.KernelClassifier(
        "linear", 1, [FEATURES], np.float32([0.1]), class_signs(LABELS, 3), np.float32([1, 0, 2])
    )
    expected = kernel.scores([FEATURES]) * by.slopes + by.offsets

    both = kernel.calibrated(by), kernel.as_linear().calibrated(by)
    for calibrated in *both, both[0].as_linear():
        np.testing.assert_allclose(calibrated.scores([FEATURES]), expected, atol=1e-3)


@pytest.mark.parametrize("epoch", [EARLY_EPOCHS - 1, -1])
def test_late_rows_count_only_after_the_early_epochs(epoch):
    def weights(labels):
        signs, means = class_signs(labels, 3), [FEATURES.mean(axis=0)]
        return [*linear_svm_epochs([FEATURES], means, [0.1], signs, 1, np.arange(3))][epoch].weights

    assert np.array_equal(weights(LABELS), weights(np.r_[2, 0, 1, LABELS[3:]])) == (epoch > 0)
