import numpy as np
import pytest
from scipy.stats import binomtest

from kdviewer.lab.confidence import image_weights, interval, is_tie


@pytest.mark.parametrize("right", [0, 17, 40])
def test_equal_lone_images_give_wilsons_interval(right):
    weights = image_weights([np.repeat([0, 1], 20)])

    expected = binomtest(right, 40).proportion_ci(method="wilson")
    assert interval(right / 40, weights, np.arange(40)) == pytest.approx(expected, abs=1e-4)


def test_neither_copies_nor_repeated_splits_narrow_it():
    truth, groups = np.repeat([0, 1], 10), np.arange(20)
    once = pytest.approx(interval(0.7, image_weights([truth]), groups))

    assert interval(0.7, image_weights([truth.repeat(5)]), groups.repeat(5)) == once
    assert interval(0.7, image_weights([truth] * 3), np.tile(groups, 3)) == once


def test_it_covers_the_truth_with_unequal_classes_and_groups():
    random, covered = np.random.default_rng(0), 0
    for _ in range(400):
        groups = np.repeat(np.arange(60), random.integers(1, 8, 60))
        weights = image_weights([(groups < 10).astype(int)])
        low, high = interval(weights @ (random.random(60) < 0.7)[groups], weights, groups)
        covered += low <= 0.7 <= high

    assert 0.92 < covered / 400 < 0.99


def test_a_tie_depends_on_the_groups_where_two_scores_disagree():
    first = np.r_[np.ones(90), np.zeros(10)]

    assert not is_tie(first, np.r_[np.ones(84), np.zeros(16)])
    assert is_tie(first, np.r_[np.zeros(16), np.ones(84)])
