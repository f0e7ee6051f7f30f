import naive_sets as naive
import numpy as np
from scipy.optimize import approx_fprime

from kdviewer.core.encoding.fisher import learn_mixture, with_places


def test_fisher_vector_is_the_scaled_gradient_of_the_log_likelihood():
    mixture = learn_mixture(with_places(naive.random_set(0, 900)).vectors, 3, dimensions=2)
    patches = naive.random_set(1, 600)
    points = ((with_places(patches).vectors - mixture.origin) @ mixture.axes).astype(float)
    deviations = np.sqrt(mixture.variances)

    def likelihood(flat):
        means, spreads = np.hsplit(flat.reshape(3, 8), 2)
        return naive.mixture_log_likelihood(points, means, spreads, mixture.priors[:, 0])

    start = np.hstack([mixture.means, deviations]).astype(float)
    gradient = approx_fprime(start.ravel(), likelihood).reshape(3, 8)
    expected = gradient * np.hstack([deviations, deviations / np.sqrt(2)]) / np.sqrt(mixture.priors)
    np.testing.assert_allclose(mixture.encode(patches), expected, atol=1e-4)


def test_planted_gaussians_are_recovered():
    random = np.random.default_rng(0)
    samples = random.normal(0, 0.1, (4000, 4)).astype(np.float32)
    samples[random.random(4000) < 0.25, 0] += 3

    mixture = learn_mixture(samples, 2, dimensions=2)

    np.testing.assert_allclose(np.sort(mixture.priors[:, 0]), [0.25, 0.75], atol=0.02)


def test_identical_samples_give_a_finite_vector():
    mixture = learn_mixture(np.ones((5, 8), np.float32), 16, dimensions=64)

    assert np.isfinite(mixture.encode(naive.random_set(0))).all()
