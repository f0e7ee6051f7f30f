"""The splits of a version 1 study, which stores only its seed: shuffles of identical images."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from kdviewer.core.arrays import Ints
from kdviewer.io.dataset.dataset import Dataset
from kdviewer.lab.splits import Split
from kdviewer.params.declare import AUTO
from kdviewer.tuning.data import Data


def with_first_splits(data: Data) -> Data:
    folder, holdout = data.folder, data.holdout
    seed, everything = holdout.seed, np.arange(len(folder.labels))
    if folder.is_test is None:
        train, test = _divide(folder, everything, holdout.train_per_class, seed)
    else:
        digests = np.array(folder.digests)
        is_train = np.isin(digests, digests[~folder.is_test])
        train = _take(folder, everything[is_train], holdout.train_per_class, seed)
        test = everything[~is_train]
    test = _take(folder, test, holdout.test_per_class, seed)
    reserved = Split(*(_take(folder, side, holdout.subset, seed) for side in (train, test)))
    seeds = range(seed, seed + holdout.splits)
    validation = tuple(Split(*_divide(folder, reserved.train, AUTO, each)) for each in seeds)
    return replace(data, reserved=reserved, validation=validation)


def _divide(folder: Dataset, pool: Ints, wanted: int | str, seed: int) -> tuple[Ints, Ints]:
    counts = np.bincount(folder.labels[pool], minlength=len(folder.classes))
    train = _take(folder, pool, np.rint(0.7 * counts) if wanted == AUTO else wanted, seed)
    return train, np.setdiff1d(pool, train)


def _take(folder: Dataset, pool: Ints, quota: Ints | int | str, seed: int) -> Ints:
    if isinstance(quota, str):
        return pool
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
    return np.unique(taken)
