import shutil

import numpy as np
import pytest
from PIL import Image
from stripes import QUICK
from tiny_sets import write_stripes

from kdviewer.core.svm.ridge import solve_ridge
from kdviewer.errors import InputError
from kdviewer.features import descriptors
from kdviewer.features.encoders import base
from kdviewer.features.methods import METHODS
from kdviewer.features.params import MethodParams
from kdviewer.lab.images import ImageList
from kdviewer.params.tuning import Holdout
from kdviewer.progress import finish
from kdviewer.tuning.data import Data
from kdviewer.tuning.live import samples, stages
from kdviewer.tuning.live.axis import choose_axis
from kdviewer.tuning.live.curves import LiveCurve, LiveSet
from kdviewer.tuning.live.scoring import left_out_score

PARAMS = MethodParams().updated(QUICK)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_stripes(tmp_path_factory.mktemp("live"), per_class=30)


def curves(live, changes=(), wish="gradient.gamma", method="kdes-g"):
    steps = live.follow(method, PARAMS.updated(dict(changes)), [wish])
    return (step for step in steps if isinstance(step, LiveCurve))


def score_on(root, holdout=None, **options):
    return next(curves(LiveSet(root, holdout or Holdout()), **options)).score


def test_the_present_value_comes_first_then_its_neighbours(root):
    found = list(curves(LiveSet(root, Holdout())))

    assert list(found[0].scores[0]) == [5]
    assert set(found[2].scores[0]) == {5, 3.162, 10}
    assert set(found[-1].scores[0]) == {5, *found[-1].axis.values}
    low, high = found[0].score.interval
    assert 0.5 < low < found[0].score.accuracy <= high


@pytest.mark.parametrize("method", [*METHODS, "hog+kdes-s"])
def test_every_method_is_scored(root, method):
    assert score_on(root, method=method).n_images == 63


def test_no_test_image_is_read(root, monkeypatch):
    read, original = set(), ImageList._read
    monkeypatch.setattr(
        ImageList, "_read", lambda own, at: read.add(own.indices[at]) or original(own, at)
    )
    holdout = Holdout(seed=3)

    list(curves(LiveSet(root, holdout)))

    assert read == set(finish(Data.steps(root, holdout)).reserved.train)


def test_shuffled_labels_score_at_chance(root, tmp_path):
    files, scores = sorted(root.glob("*/*.png")), []
    for seed in range(5):
        for index, place in enumerate(np.random.default_rng(seed).permutation(len(files))):
            (folder := tmp_path / str(seed) / "abc"[index % 3]).mkdir(parents=True, exist_ok=True)
            shutil.copy(files[place], folder / f"{index}.png")
        scores.append(score_on(tmp_path / str(seed)).accuracy)

    assert np.mean(scores) == pytest.approx(1 / 3, abs=0.1)


def test_a_group_is_left_out_whole(tmp_path):
    """Each subject has a look of its own, which says nothing about its class."""
    random = np.random.default_rng(0)
    for subject in range(40):
        (folder := tmp_path / "ab"[subject % 2]).mkdir(exist_ok=True)
        look = random.normal(128, 30, (20, 20))
        for shot in range(4):
            image = (look + random.normal(0, 20, look.shape)).clip(0, 255).astype(np.uint8)
            Image.fromarray(image).save(folder / f"s{subject}_{shot}.png")

    assert score_on(tmp_path, Holdout(groups="none"), method="pixels").accuracy > 0.9
    assert score_on(tmp_path, Holdout(groups=r"s\d+_"), method="pixels").accuracy < 0.7


def test_the_closed_form_equals_training_again_without_each_group():
    random = np.random.default_rng(0)
    labels, groups = np.repeat([0, 1, 2], 20), np.arange(60) // 4
    features = random.normal(size=(60, 8)) + np.eye(8)[labels]
    gram, targets, right = features @ features.T, np.eye(3)[labels] - 1 / 3, 0
    for group in range(15):
        own, rest = groups == group, groups != group
        solved = solve_ridge(gram[np.ix_(rest, rest)], targets[rest], 0.5, groups[rest])[0]
        right += np.sum(((gram[np.ix_(own, rest)] + 1) @ solved).argmax(axis=1) == labels[own])

    assert left_out_score(gram, labels, groups, 1).accuracy == pytest.approx(right / 60)
    with pytest.raises(InputError, match="Too few groups"):
        left_out_score(gram, labels, labels, 1)


def test_a_later_stage_does_not_redo_earlier_ones(root, monkeypatch):
    live = LiveSet(root, Holdout())
    first = next(curves(live, wish="emk.gamma")).score
    monkeypatch.setattr(descriptors, "describe_sets", None)
    monkeypatch.setattr(base, "learn_codebook", None)

    assert next(curves(live, {"emk.gamma": 100}, "emk.gamma")).score.accuracy < first.accuracy


def test_descriptors_too_large_to_keep_give_the_same_score(root, monkeypatch):
    kept = score_on(root)
    monkeypatch.setattr(stages, "_LARGEST", 0)

    assert score_on(root) == kept


def test_a_large_set_starts_with_a_sample(root, monkeypatch):
    monkeypatch.setattr(samples, "_LIMITS", ((21, 10**9, 3), (1000, 10**9, 3)))
    data = finish(Data.steps(root, Holdout()))
    first, *_, last = curves(LiveSet(root, Holdout()))

    assert (first.score.n_images, last.score.n_images) == (21, 63)
    assert np.bincount(data.folder.labels[samples.samples_of(data)[0]]).tolist() == [7, 7, 7]


def test_a_refused_value_leaves_the_rest_of_the_curve(root):
    changes = {"words.count": 2}
    *_, last = curves(LiveSet(root, Holdout()), changes, "hkdes.n_components", "hkdes")

    assert last.score is None
    assert "basis holds only 50" in last.refusal
    assert 1 < max(last.scores[0]) <= 50


def test_the_axis_is_a_parameter_that_can_change_the_score():
    wishes = ["kernels.angles_a", "color.gamma", "emk.iterations", "gradient.grid"]

    assert choose_axis("kdes-g", PARAMS, wishes).path == "gradient.grid"
    refined = PARAMS.updated({"emk.encoder": "cksvd"})
    assert choose_axis("kdes-g", refined, wishes).path == "emk.iterations"
