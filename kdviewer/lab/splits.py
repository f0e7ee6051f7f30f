"""Seeded, stratified splits. A group of images always falls on one side.

Groups are ranked by a hash of their names or pixels, not shuffled. So a new image takes its place
in the ranking without changing the order of the others, and the test set stays put.
"""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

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


class _Block(NamedTuple):
    rank: float  # From 0 to 1
    images: list[int]
    classes: frozenset[int]


def draw_splits(folder: Dataset, splitting: Splitting) -> list[Split]:
    """One split per seed. A folder's own split is kept, and comes once unless it is subsampled."""
    seeds = range(splitting.seed, splitting.seed + splitting.splits)
    wanted, most = splitting.train_per_class, splitting.test_per_class
    everything = np.arange(len(folder.labels))
    if folder.is_test is None:
        return [_divide(folder, everything, wanted, most, f"test {seed}") for seed in seeds]

    train = np.flatnonzero(folder.parts == 0)
    test = _counted(folder, np.flatnonzero(folder.is_test), "test")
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
        images = _counted(folder, np.flatnonzero(folder.is_validation), "validation")
        return [Split(split.train, images)]
    draws = [f"validation {seed} {index}" for index in range(count)]
    return [_divide(folder, split.train, AUTO, AUTO, draw) for draw in draws]


def subset_of(folder: Dataset, split: Split, per_class: int | str, seed: int) -> Split:
    """At most `per_class` images of each class on either side. No image changes sides."""
    sides = split.train, split.test
    return Split(*(_take(folder, side, per_class, f"subset {seed}")[0] for side in sides))


def _counted(folder: Dataset, images: Ints, part: str) -> Ints:
    kept = images[~folder.crosses_split[images]]
    if not len(kept):
        raise InputError(
            f"Every {part} image in {folder.root} is a copy of a training image, or in one group "
            f"with it. {_advice(folder)}"
        )
    return kept


def _divide(folder: Dataset, pool: Ints, wanted: int | str, most: int | str, draw: str) -> Split:
    if isinstance(wanted, str):
        _require(folder, pool, 2, "to have one for training and one for testing")
        train = _take_share(folder, pool, draw)
        rest = np.setdiff1d(pool, train)
    else:
        _require(folder, pool, wanted + 1, f"to train on {wanted:,} per class and test on the rest")
        train, rest = _take(folder, pool, wanted, draw)
    for side, indices in {"training": train, "testing": rest}.items():
        _require(folder, indices, 1, f"for {side} once groups are kept together", _advice(folder))
    return Split(train, _take(folder, rest, most, f"most {draw}")[0])


def _advice(folder: Dataset) -> str:
    rules = " and ".join(folder.groups.rules)
    return f"Groups come from {rules}. Add images, or set other groups with --groups."


def _require(folder: Dataset, pool: Ints, least: int, purpose: str, advice: str = "") -> None:
    counts = np.bincount(folder.labels[pool], minlength=len(folder.classes))
    if short := [f"{folder.classes[k]} has {counts[k]:,}" for k in np.flatnonzero(counts < least)]:
        more = f", and {len(short) - 5} more classes fall short" if len(short) > 5 else ""
        problem = f"There are too few images {purpose}: {', '.join(short[:5])}{more}."
        raise InputError(f"{problem} {advice}".strip())


def _ranked(folder: Dataset, pool: Ints, draw: object) -> list[_Block]:
    members, labels = defaultdict(list), folder.labels.tolist()
    for index, block in zip(pool.tolist(), folder.groups.blocks[pool].tolist(), strict=True):
        members[folder.groups.keys[block]].append(index)
    blocks = []
    for key, images in members.items():
        drawn = hashlib.blake2b(ascii((draw, key)).encode(), digest_size=6).digest()
        images.sort(key=folder.digests.__getitem__)
        classes = frozenset(labels[index] for index in images)
        blocks.append(_Block(int.from_bytes(drawn) / 256**6, images, classes))
    return sorted(blocks)


def _take_share(folder: Dataset, pool: Ints, draw: str) -> Ints:
    """The usual share of each class's groups. Mixed groups count apart, for their rarest class."""
    blocks, strata = _ranked(folder, pool, draw), defaultdict(list)
    sizes = Counter(k for block in blocks for k in block.classes)
    for place, block in enumerate(blocks):
        rarest = min(sorted(block.classes), key=sizes.__getitem__)
        strata[rarest, len(block.classes) > 1].append(place)
    trains = [False] * len(blocks)
    for places in strata.values():
        for place in places[: round(_TRAIN_SHARE * len(places))]:
            trains[place] = len(places) > 1 or blocks[place].rank < _TRAIN_SHARE
    counts = Counter((k, side) for b, side in zip(blocks, trains, strict=True) for k in b.classes)
    for place, block in enumerate(blocks):  # A class that a side lacks gets a spare group.
        side = trains[place]
        is_needed = any(not counts[k, not side] for k in block.classes)
        if is_needed and all(counts[k, side] > 1 for k in block.classes):
            trains[place] = not side
            counts.subtract((k, side) for k in block.classes)
            counts.update((k, not side) for k in block.classes)
    taken = [i for block, side in zip(blocks, trains, strict=True) if side for i in block.images]
    return np.sort(np.array(taken, int))


def _take(folder: Dataset, pool: Ints, quota: int | str, draw: object) -> tuple[Ints, Ints]:
    """Up to `quota` images of each class, and the groups that none of them came from."""
    if isinstance(quota, str):
        return pool, pool[:0]
    labels, room = folder.labels.tolist(), [quota] * len(folder.classes)
    taken, rest = [], []
    for block in _ranked(folder, pool, draw):
        if not any(room[k] for k in block.classes):
            rest += block.images
        for index in block.images:
            if room[labels[index]]:
                room[labels[index]] -= 1
                taken.append(index)
    return np.sort(np.array(taken, int)), np.sort(np.array(rest, int))
