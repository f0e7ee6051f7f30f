import naive_sets as naive
import numpy as np
import pytest

from kdviewer.core.encoding.hierarchy import Layer, exact_layer_kernel
from kdviewer.core.kdes.sets import DescriptorSet

FIRST, SECOND = naive.random_set(1, 15), naive.random_set(2, 20)
WORDS = np.vstack([FIRST.vectors, SECOND.vectors])


def layer(n_components, weighted=True):
    return Layer(WORDS, 2, gamma_p=3, grid_p=5, n_components=n_components, weighted=weighted)


def test_full_rank_descriptors_reproduce_the_layer_kernel():
    expected = naive.layer_kernel(FIRST, SECOND, 2, 3)
    first, second = layer(35 * 25).encode([FIRST, SECOND])

    assert exact_layer_kernel(FIRST, SECOND, 2, 3, weighted=True) == pytest.approx(expected, 1e-5)
    assert first @ second == pytest.approx(expected, rel=2e-3)


def test_factored_spectrum_is_that_of_the_kronecker_product():
    grid = np.indices((5, 5)).reshape(2, -1).T / 4
    joint = np.kron(naive.gaussian(WORDS, WORDS, 2), naive.gaussian(grid, grid, 3))

    np.testing.assert_allclose(layer(10).spectrum, np.linalg.eigvalsh(joint)[::-1], atol=1e-9)


def test_fewer_components_are_a_prefix_and_extra_ones_are_zero():
    short, long = layer(40).encode([FIRST])[0], layer(1000).encode([FIRST])[0]

    np.testing.assert_allclose(short, long[:40], atol=1e-5)
    assert not long[35 * 25 :].any()


def test_unweighted_patches_count_alike():
    even = DescriptorSet(FIRST.vectors, FIRST.centres, np.ones(15, np.float32))

    np.testing.assert_allclose(layer(50, False).encode([FIRST]), layer(50).encode([even]), 1e-6)


def test_a_window_is_described_like_a_whole_image():
    inside = (FIRST.centres >= 0.5).all(axis=1)
    corner = DescriptorSet(
        FIRST.vectors[inside], 2 * FIRST.centres[inside] - 1, FIRST.weights[inside]
    )

    windows = layer(50).describe(FIRST, extent=0.5)

    assert inside.any()
    np.testing.assert_allclose(windows.centres[[0, 4, 8]], [[0.25] * 2, [0.5] * 2, [0.75] * 2])
    np.testing.assert_allclose(windows.vectors[8], layer(50).encode([corner])[0], atol=1e-5)
    assert windows.weights[8] == pytest.approx(corner.weights.mean())
