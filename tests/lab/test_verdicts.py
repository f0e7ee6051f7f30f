import csv
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from folders import read_folder
from PIL import Image
from stripes import ANGLES, QUICK, labelled_stripes, stripes, write_stripes

import kdviewer as kd
from kdviewer.errors import InputError
from kdviewer.features.params import MethodParams
from kdviewer.io.formats import read_npz, write_npz
from kdviewer.lab import verdicts
from kdviewer.lab.familiar import memory
from kdviewer.lab.model_file import load_model, save_model
from kdviewer.lab.training import training_steps
from kdviewer.lab.verdicts import find_example, judge, labelling_steps, tile_steps, write_verdicts
from kdviewer.progress import finish

OLDER = Path(__file__).parents[1] / "stored" / "models"
NEW, _ = labelled_stripes(60, seed=7)
RINGS = (128 + 90 * np.sin(0.9 * np.hypot(*np.indices((24, 24)) - 12))).astype(np.uint8)


def trained(root, method="kdes-g", **changes):
    params = MethodParams().updated(QUICK | changes)
    return finish(training_steps(read_folder(root), method, params))


def mosaic(names, size=24):
    random = np.random.default_rng(3)
    return np.block([[stripes(ANGLES[name], random, size) for name in row] for row in names])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return trained(write_stripes(tmp_path_factory.mktemp("stripes"), 20))


@pytest.mark.parametrize(
    ("image", "reason"),
    [
        (RINGS, "another subject"),
        (NEW[0] * 0, "black"),
        (NEW[0] * 0 + 200, "blank"),
        (NEW[0] // 4, "darker"),
        (NEW[0] // 4 + 190, "brighter"),
        (NEW[0] // 4 + 96, "less contrast"),
        (NEW[0][:12, :12], "much smaller"),
        (np.tile(NEW[0], (2, 2)), "much larger"),
    ],
)
def test_each_kind_of_unfamiliar_image_gets_its_reason(model, image, reason):
    verdict = judge(model, image).verdict

    assert reason in verdict.unfamiliar
    assert verdict.is_oversized == (reason == "much larger")


@pytest.mark.parametrize(("method", "per_class"), [("kdes-g", 2), ("hog", 30), ("best", 6)])
def test_ordinary_images_are_seldom_flagged(method, per_class):
    model = kd.ImageClassifier(method, QUICK).fit(*labelled_stripes(per_class))

    *ordinary, rings, black = model.unfamiliar([*NEW, RINGS, RINGS * 0])

    assert np.mean([bool(reason) for reason in ordinary]) < 0.08
    assert per_class == 2 or "subject" in rings  # So few images give wide limits.
    assert "black" in black


def test_limits_come_from_images_whose_whole_group_is_left_out():
    random, groups = np.random.default_rng(0), np.arange(160) // 4
    specimens = random.random((140, 20, 20))
    images = [np.clip(specimens[g] + random.normal(0, 0.1, (20, 20)), 0, 1) for g in groups]
    new = np.clip(specimens[40:] + random.normal(0, 0.1, (100, 20, 20)), 0, 1)

    def flagged(groups_given):
        model = kd.ImageClassifier("pixels").fit(images, groups % 2, groups_given)
        return np.mean([bool(reason) for reason in model.unfamiliar(new)])

    assert flagged(groups) < 0.1 < 0.5 < flagged(None)


def test_a_stray_black_training_image_does_not_make_black_ordinary():
    images, labels = labelled_stripes(15)
    model = kd.ImageClassifier("hog").fit([images[0] * 0, *images[1:]], labels)

    assert "black" in model.unfamiliar([images[0] * 0])[0]


def test_a_large_set_is_remembered_by_a_sample_of_each_class(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "MOST_SKETCHED", 6)

    examples = trained(write_stripes(tmp_path), "hog").memory.examples

    assert [example.label for example in examples] == sorted([*ANGLES] * 2)


def test_photos_that_were_all_shrunk_are_not_oversized():
    random, labels = np.random.default_rng(0), [*ANGLES] * 4

    def photo(name, side):
        return np.array(Image.fromarray(stripes(ANGLES[name], random)).resize((side, side)))

    photos = [photo(name, 100 + 5 * index) for index, name in enumerate(labels)]
    model = kd.ImageClassifier("hog", {"image.max_size": 24}).fit(photos, labels)

    reasons = model.unfamiliar([photo("down", side) for side in (30, 120, 300, 900)])

    assert ["much" in (reason or "") for reason in reasons] == [False, False, False, True]


@pytest.mark.parametrize("max_size", [300, 20])
def test_a_large_frame_warns_and_is_labelled_in_tiles(max_size):
    names = [["across", "down", "down"], ["slanted", "across", "slanted"]]
    model = kd.ImageClassifier("kdes-g", QUICK | {"image.max_size": max_size})
    model.fit(*labelled_stripes())

    with pytest.warns(UserWarning, match="Image 1 is much larger"):
        model.predict([NEW[0], mosaic(names)])
    tiled = model.predict_tiles(mosaic(names))

    assert np.reshape([each.label for each in tiled.verdicts], tiled.shape).tolist() == names
    assert tiled.boxes[-1].tolist() == [24, 48, 24, 24]


def test_tiles_cover_any_frame_and_too_many_are_refused(model, monkeypatch):
    strip = mosaic([["down"] * 3])[:20, :60]

    boxes = finish(tile_steps(model, strip)).boxes

    assert boxes.tolist() == [[0, left, 20, 24] for left in (0, 18, 36)]
    monkeypatch.setattr(verdicts, "MOST_TILES", 2)
    with pytest.raises(InputError, match="makes 3 tiles"):
        finish(tile_steps(model, strip))


def test_nearest_images_are_found_while_their_content_matches(tmp_path):
    root = write_stripes(tmp_path / "before" / "stripes")
    save_model(trained(root), root.parent / "model.npz")
    after = root.parent.rename(tmp_path / "after")
    model, own = load_model(after / "model.npz"), after / "stripes" / "down" / "009.png"

    first, *others = judge(model, own).verdict.nearest

    assert (first.name, [each.label for each in others]) == ("down/009.png", ["down"] * 7)
    assert find_example(model, first) == own
    assert str(tmp_path).encode() not in (after / "model.npz").read_bytes()
    copy = shutil.copytree(after / "stripes", tmp_path / "copy")
    shutil.copy(own.with_name("010.png"), own)
    assert find_example(model, first) is None
    assert find_example(model, first, [tmp_path, copy]) == copy / first.name


def test_a_model_from_arrays_flags_but_names_no_files(tmp_path):
    fitted = kd.ImageClassifier("hog").fit(*labelled_stripes())
    pickle.loads(pickle.dumps(fitted)).save(tmp_path / "model.npz")
    model = load_model(tmp_path / "model.npz")

    verdict = judge(model, RINGS).verdict

    assert (verdict.nearest, model.folder, model.lacks) == ((), None, "")
    assert verdict.unfamiliar


def test_each_step_keeps_what_was_done_by_then(model, tmp_path):
    (tmp_path / "empty.png").touch()
    paths = [tmp_path / "empty.png", *sorted(write_stripes(tmp_path, 4, seed=2).glob("*/*"))]

    steps = list(labelling_steps(model, paths))

    assert len(steps) > 2
    assert all(len(done.verdicts) + len(done.skipped) == step.done for step, done in steps)
    labels = {path: verdict.label for path, verdict in steps[-1][1].verdicts.items()}
    assert labels == {path: path.parent.name for path in paths[1:]}


def test_names_stay_text_and_apart_in_the_csv(tmp_path):
    root = write_stripes(tmp_path / "stripes")
    (root / "down").rename(root / "=1+1")
    (root / "across").rename(root / "label")
    model, image = trained(root, "hog"), root / "=1+1" / "009.png"
    results = {image: judge(model, image).verdict}

    write_verdicts(tmp_path / "out.csv", model, results)

    [row] = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert (row["label"], row["confidence"]) == ("'=1+1", row["'=1+1"])
    assert float(row["label (class)"]) < 0.5
    with pytest.raises(InputError, match="would overwrite"):
        write_verdicts(image, model, results)


@pytest.mark.parametrize(("name", "version"), [("sift", 1), ("version2-kdes-a", 2)])
def test_an_older_model_says_what_it_cannot_give(name, version):
    model = load_model(OLDER / f"{name}.npz")

    verdict = judge(model, RINGS).verdict

    assert (verdict.unfamiliar, verdict.nearest) == (None, ())
    assert (verdict.confidence is None) == ("confidence" in model.lacks) == (version == 1)
    with pytest.raises(InputError, match="earlier kdviewer"):
        kd.load_model(OLDER / f"{name}.npz").unfamiliar([RINGS])


@pytest.mark.parametrize("name", ["codes", "steps", "mean", "scales"])
def test_damaged_sketches_are_refused(model, tmp_path, name):
    save_model(model, path := tmp_path / "model.npz")
    header, arrays = read_npz(path, "kdviewer model", 3)
    arrays[f"sketch.{name}"] = np.concatenate([arrays[f"sketch.{name}"]] * 2)
    write_npz(path, "kdviewer model", 3, header, arrays)

    with pytest.raises(InputError, match="is damaged"):
        load_model(path)
