import numpy as np
import pytest
from hard_set import NEW, QUICK, TRAINING

import kdviewer as kd
from kdviewer.features.methods import METHODS, parts_of
from kdviewer.features.views import PartEncoder, View, parts_in

LABELS = [path.parent.name for path in TRAINING]
IMAGE = kd.read_image(NEW[0])[:36, :30]


@pytest.mark.parametrize("method", ["pixels", "hog", "kdes-g", "hkdes", "fisher", "hmp"])
@pytest.mark.parametrize(("symmetry", "n_alike"), [("auto", 0), ("mirror", 1), ("turns", 3)])
def test_features_have_the_symmetry_asked_for_and_no_more(method, symmetry, n_alike):
    model = kd.ImageClassifier(method, QUICK | {"image.symmetry": symmetry}).fit(TRAINING, LABELS)

    upright, *others = model.transform([IMAGE, IMAGE[:, ::-1], IMAGE[::-1], np.rot90(IMAGE)])

    alike = [np.abs(other - upright).max() < 1e-4 for other in others]
    assert alike == [index < n_alike for index in range(3)]


def test_whole_pooling_gives_the_features_of_a_method_without_a_pyramid():
    model = kd.ImageClassifier("kdes-g+hmp", QUICK).fit(TRAINING, LABELS)._model
    flat = model.params.updated({"emk.pyramid": 1, "hmp.levels": 1})

    def features(params, view):
        extractors = parts_of(model.method, params)
        return PartEncoder(extractors, model.learned, parts_in(extractors, [view]))([IMAGE])

    wholes = features(model.params, View(whole=True))
    for whole, expected in zip(wholes, features(flat, View()), strict=True):
        networks = [np.split(rows[0], 2) for rows in (whole, expected)]
        for got, wanted in zip(*networks, strict=True):
            assert np.corrcoef(got, wanted)[0, 1] > 0.999


@pytest.mark.parametrize("method", METHODS)
def test_lengths_are_known_before_training(method):
    model = kd.ImageClassifier(method, QUICK).fit(TRAINING, LABELS)._model
    extractors = parts_of(method, model.params)

    lengths = [extractors[i].n_features(v.whole) for i, v in parts_in(extractors, model.views)]

    assert lengths == [part.shape[1] for part in model.blank_features()]
