from pathlib import Path

import numpy as np
import pytest
from hard_set import QUICK
from stripes import labelled_stripes

import kdviewer as kd
from kdviewer.errors import InputError
from kdviewer.features.params import MethodParams
from kdviewer.io.dataset.summary import dataset_of
from kdviewer.lab import adapting, training
from kdviewer.lab.disk_cache import DiskCache
from kdviewer.progress import finish


def turned_patterns(per_class, seed):
    """Waves of three lengths, which run down or across by chance."""
    random, labels = np.random.default_rng(seed), np.repeat([0, 1, 2], per_class)
    cols = np.indices((24, 24))[1]
    waves = [0.5 + 0.3 * np.sin((0.5 + 0.4 * k) * cols + random.uniform(0, 7)) for k in labels]
    noisy = [np.clip(wave + random.normal(0, 0.05, wave.shape), 0, 1) for wave in waves]
    return [np.rot90(image, random.integers(4)) for image in noisy], labels


def slopes(per_class, seed):
    """Stripes whose class is the way that they lean, which a mirror changes."""
    images = [
        image
        for image, name in zip(*labelled_stripes(2 * per_class, seed), strict=True)
        if name == "slanted"
    ]
    labels = np.arange(len(images)) % 2
    return [image[:, ::-1] if k else image for image, k in zip(images, labels, strict=True)], labels


@pytest.fixture(params=["all views", "a sample first", "streaming"])
def size_range(request, monkeypatch):
    if request.param != "all views":
        monkeypatch.setattr(adapting, "MOST_FOR_ALL_VIEWS", 12)
    if request.param == "streaming":
        monkeypatch.setattr(training, "MOST_FOR_GRAM", 13)
    return request.param


@pytest.mark.parametrize(("make", "symmetry"), [(turned_patterns, "turns"), (slopes, "none")])
def test_best_finds_the_symmetry_of_the_classes(make, symmetry, size_range, tmp_path):
    fitted = kd.ImageClassifier("best", QUICK).fit(*make(7, 0))
    fitted.save(tmp_path / "model.npz")
    loaded, (new, labels) = kd.load_model(tmp_path / "model.npz"), make(5, 1)

    views = loaded._model.views
    assert sum(share for view, share in views.items() if view.symmetry == symmetry) > 0.9
    assert len(views) == 1 or size_range != "streaming"
    assert loaded.score(new, labels) == 1
    np.testing.assert_allclose(loaded.predict_proba(new), fitted.predict_proba(new), atol=1e-5)
    assert loaded.notes_ == fitted.notes_
    assert ("turned" in loaded.notes_[0]) == (symmetry == "turns")


@pytest.mark.parametrize("kernel", ["linear", "laplacian"])
def test_best_keeps_to_a_given_symmetry(kernel):
    params = QUICK | {"image.symmetry": "mirror", "svm.kernel": kernel}

    model = kd.ImageClassifier("best", params).fit(*turned_patterns(4, 0))

    assert {view.symmetry for view in model._model.views} == {"mirror"}


def test_best_trains_on_one_image_of_each_class():
    images, labels = turned_patterns(1, 0)

    assert kd.ImageClassifier("best", QUICK).fit(images, labels).score(images, labels) == 1


def test_the_first_best_chose_nothing_and_has_no_probabilities():
    model = kd.load_model(Path(__file__).parents[1] / "stored" / "models" / "best.npz")

    assert (model.notes_, model.params_["image.symmetry"]) == ([], "none")
    with pytest.raises(InputError, match="Train it again"):
        model.predict_proba([np.zeros((9, 9))])


def test_too_large_a_model_is_refused_at_once_but_can_be_evaluated(monkeypatch, tmp_path):
    monkeypatch.setattr(training, "MAX_NPZ_BYTES", 1000)
    dataset, params = dataset_of(*turned_patterns(3, 0), "abc"), MethodParams().updated(QUICK)

    with pytest.raises(InputError, match=r"too large to save.*--image\.symmetry none"):
        next(training.training_steps(dataset, "best", params))

    cache = DiskCache(tmp_path, limit=1)  # The features must also outlast the trimming.
    trained = finish(training.train_and_extract(dataset, "best", params, [np.arange(9)], cache))
    scores = trained.model.classifier.scores(trained.features[0])
    assert scores.argmax(axis=1).tolist() == dataset.labels.tolist()
