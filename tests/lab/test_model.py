from pathlib import Path

import numpy as np
import pytest
from folders import read_folder
from stripes import QUICK, labelled_stripes, write_stripes

from kdviewer.errors import InputError
from kdviewer.features.params import MethodParams
from kdviewer.io.formats import read_npz, write_npz
from kdviewer.lab.model_file import load_model, save_model
from kdviewer.lab.training import training_steps
from kdviewer.progress import finish

STORED = Path(__file__).parents[1] / "stored" / "model.npz"
IMAGES, LABELS = labelled_stripes(3, seed=5)


@pytest.mark.parametrize(
    ("method", "changes"),
    [
        ("best+pixels", {}),
        ("hkdes", {"hkdes.layers": 3}),
        ("sift+hog", {"svm.kernel": "laplacian", "emk.encoder": "fourier"}),
    ],
)
def test_a_saved_model_labels_new_images(tmp_path, method, changes):
    folder = read_folder(write_stripes(tmp_path / "stripes"))
    model = finish(training_steps(folder, method, MethodParams().updated(QUICK | changes)))

    save_model(model, tmp_path / "model.npz")

    assert load_model(tmp_path / "model.npz").predict(IMAGES) == model.predict(IMAGES) == LABELS


def test_the_model_keeps_the_gain(tmp_path):
    def dim(image):
        return image.astype(np.uint16) * 16

    folder = read_folder(write_stripes(tmp_path / "dim", convert=dim))
    save_model(finish(training_steps(folder, "pixels", MethodParams())), tmp_path / "model.npz")
    model = load_model(tmp_path / "model.npz")

    assert model.reading.gain == 16
    assert model.predict([dim(image) for image in IMAGES]) == LABELS


def test_the_stored_model_opens():
    assert load_model(STORED).predict(IMAGES) == LABELS


@pytest.mark.parametrize(
    ("header", "arrays", "message"),
    [
        ({"method": "surf"}, {}, "no method 'surf'"),
        ({"method": "kdes-a"}, {}, "lacks the array 'classifier1'"),
        ({"classes": ["a", "b"]}, {}, "does not score 2 classes"),
        ({"gain": "high"}, {}, "gain"),
        ({"params": {"patch.size": -1}}, {}, "patch.size must be"),
        ({}, {"bias": np.float32([0, np.nan, 0])}, "bias must hold finite"),
        ({}, {"part0.words0": np.ones((24, 3), np.float32)}, "do not fit together"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, header, arrays, message):
    stored = read_npz(STORED, "kdviewer model", 1)
    write_npz(tmp_path / "m.npz", "kdviewer model", 1, stored[0] | header, stored[1] | arrays)

    with pytest.raises(InputError, match=f"m.npz is damaged: .*{message}"):
        load_model(tmp_path / "m.npz")
