"""Seeded, stratified splits. Identical images always fall on the same side."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from kdviewer.core.arrays import Ints
from kdviewer.errors import InputError
from kdviewer.io.dataset.dataset import Dataset
from kdviewer.params.declare import AUTO
from kdviewer.params.recognition import Splitting

_TRAIN_SHARE = 0.7


@dataclass(frozen=True, eq=False)
class Split:
    """Ascending indices into a folder's images."""

    train: Ints
    test: Ints


def draw_splits(folder: Dataset, splitting: Splitting) -> list[Split]:
    """One split per seed. A folder's own split is kept, and comes once unless it is subsampled."""
    seeds = range(splitting.seed, splitting.seed + splitting.splits)
    wanted, most = splitting.train_per_class, splitting.test_per_class
    everything = np.arange(len(folder.paths))
    if folder.is_test is None:
        return [_divide(folder, everything, wanted, most, seed) for seed in seeds]

    if folder.is_validation is not None:
        everything = everything[~folder.is_validation]
    trained = {folder.digests[index] for index in everything[~folder.is_test[everything]]}
    is_train = np.array([folder.digests[index] in trained for index in everything])
    train, test = everything[is_train], everything[~is_train]
    if not len(test):
        raise InputError(f"Every test image in {folder.root} is a copy of a training image.")
    if wanted != AUTO:
        _require(folder, train, wanted, f"to train on {wanted:,} per class")
    return [
        Split(_take(folder, train, wanted, seed)[0], _take(folder, test, most, seed)[0])
        for seed in (seeds[:1] if wanted == most == AUTO else seeds)
    ]


def validation_splits(folder: Dataset, split: Split, count: int, seed: int) -> list[Split]:
    """Splits to choose settings on without seeing a test image.

    They divide the training part, unless the folder brings its own validation images.
    """
    if folder.is_validation is not None:
        return [Split(split.train, np.flatnonzero(folder.is_validation))]
    return [_divide(folder, split.train, AUTO, AUTO, seed + index) for index in range(count)]


def subset_of(folder: Dataset, split: Split, per_class: int | str, seed: int) -> Split:
    """At most `per_class` images of each class on either side. No image changes sides."""
    return Split(*(_take(folder, side, per_class, seed)[0] for side in (split.train, split.test)))


def _divide(folder: Dataset, pool: Ints, wanted: int | str, most: int | str, seed: int) -> Split:
    if isinstance(wanted, str):
        counts = _require(folder, pool, 2, "to have one for training and one for testing")
        train, rest = _take(folder, pool, np.rint(_TRAIN_SHARE * counts).astype(int), seed)
    else:
        _require(folder, pool, wanted + 1, f"to train on {wanted:,} per class and test on the rest")
        train, rest = _take(folder, pool, wanted, seed)
    for side, indices in {"training": train, "testing": rest}.items():
        _require(folder, indices, 1, f"for {side} once identical images are kept together")
    return Split(train, _take(folder, rest, most, seed)[0])


def _require(folder: Dataset, pool: Ints, least: int, purpose: str) -> Ints:
    """The number of images of each class, none of which may be under `least`."""
    counts = np.bincount(folder.labels[pool], minlength=len(folder.classes))
    if short := [f"{folder.classes[k]} has {counts[k]:,}" for k in np.flatnonzero(counts < least)]:
        more = f", and {len(short) - 5} more classes fall short" if len(short) > 5 else ""
        raise InputError(f"There are too few images {purpose}: {', '.join(short[:5])}{more}.")
    return counts


def _take(folder: Dataset, pool: Ints, quota: Ints | int | str, seed: int) -> tuple[Ints, Ints]:
    """Up to `quota` images of each class, in whole groups of identical ones, and the rest."""
    if isinstance(quota, str):
        return pool, pool[:0]
    copies = defaultdict(list)
    for index in pool.tolist():
        copies[folder.digests[index]].append(index)
    groups, labels = list(copies.values()), folder.labels.tolist()
    quotas = np.broadcast_to(quota, len(folder.classes)).tolist()
    counts: Counter[int] = Counter()
    taken = []
    shuffled = [groups[place] for place in np.random.default_rng(seed).permutation(len(groups))]
    for group in shuffled:
        needs = Counter(labels[index] for index in group)
        if all(counts[label] + need <= quotas[label] for label, need in needs.items()):
            counts += needs
            taken += group
    for group in shuffled:  # A class whose groups all exceed its quota still gets one.
        if not counts[labels[group[0]]]:
            counts.update(labels[index] for index in group)
            taken += group
    return np.unique(taken), np.setdiff1d(pool, taken)
