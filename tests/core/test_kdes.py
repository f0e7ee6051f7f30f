from functools import partial

import naive_kdes as naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kdviewer.core.kdes.attributes import Color, Gradient, Histogram, PixelAttribute, Shape
from kdviewer.core.kdes.dense import describe_grid, describe_patches, describe_sets
from kdviewer.core.kdes.exact import match_kernel
from kdviewer.core.kdes.factors import line_factor, scattered_factor, tie_groups
from kdviewer.core.kdes.histograms import clip_like_sift, histogram_filters
from kdviewer.core.kdes.kernels import Binning, Gaussian
from kdviewer.core.kdes.kpca import JointBasis, solve_kpca

KINDS = {"gradient": Gradient(5, 25, 0.8), "color": Color(4, 5), "shape": Shape(2, 0.2)}
CORNERS = np.array([(0, 0), (8, 16), (24, 40), (48, 64)])


def full_rank(attribute, gamma_p=3.0, grid_p=5):
    basis = JointBasis(attribute, gamma_p, grid_p)
    return solve_kpca(basis, basis.size, False)


def naive_gram(measured, eps, kernel, size=16):
    patches = [naive.patch(*measured, corner, size, eps) for corner in CORNERS]
    return np.array([[naive.match_kernel(p, q, kernel, 3) for q in patches] for p in patches])


def at_corners(image, bank):
    return describe_grid(image, bank, 8).vectors[tuple(CORNERS.T // 8)]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("in_colour", [False, True])
def test_pixel_attributes_follow_their_definitions(kind, in_colour, photo):
    image = photo if in_colour else photo[..., 1]
    values, weights = naive.attribute(kind, image)

    pixels = KINDS[kind].measure(image)

    vectors = KINDS[kind].vectors(pixels.readings.reshape(weights.size, -1))
    clear = weights.ravel() > 1e-3
    assert pixels.weights == pytest.approx(weights, abs=1e-6)
    assert vectors[clear] == pytest.approx(values.reshape(weights.size, -1)[clear], abs=1e-3)


def test_a_unit_step_has_a_gradient_of_one():
    step = np.repeat([[0.0] * 4 + [1.0] * 4], 8, axis=0)

    assert KINDS["gradient"].measure(step).weights.max() == pytest.approx(1)


@pytest.mark.parametrize(
    ("kind", "tolerance"), [("gradient", 0.003), ("shape", 0.003), ("color", 0.02)]
)
def test_full_rank_inner_products_equal_the_match_kernel(kind, tolerance, photo):
    attribute = KINDS[kind]
    kernel = partial(naive.gaussian, gamma=attribute.gamma)

    descriptors = at_corners(photo, full_rank(attribute).filters(16))

    expected = naive_gram(naive.attribute(kind, photo), attribute.eps, kernel)
    assert descriptors @ descriptors.T == pytest.approx(expected, rel=tolerance)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [5, 16])
def test_the_fast_exact_kernel_equals_the_naive_one(kind, size, photo):
    attribute = KINDS[kind]
    pairs = np.indices((4, 4)).reshape(2, -1).T

    values = match_kernel(attribute.measure(photo).patches(CORNERS, size), pairs, attribute, 3)

    kernel = partial(naive.gaussian, gamma=attribute.gamma)
    expected = naive_gram(naive.attribute(kind, photo), attribute.eps, kernel, size)
    assert values == pytest.approx(expected.ravel(), rel=1e-4)


def naive_votes(angles, soft):
    if soft:
        return np.maximum(np.cos(angles - 2 * np.pi * np.arange(8) / 8), 0) ** 9
    return (np.floor(angles / (2 * np.pi) * 8) % 8 == np.arange(8)).astype(float)


@pytest.mark.parametrize("soft", [False, True])
def test_histograms_are_match_kernels_too(soft, photo):
    angles, magnitudes = naive.gradient(photo)

    descriptors = at_corners(photo, full_rank(Histogram(Binning(8, soft), 0.8)).filters(16))

    votes = naive_votes(angles[..., None], soft)
    expected = naive_gram((votes, magnitudes), 0.8, lambda a, b: a @ b.T)
    assert descriptors @ descriptors.T == pytest.approx(expected, rel=0.003)


def test_hog_sums_the_votes_of_each_cell(photo):
    angles, magnitudes = naive.gradient(photo)
    votes, weights = naive.patch(naive_votes(angles[..., None], False), magnitudes, (8, 16), 16, 1)

    hog = at_corners(photo, histogram_filters(16, soft=False))[1]

    cells = (votes * weights[:, None]).reshape(4, 4, 4, 4, 8).sum(axis=(1, 3))
    assert hog == pytest.approx(cells.ravel(), abs=1e-5)


def test_sift_is_clipped_to_unit_length_and_faint_patches_stay_short():
    strong, faint, flat = clip_like_sift(np.array([[30, 40, 5], [0.03, 0.04, 0], [0, 0, 0]]))

    assert strong == pytest.approx([2 / 3, 2 / 3, 1 / 3], abs=0.01)
    assert np.linalg.norm(faint) == pytest.approx(0.05)
    assert not flat.any()


def test_a_users_attribute_goes_through_the_same_engine(photo):
    red, weights = (lambda image: image[..., 0]), (lambda image: image[..., 1])
    attribute = PixelAttribute(red, np.linspace(0, 1, 12), 6, weights, eps=0.5)

    descriptors = at_corners(photo, full_rank(attribute).filters(16))

    expected = naive_gram((red(photo), weights(photo)), 0.5, partial(naive.gaussian, gamma=6))
    assert descriptors @ descriptors.T == pytest.approx(expected, rel=0.003)


@pytest.mark.parametrize("centred", [False, True])
@pytest.mark.parametrize(
    ("kind", "attribute", "grid_p"),
    [("gradient", Gradient(5, 12, 0.8), 4), ("color", Color(4, 3), 3), ("shape", Shape(2, 0.2), 2)],
)
def test_factored_kpca_equals_the_dense_eigenproblem(kind, attribute, grid_p, centred, photo):
    values, describe = naive.dense_kpca(
        attribute.factor.points, attribute.gamma, grid_p, 3, centred
    )
    count = np.searchsorted(tie_groups(values), 14)  # Whole tied blocks only.

    kpca = solve_kpca(JointBasis(attribute, 3, grid_p), int(count), centred)

    measured = naive.attribute(kind, photo)
    patches = [naive.patch(*measured, corner, 16, attribute.eps) for corner in CORNERS]
    expected = np.array([describe(patch, count) for patch in patches])
    descriptors = at_corners(photo, kpca.filters(16))
    assert kpca.rank == len(values) - centred
    assert kpca.spectrum == pytest.approx(values[: kpca.rank], abs=1e-10)
    assert descriptors @ descriptors.T == pytest.approx(expected @ expected.T, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("centred", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_rounding_does_not_reorder_or_flip_components(kind, centred, photo):
    def describe(gamma_p):
        return at_corners(
            photo, solve_kpca(JointBasis(KINDS[kind], gamma_p, 5), 200, centred).filters(16)
        )

    assert describe(3 + 1e-13) == pytest.approx(describe(3.0), abs=1e-5)


def test_tied_vectors_of_a_users_basis_survive_rounding():
    points = naive.grid(3, 2)
    noise = np.random.default_rng(0).normal(0, 1e-14, points.shape)

    first, second = (scattered_factor(p, Gaussian(2)).vectors for p in (points, points + noise))

    assert first == pytest.approx(second, abs=1e-8)


def test_a_nearly_diagonal_kernel_still_has_definite_vectors():
    sine = np.sin(np.pi * np.arange(1, 5) / 5)

    assert line_factor(4, 1000.0).vectors[:, 0] == pytest.approx(sine / np.linalg.norm(sine))


def test_components_past_the_rank_are_zero(photo):
    kpca = solve_kpca(JointBasis(Gradient(0.01, 25, 0.8), 0.01, 5), 200, False)

    descriptors = at_corners(photo, kpca.filters(16))

    assert kpca.rank < 200 == descriptors.shape[1]
    assert descriptors[:, 0].all()
    assert not descriptors[:, kpca.rank :].any()


@given(
    kind=st.sampled_from(list(KINDS)),
    shape=st.tuples(st.integers(20, 300), st.integers(20, 300)),
    size=st.integers(2, 20),
    stride=st.integers(3, 40),
    centred=st.booleans(),
)
def test_tiles_leave_no_seams(kind, shape, size, stride, centred):
    image = np.random.default_rng(0).random((*shape, 3), np.float32)
    bank = solve_kpca(JointBasis(KINDS[kind], 3, 5), 30, centred).filters(size)

    (vectors,), (centres,), (weights,) = describe_sets(image[None], [bank], stride)

    corners = np.rint(centres * shape - size / 2).astype(int)
    patches = KINDS[kind].measure(image).patches(corners, size)
    assert np.allclose(vectors, describe_patches(patches, bank), atol=1e-5)
    assert np.allclose(weights, patches.weights.reshape(len(corners), -1).mean(axis=1))


@given(
    gamma=st.sampled_from([0.001, 0.01, 100, 1000]),
    gamma_p=st.sampled_from([0.001, 3, 1000]),
    grid=st.sampled_from([2, 10]),
    grid_p=st.sampled_from([1, 10]),
    centred=st.booleans(),
    level=st.sampled_from([0, 0.5, 1, None]),
)
def test_the_ends_of_every_range_stay_finite(gamma, gamma_p, grid, grid_p, centred, level, photo):
    image = photo[:9, :9] if level is None else np.full((9, 9), level)
    for attribute in Gradient(gamma, grid, 0), Color(gamma, grid), Shape(gamma, 0):
        kpca = solve_kpca(JointBasis(attribute, gamma_p, grid_p), 2, centred)

        lengths = np.linalg.norm(describe_grid(image, kpca.filters(8), 1).vectors, axis=-1)

        assert (lengths <= 8 * 1.001).all()  # A projection is never longer than the feature.
