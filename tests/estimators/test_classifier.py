import numpy as np
import pytest
from hard_set import NEW, QUICK, TRAINING
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV

import kdviewer as kd

LABELS = np.array([path.parent.name for path in TRAINING])
MODEL = kd.ImageClassifier("kdes-c", QUICK)


def test_a_grid_search_reaches_parameters_by_path():
    search = GridSearchCV(MODEL, {"kpca__n_components": [1, 24]}, cv=2).fit(TRAINING, LABELS)

    poor, good = search.cv_results_["mean_test_score"]
    assert is_classifier(MODEL)
    assert poor < good
    assert search.best_estimator_.params_["kpca.n_components"] == 24
    assert MODEL.params == QUICK


@pytest.mark.parametrize("names", [(10, 2, 7), ("b", "<a>", "=c"), (True, False, False)])
def test_labels_keep_their_type_through_a_file(names, tmp_path):
    labels = np.repeat(names, 6)
    model = clone(MODEL).set_params(svm__kernel="laplacian").fit(TRAINING, labels)
    model.save(tmp_path / "model.npz")

    loaded = kd.load_model(tmp_path / "model.npz")

    scores = loaded.decision_function(NEW)
    best = scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0).astype(int)
    assert loaded.predict(TRAINING).tolist() == labels.tolist()
    assert (
        loaded.predict(NEW).tolist()
        == loaded.classes_[best].tolist()
        == model.predict(NEW).tolist()
    )
    assert clone(loaded).fit(TRAINING, labels).params_ == model.params_


def test_arrays_of_any_type_and_paths_mix_and_stay_as_they_are():
    images = [kd.read_image(path) for path in TRAINING]
    mixed = [str(TRAINING[0]), np.rint(255 * images[1]).astype(np.uint8), *images[2:]]

    scores = [clone(MODEL).fit(each, LABELS).decision_function(NEW) for each in (mixed, TRAINING)]

    np.testing.assert_allclose(*scores, atol=1e-4)
    assert all(image.flags.writeable for image in images)


@pytest.mark.parametrize(
    ("model", "images", "labels", "message"),
    [
        (kd.ImageClassifier("surf"), TRAINING, LABELS, "no method 'surf'"),
        (kd.ImageClassifier(params={"gradient.gama": 1}), TRAINING, LABELS, "Did you mean"),
        (MODEL, TRAINING, LABELS[1:], "inconsistent numbers of samples"),
        (MODEL, TRAINING, ["one"] * 18, "two or more classes"),
        (MODEL, TRAINING, np.linspace(0, 1, 18), "continuous"),
        (MODEL, ["gone.png", *TRAINING[1:]], LABELS, "Cannot read gone.png"),
        (MODEL, [np.full((9, 9), np.nan), *TRAINING[1:]], LABELS, "Image 0: .*NaN"),
        (MODEL, str(TRAINING[0]), LABELS, "list of images"),
    ],
)
def test_mistakes_are_named(model, images, labels, message):
    with pytest.raises(ValueError, match=message):
        clone(model).fit(images, labels)
