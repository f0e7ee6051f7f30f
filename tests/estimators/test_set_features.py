import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from stripes import labelled_stripes

import kdviewer as kd

IMAGES, LABELS = labelled_stripes(6)
DESCRIPTOR = kd.KernelDescriptor(patch_size=8, stride=4, n_components=30)
SETS = DESCRIPTOR.transform(IMAGES)
TRANSFORMERS = [
    *(kd.EMK(encoder, n_words=20) for encoder in ("kmeans", "cksvd", "fourier", "bow")),
    *(kd.HierarchicalDescriptor(layers, n_words=20, n_components=60) for layers in (2, 3, 4)),
]


@pytest.mark.parametrize("transformer", TRANSFORMERS, ids=repr)
def test_a_pickled_pipeline_labels_new_images(transformer):
    pipeline = make_pipeline(DESCRIPTOR, clone(transformer), LinearSVC()).fit(IMAGES, LABELS)

    assert pickle.loads(pickle.dumps(pipeline)).score(*labelled_stripes(3, seed=1)) == 1


@pytest.mark.parametrize("transformer", TRANSFORMERS, ids=repr)
def test_flat_and_tiny_images_give_finite_features(transformer):
    sets = DESCRIPTOR.transform([np.zeros((20, 20)), np.ones((1, 1, 3))])

    assert np.isfinite(clone(transformer).fit_transform(sets)).all()


def test_grid_search_reaches_both_steps():
    pipeline = make_pipeline(DESCRIPTOR, kd.EMK(n_words=10), LinearSVC())
    grid = {"kerneldescriptor__gamma": [1, 5], "emk__pyramid": [1, 2]}

    assert GridSearchCV(pipeline, grid, cv=2).fit(IMAGES, LABELS).best_score_ == 1


@pytest.mark.parametrize(
    ("transformer", "changes"),
    [
        (
            TRANSFORMERS[1],
            {
                "gamma": 1,
                "soft": False,
                "power": 1,
                "iterations": 1,
                "samples_per_word": 2,
                "random_state": 1,
            },
        ),
        (
            TRANSFORMERS[4],
            {
                "gamma": 1,
                "gamma_p": 1,
                "grid_p": 3,
                "whitening": 0,
                "weighted": True,
                "word_dimensions": 2,
            },
        ),
    ],
)
def test_a_seed_repeats_and_every_argument_counts(transformer, changes):
    features = clone(transformer).fit_transform(SETS)

    np.testing.assert_array_equal(clone(transformer).fit_transform(SETS), features)
    np.testing.assert_allclose(np.linalg.norm(features, axis=1), 1, rtol=1e-5)
    for name, value in changes.items():
        changed = clone(transformer).set_params(**{name: value}).fit_transform(SETS)
        assert np.abs(changed - features).max() > 1e-4, name


@pytest.mark.parametrize(
    ("transformer", "data", "message"),
    [
        (kd.EMK(n_words=0), SETS, "n_words must be a whole number"),
        (kd.EMK("vlad"), SETS, "encoder must be one of"),
        (kd.EMK(), IMAGES, "Put a KernelDescriptor before"),
        (kd.EMK(), [], "list of descriptor sets"),
        (kd.HierarchicalDescriptor(n_words=4, n_components=101), SETS, "holds only 100"),
    ],
)
def test_bad_input_is_named(transformer, data, message):
    with pytest.raises(ValueError, match=message):
        transformer.fit(data)


def test_transform_needs_words_of_the_same_length():
    with pytest.raises(NotFittedError):
        kd.EMK().transform(SETS)
    with pytest.raises(ValueError, match="200 dimensions; the words have 30"):
        kd.EMK(n_words=5).fit(SETS).transform(kd.KernelDescriptor().transform(IMAGES))
