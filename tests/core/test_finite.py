import numpy as np
import pytest

import kdviewer as kd
from kdviewer.core.kdes.kernels import directions

RNG = np.random.default_rng(0)
SAMPLES = {
    "orientation": directions(np.linspace(0, 1, 721)),
    "position": np.linspace(0, 1, 201)[:, None].repeat(2, axis=1),
    "color": np.vstack([np.linspace(0, 1, 201)[:, None].repeat(3, axis=1), RNG.random((300, 3))]),
    "pattern": RNG.integers(2, size=(300, 8)).astype(float),
}


@pytest.mark.parametrize(("name", "size"), [("orientation", 10), ("position", 3), ("color", 3)])
def test_the_finite_kernel_is_the_projection_onto_its_basis(name, size):
    finite, x = kd.finite_kernel(name, 4, size), SAMPLES[name]

    to_basis = finite.kernel(x, finite.points)
    expected = to_basis @ np.linalg.solve(finite.kernel(finite.points, finite.points), to_basis.T)
    assert np.allclose(finite.approximate(x, x), expected)


@pytest.mark.parametrize(
    ("name", "size"), [("orientation", 10), ("position", 3), ("color", 4), ("pattern", 93)]
)
def test_the_worst_error_is_the_worst_over_many_pairs(name, size):
    finite, x = kd.finite_kernel(name, 2, size), SAMPLES[name]

    found = np.abs(finite.approximate(x, x) - finite.kernel(x, x)).max()

    assert kd.worst_error(name, 2, size) == pytest.approx(found, rel=1e-3)
