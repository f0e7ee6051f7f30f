import pickle

import naive_sparse as naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import kdviewer as kd
from kdviewer.core.lazy import LazyList
from kdviewer.core.sparse import hmp as core
from kdviewer.features.hmp import HmpModel, encode, model_steps, prepare
from kdviewer.params.sparse import HmpParams

RNG = np.random.default_rng(0)
IMAGES = [RNG.random((33 + extra, 38 - extra, 3), np.float32) for extra in range(4)]
SMALL = {"patch_atoms": 12, "n_atoms": 20, "n_components": 16, "n_patches": 600}


def small(**changes):
    return kd.HMP(**{**SMALL, "max_iter": 2, **changes})


def stripes(angle, seed):
    rng = np.random.default_rng(seed)
    rows, cols = np.indices(rng.integers(24, 40, 2))
    wave = np.sin(rows * np.sin(angle) + cols * np.cos(angle) + rng.uniform(0, 6))
    return 0.3 + 0.2 * wave + 0.4 * rng.random(wave.shape)


@pytest.mark.parametrize(
    "changes",
    [
        {"layers": 1},
        {"cell_size": 4, "window": 2},
        {"cell_size": 3, "overlap": 1, "normalization": "l1", "color": "rgb"},
        {"cell_size": 2, "normalization": "none", "color": "both", "levels": 4},
        {"layers": 3, "window": 2, "random_state": 1},  # With 0, two atoms tie in one window.
    ],
)
def test_features_equal_the_window_by_window_definition(changes, monkeypatch):
    monkeypatch.setattr(core, "_BAND_VALUES", 2000)
    network = small(**{"color": "grey", **changes}).fit(IMAGES[1:]).model_.networks[-1]

    feature = encode(network, IMAGES[0]).feature

    expected = naive.hmp(prepare(network.architecture, IMAGES[0]), network)
    assert feature @ expected == pytest.approx(1, abs=1e-4)


def test_the_stages_fit_together():
    network = small(color="grey", cell_size=2).fit(IMAGES).model_.networks[0]

    encoding = encode(network, IMAGES[0])

    for layer, coded in enumerate(encoding.layers):
        side, spacing = network.architecture.field(layer)
        assert coded.shape == ((33 - side) // spacing + 1, (38 - side) // spacing + 1)
    _, signals = network.whitened_windows(1, encoding.layers[1].cells)
    again = network.pursuits[1].encode(signals, 4)
    np.testing.assert_allclose(again.values, encoding.layers[1].codes.values, atol=1e-4)
    assert len(encoding.seconds) == 4


def test_a_grid_search_tells_stripes_apart():
    labels = np.arange(24) % 3
    images = [stripes(label, seed) for seed, label in enumerate(labels)]
    pipeline = make_pipeline(small(n_components=64, n_patches=3000), LinearSVC())

    search = GridSearchCV(pipeline, {"hmp__search": ["batch", "tree"]}, cv=2).fit(images, labels)

    assert search.cv_results_["mean_test_score"].min() > 0.8  # Chance is a third.


def test_a_seed_repeats_and_a_model_survives_storage():
    hmp = small(layers=3).fit(IMAGES)
    features = hmp.transform(IMAGES)

    restored = HmpModel.from_arrays(hmp.model_.params, hmp.model_.arrays())

    np.testing.assert_allclose(restored.features(IMAGES[0]), features[0], atol=1e-5)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(hmp)).transform(IMAGES), features)
    np.testing.assert_array_equal(small(layers=3).fit_transform(IMAGES), features)
    assert not np.allclose(small(layers=3, random_state=1).fit_transform(IMAGES), features)


def test_a_dictionary_of_the_wrong_shape_is_refused():
    model = small().fit(IMAGES).model_

    with pytest.raises(kd.InputError, match=r"shape \(12, 7\), not \(12, 25\)"):
        HmpModel.from_arrays(model.params, model.arrays() | {"0.0.atoms": np.ones((12, 7), "f4")})


def test_training_reports_progress_and_reads_only_what_it_needs():
    read = set()
    endless = LazyList(lambda index: read.add(index) or IMAGES[index % 4], range(100_000))

    steps = list(
        model_steps(
            endless, HmpParams(**SMALL, color="grey", patch_size=5, cell_size=2, iterations=2)
        )
    )

    assert len(read) < 100
    assert (steps[-1].stage, steps[-1].done, steps[-1].total) == ("Layer 2: K-SVD", 2, 2)


@given(
    st.integers(1, 3),
    st.sampled_from([(1, 1), (2, 9, 3), (20, 17)]),
    st.fixed_dictionaries(
        {
            "patch_size": st.sampled_from([2, 9]),
            "patch_atoms": st.sampled_from([1, 40]),
            "cell_size": st.sampled_from([1, 9]),
            "overlap": st.integers(1, 3),
            "window": st.integers(1, 2),
            "n_components": st.sampled_from([1, 50]),
            "whitening": st.sampled_from([0, 0.5]),
            "eps": st.sampled_from([0, 100]),
            "n_atoms": st.sampled_from([1, 30]),
            "n_nonzero": st.sampled_from([1, 64]),
            "search": st.sampled_from(["batch", "tree"]),
        }
    ),
)
def test_tiny_and_flat_images_give_finite_features(layers, shape, changes):
    flat, noise = (
        np.full(shape, (0.9, 0.3, 0.1) if len(shape) == 3 else 0.3),
        np.random.default_rng(0).random(shape),
    )

    for training in (flat, noise):
        features = small(layers=layers, **changes).fit([training]).transform([flat, noise])

        assert not features[0].any()
        assert np.linalg.norm(features[1]).round(4) in (0, 1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"layers": 4}, "layers must be"),
        ({"layers": 3, "n_atoms": 5000}, "at most 2,048 atoms"),
        ({"max_iter": 0.5}, "max_iter must be"),
        ({"n_patches": 10**6, "n_components": 1024}, "over 2 GiB"),
    ],
)
def test_mistakes_are_named(changes, message):
    with pytest.raises(kd.InputError, match=message):
        kd.HMP(**changes).fit(IMAGES)
