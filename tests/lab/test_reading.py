"""One way of reading for a whole set, stored in its model, and matched to other depths."""

import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from folders import read_folder

import kdviewer as kd
from kdviewer.cli import main
from kdviewer.lab.images import set_notes
from kdviewer.params.image import ImageParams

RANDOM = np.random.default_rng(0)
STORED = Path(__file__).parents[1] / "stored" / "models"
LABELS = ["bright"] * 6 + ["dim"] * 6
# Only brightness tells the classes apart, so any scale or gain per image loses them.
IMAGES = [RANDOM.random((24, 24)) * (0.9 if label == "bright" else 0.3) for label in LABELS]
FORMS = {
    "8-bit": lambda image: np.rint(255 * image).astype("u1"),
    "10-bit": lambda image: np.rint(1023 * image).astype("u2"),
    "12-bit": lambda image: np.rint(4095 * image).astype("u2"),
    "16-bit": lambda image: np.rint(65535 * image).astype("u2"),
    "unit floats": lambda image: image.astype("f4"),
    "counts": lambda image: (3000 * image).astype("f4"),
    "signed": lambda image: (3000 * image - 1000).astype("i2"),
}


def write(root, convert, **options):
    paths = [root / label / f"{index:02}.tif" for index, label in enumerate(LABELS)]
    for path, image in zip(paths, IMAGES, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(path, convert(image), **options)
    return paths


def fit(paths, **params):
    given = {f"image.{name}": value for name, value in params.items()}
    return kd.ImageClassifier("pixels", given).fit(paths, LABELS)


def reloaded(model, folder):
    model.save(folder / "model.npz")
    return kd.load_model(folder / "model.npz")


@pytest.mark.filterwarnings("ignore:.*get a gain of")
@pytest.mark.parametrize("trained", FORMS)
def test_a_model_labels_files_of_any_depth(trained, tmp_path):
    model = reloaded(fit(write(tmp_path / "set", FORMS[trained])), tmp_path)
    own = model.transform(write(tmp_path / "own", FORMS[trained]))

    for name, convert in FORMS.items():
        paths = write(tmp_path / name, convert)
        if {trained, name} <= {"10-bit", "12-bit", "16-bit"} or {trained, name} == {
            "unit floats",
            "counts",
        }:
            continue  # These share a type of file, whose levels the model knows.
        assert model.predict(paths).tolist() == LABELS, name
        assert np.abs(model.transform(paths) - own).max() < 0.11, name
    assert model.predict([tmp_path / "own/dim/07.tif"]).tolist() == ["dim"]


def test_a_lone_dim_file_needs_a_declared_depth_or_image_bits(tmp_path, capsys):
    model = reloaded(fit(write(tmp_path / "set", FORMS["8-bit"])), tmp_path)
    dim, declared, ome = (tmp_path / name for name in ("a.tif", "b.tif", "c.ome.tif"))
    data = FORMS["12-bit"](IMAGES[-1] * 0.7)
    tifffile.imwrite(dim, data)
    tifffile.imwrite(declared, data, extratags=[(281, "H", 1, 4095, True)])
    tifffile.imwrite(ome, data, metadata={"SignificantBits": 12})

    for path in declared, ome:
        with pytest.warns(UserWarning, match="gain of 16"):
            assert model.predict([path]).tolist() == ["dim"]
    main(["predict", str(tmp_path / "model.npz"), str(dim), "--image.bits", "12", "--json"])

    printed = capsys.readouterr()
    assert json.loads(printed.out)[0]["label"] == "dim"
    assert "gain of 16" in printed.err


@pytest.mark.filterwarnings("ignore:.*get a gain of")
def test_arrays_are_treated_as_their_files(tmp_path):
    paths = write(tmp_path, FORMS["12-bit"])
    model, arrays = fit(paths), [kd.read_image(path) for path in paths]

    for same in arrays, [FORMS["12-bit"](image) for image in IMAGES], [a * 0.99999 for a in arrays]:
        np.testing.assert_allclose(model.transform(same), model.transform(paths), atol=1e-3)
        np.testing.assert_allclose(fit(same).transform(paths), model.transform(paths), atol=1e-3)


def test_an_odd_file_changes_no_gain_and_is_named(tmp_path):
    write(tmp_path, FORMS["10-bit"])
    tifffile.imwrite(tmp_path / "dim" / "dark.tif", FORMS["8-bit"](IMAGES[0]))

    notes = set_notes(read_folder(tmp_path), np.arange(13), ImageParams())

    assert notes[-2:] == [
        "Dim pixels are brightened 64× (12 images).",
        "8-bit images get a gain of 1, apart from the set's 16-bit ones (1 image: dark.tif).",
    ]


def test_the_scale_comes_from_the_training_images_alone(tmp_path):
    paths = write(tmp_path, FORMS["counts"])
    model = reloaded(fit(paths), tmp_path)
    before = model.transform(paths[:1])
    tifffile.imwrite(paths[1], 1e4 * IMAGES[1].astype("f4"))

    np.testing.assert_array_equal(model.transform(paths[:2])[:1], before)
    assert np.ptp(fit(paths, scale="file").transform(paths).max(axis=1)) < 0.1


def test_alpha_is_decided_once_and_stored(tmp_path):
    def with_second(image):
        return FORMS["8-bit"](np.dstack([0.5 + 0 * image, image]))

    tagged = {"photometric": "minisblack", "extrasamples": ["unassalpha"]}
    paths = write(tmp_path, with_second, **tagged)
    tifffile.imwrite(paths[0], with_second(np.minimum(2 * IMAGES[0], 1)), **tagged)

    model = reloaded(fit(paths), tmp_path)

    assert model.params_["image.alpha"] == "data"
    assert model.transform(paths[:1]).reshape(-1, 3)[:, 2].max() == 0
    assert fit(paths, alpha="opacity").transform(paths[:1]).min() >= 0.5


@pytest.mark.parametrize(
    "params", [{"channels": "2"}, {"plane": 1}, {"plane": "max"}, {"bits": 14}]
)
def test_each_choice_changes_the_features_and_is_stored(params, tmp_path):
    def stack(image):
        return FORMS["12-bit"](RANDOM.random((3, 2, 1, 1)) * image)

    paths = write(tmp_path, stack, imagej=True, metadata={"axes": "ZCYX"})
    chosen = fit(paths, **params)

    assert not np.allclose(chosen.transform(paths), fit(paths).transform(paths), atol=0.01)
    np.testing.assert_array_equal(
        reloaded(chosen, tmp_path).transform(paths), chosen.transform(paths)
    )


def test_a_released_model_reads_the_first_page_with_a_scale_per_file(tmp_path):
    model, data = kd.load_model(STORED / "baselines.npz"), RANDOM.random((3, 2, 24, 24), "f4") * 900
    tifffile.imwrite(tmp_path / "a.tif", data, imagej=True, metadata={"axes": "ZCYX"})
    first = (data[0, 0] - data[0, 0].min()) / np.ptp(data[0, 0])

    for each in model, reloaded(model, tmp_path):
        np.testing.assert_allclose(
            each.decision_function([tmp_path / "a.tif"]),
            model.decision_function([first]),
            atol=1e-4,
        )


def test_floats_with_a_doubtful_alpha_share_one_scale(tmp_path):
    paths = [tmp_path / f"{index}.npy" for index in range(len(IMAGES))]
    for path, image in zip(paths, IMAGES, strict=True):
        np.save(path, 900 * np.dstack([image, image.T]))

    assert fit(paths).predict(paths[::-1]).tolist() == LABELS[::-1]
