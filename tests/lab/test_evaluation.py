import os
import pickle

import numpy as np
import pytest
from folders import read_folder
from PIL import Image
from sklearn.metrics import balanced_accuracy_score
from stripes import QUICK, write_stripes

from kdviewer import cache as memory
from kdviewer.errors import InputError
from kdviewer.features import described
from kdviewer.features.descriptors import DenseDescriptor
from kdviewer.features.encoders import base
from kdviewer.features.methods import METHODS, parts_of
from kdviewer.features.params import MethodParams
from kdviewer.lab import training
from kdviewer.lab.disk_cache import DiskCache
from kdviewer.lab.evaluation import evaluation_steps
from kdviewer.lab.splits import Split, draw_splits
from kdviewer.params.recognition import Splitting
from kdviewer.progress import finish

PARAMS = MethodParams().updated(QUICK)


@pytest.fixture
def folder(tmp_path):
    return read_folder(write_stripes(tmp_path / "stripes"))


@pytest.fixture
def cache(tmp_path):
    return DiskCache(tmp_path / "cache")


def evaluate(folder, cache, method="kdes-g", changes=(), stages=None, splits=None):
    params, splits = PARAMS.updated(dict(changes)), splits or draw_splits(folder, Splitting())
    steps = evaluation_steps(folder, method, params, splits, cache)
    return finish(steps, id if stages is None else lambda step: stages.add(step.stage))


@pytest.mark.parametrize("method", [*METHODS, "hog+KDES-S"])
def test_every_method_separates_stripes(folder, cache, method):
    assert evaluate(folder, cache, method).balanced_accuracy == 1


@pytest.mark.parametrize("kernel", ["laplacian", "intersection"])
def test_kernel_svms_separate_stripes(folder, cache, kernel):
    changes = {"svm.kernel": kernel, "emk.encoder": "bow"}

    assert evaluate(folder, cache, "kdes-a", changes).balanced_accuracy == 1


def test_many_images_stream_through_the_linear_svm_only(folder, cache, monkeypatch):
    monkeypatch.setattr(training, "MOST_FOR_GRAM", 10)
    stages = set()

    assert evaluate(folder, cache, "kdes-a", stages=stages).balanced_accuracy == 1
    assert "Comparing training images" not in stages
    with pytest.raises(InputError, match="at most 10 images, not 18"):
        evaluate(folder, cache, changes={"svm.kernel": "laplacian"})


def test_the_score_is_the_mean_per_class(tmp_path, cache):
    def noise(image):
        return np.random.default_rng(image.sum()).integers(0, 256, image.shape, np.uint8)

    folder = read_folder(write_stripes(tmp_path / "noise", convert=noise))
    test = np.array([2, 3, 4, 5, 6, 7, 10, 18, 19, 20])
    split = Split(np.array([0, 1, 8, 9, 16, 17]), test)

    evaluation = finish(evaluation_steps(folder, "pixels", PARAMS, [split], cache))

    (result,) = pickle.loads(pickle.dumps(evaluation)).results
    expected = balanced_accuracy_score(folder.labels[test], result.predicted)
    assert evaluation.balanced_accuracy == pytest.approx(expected)
    assert expected < 0.9


def test_test_images_have_no_effect_on_the_model(folder, cache, tmp_path):
    (split,) = draw_splits(folder, Splitting())

    def trained(folder, cache):
        lists = [split.train, split.test]
        return finish(training.train_and_extract(folder, "best+hkdes", PARAMS, lists, cache)).model

    before = trained(folder, cache)
    for index in split.test:
        Image.new("RGB", (200, 90), (int(index), 9, 0)).save(folder.paths[index])
    after = trained(read_folder(folder.root), DiskCache(tmp_path / "other"))

    assert before.params == after.params
    np.testing.assert_equal(before.classifier.weights, after.classifier.weights)


def test_twelve_bit_images_get_a_gain(tmp_path, cache):
    root = write_stripes(tmp_path / "dim", convert=lambda image: image.astype(np.uint16) * 16)

    (result,) = evaluate(read_folder(root), cache).results

    assert (result.gain, result.balanced_accuracy) == (16, 1)


def test_only_changed_stages_are_repeated(folder, cache, monkeypatch):
    splits = draw_splits(folder, Splitting())

    def stages_of(method, changes=()):
        stages = set()
        evaluate(folder, cache, method, changes, stages, splits)
        return stages - {"Training the SVM", "Labelling test images"}

    assert "Learning gradient EMK" in stages_of("kdes-g")
    assert stages_of("kdes-g", {"svm.c": 1, "shape.gamma": 1}) == set()
    assert "Learning gradient EMK" not in stages_of("kdes-a")
    monkeypatch.delattr(base, "learn_words")
    assert "Encoding training images" in stages_of("kdes-g", {"emk.gamma": 1})

    changed = folder.paths[splits[0].test[0]]
    Image.new("L", (24, 24)).save(changed)
    folder = read_folder(folder.root)
    assert stages_of("kdes-g") == {"Encoding test images"}


def test_stopping_leaves_no_half_written_stage(folder, cache):
    steps = evaluation_steps(folder, "hog", PARAMS, draw_splits(folder, Splitting()), cache)
    next(step for step in steps if step.stage.startswith("Encoding") and step.done)
    steps.close()

    assert {path.suffix for path in cache.folder.iterdir()} == {".npz"}
    assert evaluate(folder, cache, "hog").balanced_accuracy == 1


def test_a_run_may_outgrow_the_cache(folder, tmp_path):
    cache = DiskCache(tmp_path / "small", limit=20_000)

    assert evaluate(folder, cache, "kdes-a").balanced_accuracy == 1
    assert 0 < sum(path.stat().st_size for path in cache.folder.iterdir()) <= 20_000


def test_the_cache_keeps_what_was_used_last_and_forgets_damage(tmp_path):
    cache = DiskCache(tmp_path, limit=20_000)
    for age, key in enumerate("abc"):
        cache.keep(key, {"values": np.zeros(1000)})
        os.utime(tmp_path / f"{key}.npz", (age, age))
    cache.arrays("a")
    cache.trim()

    assert sorted(path.stem for path in tmp_path.iterdir()) == ["a", "c"]
    (tmp_path / "a.npz").write_bytes(b"PK")
    assert cache.arrays("a") is None


def test_joined_methods_share_their_parts():
    assert parts_of("kdes-g + kdes-a") == parts_of("kdes-a")
    with pytest.raises(InputError, match=r"no method 'surf'\. Choose from pixels"):
        parts_of("hog+surf")


def test_a_file_that_changes_during_a_run_stops_it(folder, cache):
    Image.new("L", (24, 24)).save(folder.paths[0])
    memory._shared._entries.clear()

    with pytest.raises(InputError, match=f"{folder.paths[0].name} changed during the run"):
        evaluate(folder, cache)


@pytest.mark.parametrize("method", ["kdes-g+sift", "hkdes+fisher"])
def test_splits_share_descriptors_and_keep_their_scores(folder, tmp_path, monkeypatch, method):
    splits, calls = draw_splits(folder, Splitting(splits=2)), []
    describe = DenseDescriptor._describe_alike
    monkeypatch.setattr(
        DenseDescriptor,
        "_describe_alike",
        lambda *given: calls.extend(given[1]) or describe(*given),
    )

    shared = evaluate(folder, DiskCache(tmp_path / "shared"), method, splits=splits)
    n_shared = len(calls)
    monkeypatch.setattr(described, "_MOST_BYTES", 0)
    apart = evaluate(folder, DiskCache(tmp_path / "apart"), method, splits=splits)

    assert 2 * n_shared < len(calls) - n_shared
    for first, second in zip(shared.results, apart.results, strict=True):
        np.testing.assert_array_equal(first.confidences, second.confidences)
