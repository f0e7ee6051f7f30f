from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from folders import read_folder
from hard_set import NEW, QUICK, TRAINING, write_hard_set
from naive_evidence import scores_without
from PIL import Image
from scipy.special import logsumexp
from stripes import ANGLES, labelled_stripes, stripes
from stripes import QUICK as QUICK_STRIPES

import kdviewer as kd
from kdviewer.core.svm.classifiers import LinearClassifier
from kdviewer.errors import InputError
from kdviewer.features.methods import METHODS, parts_of
from kdviewer.features.params import MethodParams
from kdviewer.features.views import View, parts_in
from kdviewer.lab.evidence.maps import Evidence, read_evidence
from kdviewer.lab.evidence.pictures import overlay, picture_paths, picture_steps
from kdviewer.lab.model_file import load_model
from kdviewer.lab.training import training_steps
from kdviewer.progress import finish

STORED = Path(__file__).parents[1] / "stored"
IMAGE = kd.read_image(NEW[0])[:34, :40].copy()
MASK = np.zeros(IMAGE.shape[:2], bool)
MASK[:19, 3:22] = MASK[24:, 30:] = True
CASES = [
    *((method, {}) for method in METHODS),
    ("kdes-g", {"emk.encoder": "bow", "emk.pyramid": 3, "svm.kernel": "intersection"}),
    ("kdes-g", {"emk.encoder": "fourier", "emk.soft": False, "emk.pyramid": 4}),
    ("kdes-a+hog", {"svm.kernel": "laplacian"}),
    ("hkdes", {"hkdes.layers": 3, "hkdes.weighted": True}),
    ("hkdes", {"hkdes.layers": 4}),
    ("hmp", {"hmp.layers": 1}),
    ("hmp", {"hmp.layers": 3, "hmp.levels": 4}),
    ("kdes-s+hmp+lbp+pixels+hog", {"image.symmetry": "turns"}),
]


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    folder = read_folder(write_hard_set(tmp_path_factory.mktemp("hard")))
    trained = cache(lambda method, params: finish(training_steps(folder, method, params)))
    return lambda method, changes=None: trained(
        method, MethodParams().updated(QUICK | (changes or {}))
    )


def check_against_dropping(model, image=IMAGE, mask=MASK):
    found = Evidence(model, image)
    expected = scores_without(model, image, mask)

    np.testing.assert_allclose(found.scores, model.scores([image])[0], atol=2e-3)
    np.testing.assert_allclose(found.without(mask), expected, atol=2e-3)
    assert np.abs(expected - found.scores).max() > 0.01
    assert np.isfinite(found.without(np.ones_like(mask))).all()
    return found


@pytest.mark.parametrize(("method", "changes"), CASES, ids=str)
def test_leaving_out_equals_dropping_the_patches_and_encoding_again(train, method, changes):
    model = train(method, changes)
    found = check_against_dropping(model)

    window, step = np.zeros_like(MASK), found._step
    centre = 16 // step * step
    window[centre - step : centre + step, centre - step : centre + step] = True
    falls = finish(found._fall_steps())[:, centre // step - 1, centre // step - 1]
    for only, fall in zip([*range(len(found.part_names)), None], falls, strict=True):
        expected = found.scores - scores_without(model, IMAGE, window, only)
        np.testing.assert_allclose(fall, expected, atol=2e-3)


def test_every_view_leaves_out_the_same_place(train):
    model, random = train("best"), np.random.default_rng(0)
    views = [View("turns"), View("mirror", half=True), View("turns", whole=True), View(half=True)]
    extractors = parts_of("best", model.params)
    lengths = [extractors[i].n_features(view.whole) for i, view in parts_in(extractors, views)]
    weights = [random.normal(size=(3, length)).astype("f4") for length in lengths]
    classifier = LinearClassifier(weights, np.zeros(3, "f4"))

    check_against_dropping(replace(model, views=dict.fromkeys(views, 0.25), classifier=classifier))


@pytest.mark.parametrize("name", ["model", "models/baselines", "models/cksvd-laplacian"])
def test_stored_models_give_evidence(name):
    found = check_against_dropping(load_model(STORED / f"{name}.npz"))

    assert found.contributions().any()
    assert found.map(0).any()


@pytest.mark.parametrize("shape", [(1, 1), (3, 40), (9, 7, 3)])
def test_tiny_and_flat_images_have_finite_maps(train, shape):
    found = Evidence(train("best+hkdes+lbp+hog+pixels"), np.full(shape, 0.5, "f4"))

    assert found.map(1).shape == shape[:2]
    assert np.isfinite(found.part_maps(1)).all()


def test_the_parts_maps_add_up_under_a_linear_classifier(train):
    found = Evidence(train("best"), IMAGE)

    assert found.part_names == [
        *("Gradient", "Colour", "Shape", "Gradient (Fisher)", "Shape (Fisher)", "HMP")
    ]
    np.testing.assert_allclose(found.part_maps(2).sum(axis=0), found.map(2), atol=1e-4)


def test_the_odds_weights_are_the_slope_of_the_log_odds(train):
    found, nudge = Evidence(train("kdes-a"), IMAGE), np.array([0.01, -0.02, 0.015])

    def log_odds(scores):
        return scores[1] - logsumexp(scores[[0, 2]])

    change = log_odds(found.scores + nudge) - log_odds(found.scores)
    assert found.odds_weights(1) @ nudge == pytest.approx(change, abs=1e-4)


@pytest.mark.parametrize("solver", ["linear", "intersection", "streaming"])
def test_contributions_are_measured_from_the_average_training_image(train, solver, monkeypatch):
    if solver == "streaming":
        monkeypatch.setattr("kdviewer.lab.training.MOST_FOR_GRAM", 2)
    model = train("kdes-a", {"svm.c": 2} if solver == "streaming" else {"svm.kernel": solver})
    found = [read_evidence(model, path)[0] for path in TRAINING]
    scores = np.array([each.scores for each in found])
    contributions = np.array([each.contributions() for each in found])

    np.testing.assert_allclose(contributions.mean(axis=0), 0, atol=5e-3)
    np.testing.assert_allclose(contributions.sum(axis=1), scores - scores.mean(axis=0), atol=5e-3)


def test_the_steps_can_be_stopped_and_taken_again(train):
    model = train("kdes-g")
    found = Evidence(model, IMAGE)
    steps = found.steps()
    first = next(steps)
    steps.close()

    assert first.done < first.total
    np.testing.assert_allclose(
        found.map(0), finish(Evidence(model, IMAGE).steps()).map(0), atol=1e-5
    )


def test_a_mask_of_another_size_is_refused(train):
    with pytest.raises(InputError, match="mask's shape"):
        Evidence(train("kdes-g"), IMAGE).without(MASK.T)


@pytest.fixture(scope="module")
def classifier():
    params = QUICK_STRIPES | {"image.max_size": 48}
    return kd.ImageClassifier("kdes-g", params).fit(*labelled_stripes())


@pytest.mark.parametrize("names", [("across", "down"), ("down", "across")])
def test_each_half_speaks_for_its_own_class(classifier, names):
    random = np.random.default_rng(1)
    image = np.hstack([stripes(ANGLES[name], random) for name in names])

    left, right = (classifier.evidence(image, name) for name in names)

    assert left[:, :24].mean() > 0 > left[:, 24:].mean()
    assert right[:, 24:].mean() > 0 > right[:, :24].mean()


def test_the_classifier_gives_a_map_at_the_images_own_size(classifier, tmp_path):
    image = stripes(ANGLES["down"], np.random.default_rng(1), 90)[:60]
    Image.fromarray(image).save(path := tmp_path / "large.png")

    found = classifier.evidence(path)

    assert found.shape == (60, 90)
    label = classifier.predict([image])[0]
    np.testing.assert_allclose(found, classifier.evidence(image, label), atol=1e-4)
    with pytest.raises(InputError, match=r"no class 0\. Choose from 'across', 'down'"):
        classifier.evidence(image, 0)


def test_the_overlay_is_warm_for_and_cool_against():
    grey = np.full((1, 3), 0.5, "f4")

    warm, plain, cool = overlay(grey, np.array([[2.0, 0, -2]]))[0]

    assert warm[0] > 0.5 > warm[2]
    assert cool[2] > 0.5 > cool[0]
    assert (plain == 0.5).all()
    assert 0.5 < overlay(grey, np.array([[2.0, 0, -2]]), limit=8)[0, 0, 0] < warm[0]
    assert (overlay(grey, np.zeros((1, 3))) == 0.5).all()


def test_a_picture_of_a_thumbnail_is_enlarged(train, tmp_path):
    model, path = train("kdes-a"), tmp_path / "image.png"
    Image.open(NEW[0]).save(path)

    finish(picture_steps(model, picture_paths([path], tmp_path)))

    picture = np.asarray(Image.open(tmp_path / f"{path.stem}-evidence.png"), int)
    assert picture.shape == (280, 280, 3)
    assert (picture[..., 0] - picture[..., 2]).max() > 100
