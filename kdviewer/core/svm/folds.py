"""Folds of the training images, in whole groups."""

import numpy as np
from numpy.typing import NDArray

from kdviewer.core.arrays import Ints


def draw_folds(labels: Ints, groups: Ints, count: int) -> Ints:
    """Each image's fold. A class's groups are dealt to one fold after another."""
    return _places(labels, groups)[0] % count


def held_out(labels: Ints, groups: Ints, one_in: int) -> Ints:
    """The images in one of every so many groups, and in at least one of each class."""
    return np.flatnonzero(_places(labels, groups)[1] % one_in == 0)


def is_taught(labels: Ints, folds: Ints) -> NDArray[np.bool_]:
    """Whether each image's class is found outside its fold. If not, its scores tell nothing."""
    classes = np.unique(np.c_[labels, folds], axis=0)[:, 0]
    return np.bincount(classes)[labels] > 1


def _places(labels: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """With the groups shuffled and lined up by class: the place of each image's group in the
    whole line, and within its class. A group of several classes stands with the rarest.
    """
    by_rarity = np.argsort(np.bincount(labels)[labels], kind="stable")
    _, firsts, members = np.unique(groups[by_rarity], return_index=True, return_inverse=True)
    leaders = by_rarity[firsts]  # By these, and not by their numbers, which other images shift
    lots = np.random.default_rng(0).random(len(labels))
    line = np.lexsort((lots[leaders], labels[leaders]))
    places = np.argsort(line)
    within = places - np.searchsorted(labels[leaders][line], labels[leaders])
    group_of = members[np.argsort(by_rarity)]
    return places[group_of], within[group_of]
