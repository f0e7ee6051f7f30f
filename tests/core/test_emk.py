from itertools import pairwise

import naive_sets as naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist, pdist

from kdviewer.core.encoding import emk
from kdviewer.core.encoding.cksvd import cksvd_objective, cksvd_steps
from kdviewer.core.encoding.codebook import kmeans, learn_codebook, sample_descriptors
from kdviewer.core.encoding.gaussian import GaussianBasis
from kdviewer.core.encoding.pyramid import Pyramid
from kdviewer.errors import InputError

FIRST, SECOND = naive.random_set(1), naive.random_set(2, 55)


def similarity(encoder):
    first, second = encoder.encode([FIRST, SECOND], Pyramid(1))[:, 0]
    return first @ second


@given(st.integers(1, 700), st.integers(1, 40), st.integers(1, 30), st.floats(0.01, 10))
def test_fast_kernels_match_the_definition(count, n_words, dimensions, gamma):
    vectors = naive.random_set(0, count, dimensions).vectors
    words = naive.random_set(1, n_words, dimensions).vectors
    basis, expected = GaussianBasis(words, gamma), naive.gaussian(vectors, words, gamma)
    groups = np.arange(count) % 3

    np.testing.assert_allclose(basis.kernels(vectors), expected, rtol=1e-4, atol=1e-15)
    sums = [expected[groups == group].sum(axis=0) for group in range(3)]
    np.testing.assert_allclose(basis.sums(vectors, groups, 3), sums, rtol=1e-4, atol=1e-12)


def test_words_in_a_subspace_still_give_the_exact_kernel():
    samples = naive.random_set(0, 2000, 30).vectors
    words = learn_codebook(samples, 100, dimensions=4).words

    assert np.linalg.matrix_rank(words - words.mean(axis=0), tol=1e-4) == 4
    np.testing.assert_allclose(
        GaussianBasis(words, 1).kernels(samples), naive.gaussian(samples, words, 1), rtol=1e-4
    )


def test_kmeans_ends_near_a_fixed_point_and_improves_on_its_start():
    samples = naive.random_set(0, 3000, 2).vectors
    words = kmeans(samples, 10)
    nearest = cdist(samples, words).argmin(axis=1)

    means = [samples[nearest == word].mean(axis=0) for word in range(10)]
    np.testing.assert_allclose(words, means, atol=0.02)
    errors = [cdist(samples, z, "sqeuclidean").min(axis=1).mean() for z in (words, samples[:10])]
    assert errors[0] < 0.7 * errors[1]


def test_spread_is_the_mean_squared_distance():
    samples = naive.random_set(0, 1000).vectors
    expected = pdist(samples, "sqeuclidean").mean()

    assert learn_codebook(samples, 5, 2).spread == pytest.approx(expected, rel=0.002)


def test_repeated_samples_do_not_use_up_the_words():
    samples = np.vstack([np.zeros((40, 6), np.float32), FIRST.vectors])

    assert len(np.unique(kmeans(samples, 20), axis=0)) == 20


@pytest.mark.parametrize("samples", [np.zeros((50, 6), np.float32), FIRST.vectors[:3]])
def test_more_words_than_distinct_samples_give_finite_features(samples):
    codebook = learn_codebook(samples, 30, 64)
    features = emk.ProjectedKernel(codebook.words, codebook.gamma(2)).encode([FIRST], Pyramid(2))

    assert features.shape == (1, 5, 30)
    assert np.isfinite(features).all()


def test_sampling_is_seeded_and_draws_from_every_set():
    sets = [naive.random_set(seed) for seed in range(5)]
    samples = sample_descriptors(sets, 50, seed=3)

    np.testing.assert_array_equal(samples, sample_descriptors(sets, 50, seed=3))
    assert [(cdist(samples, each.vectors) == 0).sum() for each in sets] == [10] * 5


def test_a_sample_too_large_for_memory_is_refused():
    with pytest.raises(InputError, match="1,000,000 descriptors of 400 dimensions"):
        sample_descriptors([naive.random_set(0, 1000, 400)] * 1000, 10**6, seed=0)


@pytest.mark.parametrize(("finest", "levels"), [(1, [1]), (3, [1, 2, 3]), (4, [1, 2, 4])])
def test_features_are_whitened_cell_means(finest, levels):
    patches, words = naive.random_set(3, 30), naive.random_set(4, 300).vectors
    root = np.linalg.cholesky(naive.gaussian(words, words, 3) + emk.JITTER * np.eye(300))
    values = np.linalg.solve(root, naive.gaussian(words, patches.vectors, 3)).T

    features = emk.ProjectedKernel(words, 3).encode([patches], Pyramid(finest))[0]

    expected = naive.pyramid_means(values, patches.centres, levels)
    np.testing.assert_allclose(features, expected, atol=1e-5)


def test_soft_cells_weigh_patches_by_their_distance():
    pyramid = Pyramid(2, soft=True)
    tiles = pyramid.tiles(np.array([[0.1, 0.1], [0.1, 0.4]]))
    one_hot = (np.arange(pyramid.n_tiles)[:, None] == tiles).astype(np.float32)

    expected = [[0.5, 0.5], [1 / 1.75, 0.75 / 1.75], [0, 1], [0, 0], [0, 0]]
    np.testing.assert_allclose(pyramid.means(one_hot, tiles), expected, rtol=1e-6)


def test_emk_is_exact_when_every_descriptor_is_a_word():
    exact = naive.gaussian(FIRST.vectors, SECOND.vectors, 2).mean()
    words = np.vstack([FIRST.vectors, SECOND.vectors])

    assert emk.sum_match_kernel(FIRST.vectors, SECOND.vectors, 2) == pytest.approx(exact)
    assert similarity(emk.ProjectedKernel(words, 2)) == pytest.approx(exact, rel=1e-4)


def test_random_fourier_features_approach_the_kernel():
    exact = naive.gaussian(FIRST.vectors, SECOND.vectors, 1).mean()

    assert similarity(emk.RandomFourier(6, 20_000, 1, seed=0)) == pytest.approx(exact, rel=0.03)


def test_bag_of_words_counts_pairs_that_share_a_word():
    words = naive.random_set(5, 7).vectors
    first, second = (cdist(each.vectors, words).argmin(axis=1) for each in (FIRST, SECOND))

    assert similarity(emk.BagOfWords(words)) == pytest.approx(np.mean(first[:, None] == second))


def test_power_keeps_signs_and_zeros():
    features = np.array([[9, -16, 0], [0, 0, 0]], np.float32)

    expected = [[0.6, -0.8, 0], [0, 0, 0]]
    np.testing.assert_allclose(emk.power_normalize(features, 0.5), expected, rtol=1e-6)


@pytest.mark.parametrize("power", [0.05, 0.3, 0.9])
def test_power_agrees_with_numpy_over_many_magnitudes(power):
    random = np.random.default_rng(0)
    features = np.float32(random.normal(size=(3, 37)) * 10 ** random.uniform(-12, 6, (3, 37)))

    raised = np.sign(features) * np.abs(features.astype(float)) ** power
    expected = raised / np.linalg.norm(raised, axis=1, keepdims=True)
    np.testing.assert_allclose(emk.power_normalize(features, power), expected, rtol=1e-5)


def test_cksvd_gradient_matches_finite_differences():
    samples, words = FIRST.vectors, SECOND.vectors[:5].astype(float)

    def objective(flat):
        return cksvd_objective(samples, flat.reshape(words.shape), 1.5)[0]

    gradient = cksvd_objective(samples, words, 1.5)[1]
    np.testing.assert_allclose(gradient.ravel(), approx_fprime(words.ravel(), objective), atol=1e-6)


def test_cksvd_lowers_the_projection_error():
    steps = list(cksvd_steps(FIRST.vectors, kmeans(FIRST.vectors, 5), 2, iterations=6))
    to_words = naive.gaussian(steps[-1].words, FIRST.vectors, 2)
    codes = np.linalg.solve(naive.gaussian(steps[-1].words, steps[-1].words, 2), to_words)

    assert [step.iteration for step in steps] == list(range(7))
    assert all(later.objective < earlier.objective for earlier, later in pairwise(steps))
    assert steps[-1].objective == pytest.approx(1 - (codes * to_words).sum(0).mean(), rel=1e-4)
