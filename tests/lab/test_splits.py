from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kdviewer.errors import InputError
from kdviewer.io.dataset.dataset import Dataset
from kdviewer.lab.splits import draw_splits, validation_splits
from kdviewer.params.recognition import Splitting


def folder_of(counts, digests=None, is_test=None):
    labels = np.repeat(np.arange(len(counts)), counts)
    n = len(labels)
    return Dataset(
        root=Path("set"),
        classes=tuple("abcdef"[: len(counts)]),
        sources=tuple(Path(str(index)) for index in range(n)),
        labels=labels,
        sizes=np.full((n, 2), 32),
        has_color=np.zeros(n, bool),
        digests=tuple(map(str, range(n) if digests is None else digests)),
        stamps=None,
        contents=(),
        is_test=None if is_test is None else np.array(is_test, bool),
        skipped=(),
    )


def per_class(folder, indices):
    return np.bincount(folder.labels[indices]).tolist()


def test_splits_are_stratified_and_seeded():
    folder = folder_of([10, 30, 6])
    splits = draw_splits(folder, Splitting(train_per_class=4, test_per_class=5, splits=2, seed=7))
    (again,) = draw_splits(folder, Splitting(train_per_class=4, test_per_class=5, seed=8))

    assert per_class(folder, splits[0].train) == [4, 4, 4]
    assert per_class(folder, splits[0].test) == [5, 5, 2]
    assert splits[0].train.tolist() != splits[1].train.tolist() == again.train.tolist()


def test_the_default_split_leaves_every_class_on_both_sides():
    folder = folder_of([2, 3, 100])
    (split,) = draw_splits(folder, Splitting())

    assert per_class(folder, split.train) == [1, 2, 70]
    assert per_class(folder, split.test) == [1, 1, 30]


@given(st.integers(0, 1000))
def test_identical_images_are_all_kept_on_one_side(seed):
    digests = np.random.default_rng(seed).integers(0, 70, 90)
    folder = folder_of([30, 30, 30], digests)

    (split,) = draw_splits(folder, Splitting(seed=seed))
    (inner,) = validation_splits(folder, split, 1, seed)

    assert sorted([*split.train, *split.test]) == list(range(90))
    assert sorted([*inner.train, *inner.test]) == split.train.tolist()
    for each in split, inner:
        assert not set(digests[each.train]) & set(digests[each.test])


def test_a_folder_keeps_its_own_split_but_for_copies_of_training_images():
    folder = folder_of([4, 3], [0, 1, 1, 2, 3, 4, 5], is_test=[0, 0, 1, 1, 0, 0, 1])

    (split,) = draw_splits(folder, Splitting(splits=3))
    smaller = draw_splits(folder, Splitting(train_per_class=1, splits=3))

    assert (split.train.tolist(), split.test.tolist()) == ([0, 1, 4, 5], [3, 6])
    assert [per_class(folder, each.train) for each in smaller] == [[1, 1]] * 3


@pytest.mark.parametrize(
    ("folder", "splitting", "message"),
    [
        (folder_of([9, 5]), Splitting(train_per_class=5), "train on 5 per class.*b has 5"),
        (folder_of([1, 5]), Splitting(), "a has 1"),
        (folder_of([3, 2], [0, 1, 2, 3, 3]), Splitting(), "kept together.*b has 0.*identical"),
        (folder_of([2, 1], [0, 0, 1], [0, 1, 0]), Splitting(), "copy of a training image"),
    ],
)
def test_too_few_images_are_named(folder, splitting, message):
    with pytest.raises(InputError, match=message):
        draw_splits(folder, splitting)


@given(st.integers(0, 1000), st.sampled_from(["auto", 6]))
def test_a_new_image_moves_at_most_one_other_group(seed, wanted):
    def tested(counts, digests):
        folder = folder_of(counts, digests)
        [split] = draw_splits(folder, Splitting(seed=seed, train_per_class=wanted))
        return {folder.digests[index] for index in split.test} - {"new"}

    count = 8 + seed % 20
    digests = [*range(count), *(100 + n // 2 for n in range(20))]

    assert len(tested([count, 20], digests) ^ tested([count + 1, 20], ["new", *digests])) <= 1


def test_a_quota_is_met_exactly_without_cutting_a_group_in_two():
    digests = np.arange(24) // 4
    folder = folder_of([12, 12], digests)

    [split] = draw_splits(folder, Splitting(train_per_class=5))

    assert (per_class(folder, split.train), per_class(folder, split.test)) == ([5, 5], [4, 4])
    assert not set(digests[split.train]) & set(digests[split.test])


@given(st.integers(0, 1000))
def test_a_rare_class_keeps_its_share_in_groups_of_mixed_classes(seed):
    counts = [6, 7, 8, 10, 12, 30]
    folder = folder_of(counts, [n for count in counts for n in range(count)][::-1])

    [split] = draw_splits(folder, Splitting(seed=seed))

    assert per_class(folder, split.train)[0] == 4
