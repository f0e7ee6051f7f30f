"""Groups of images that show the same thing, and so must stay on one side of every split."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from kdviewer.core.arrays import Ints
from kdviewer.errors import InputError
from kdviewer.io.dataset.names import naturally_sorted

Names = Sequence[Hashable]  # For each image, the name of its group, or None
Home = tuple[int, int]  # An image's class, and its part of a given split

_LEAST_FOLDERS, _SMALL_FOLDER, _MANY_FOLDERS = 5, 50, 20  # In a typical class
_MOST_AUGMENTED = 50  # Copies of one source
_YEAR = re.compile(r"(19|20)\d\d")
_CHANGES = (
    r"aug(?:mented|mentation)?|[hv]?flip(?:ped)?(?:lr|ud|tb|[hv])?|mirror(?:ed)?|rot(?:ated?)?"
    r"|copy|crop(?:ped)?|blur(?:red)?|nois[ey]|bright(?:ness)?|contrast|zoom|shift|shear|resized"
)
_MARKS = re.compile(
    r"\.rf\.[0-9a-f]{32}$"  # Roboflow
    r"|^.*?_original_|\.\w{3,4}_[0-9a-f-]{36}$"  # Augmentor
    rf"|^(?:copy of |(?:{_CHANGES})\d*[-_])"
    rf"|[-_ .]+(?:{_CHANGES}|\d+deg|orig(?:inal)?)(?![a-z]).*$",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Groups:
    ids: Ints  # Each image's group
    # What a split keeps together: a group, or several whose subfolders have one name in different
    # classes, as they may be one patient's.
    blocks: Ints
    keys: tuple[str, ...]  # For each block, a name that stays as it is when images are added
    rules: tuple[str, ...]  # What joined images, in words

    @property
    def count(self) -> int:
        return int(self.ids.max()) + 1


def members_of(ids: Ints) -> list[Ints]:
    """The images of each group that has more than one."""
    order = np.argsort(ids, kind="stable")
    return [own for own in np.split(order, np.flatnonzero(np.diff(ids[order])) + 1) if len(own) > 1]


def joined(count: int, *namings: Names, pairs: Ints | None = None) -> Ints:
    """A number for each image, shared by those that any naming or pair links."""
    links = [] if pairs is None else pairs.tolist()
    for names in namings:
        firsts: dict[Hashable, int] = {}
        links += [
            (i, firsts.setdefault(name, i)) for i, name in enumerate(names) if name is not None
        ]
    graph = coo_array(
        (np.ones(len(links)), np.reshape(links, (-1, 2)).astype(int).T), (count, count)
    )
    return connected_components(graph, directed=False)[1]


def groups_of(
    digests: Sequence[str], rules: dict[str, Names], folders: Sequence[str | None] = ()
) -> Groups:
    """Join images by every rule. `folders` are names that only tie groups to one side."""
    count, rules = len(digests), {rule: names for rule, names in rules.items() if len(names)}
    namings = [names for names in (folders, *rules.values()) if len(names)]
    ids, blocks = (joined(count, digests, *rules.values(), *more) for more in ([], [folders]))
    keys: dict[int, str] = {}
    for index, block in enumerate(blocks.tolist()):
        # A name does not change when an image joins its group, so it comes before any digest.
        own = [names[index] for names in namings]
        key = min((f"!{name}" for name in own if isinstance(name, str)), default=digests[index])
        keys[block] = min(key, keys.get(block, key))
    identical = joined(count, digests).max()
    used = [
        rule for rule, names in rules.items() if joined(count, digests, names).max() < identical
    ]
    used += ["identical pixels"] * int(identical < count - 1)
    return Groups(ids, blocks, tuple(keys[block] for block in range(len(keys))), tuple(used))


def by_pattern(pattern: str, paths: Sequence[Path], root: Path) -> Names:
    """What the expression's brackets, or else all of it, match in each path below `root`."""
    texts = [Path(os.path.relpath(path, root)).as_posix() for path in paths]
    matches = [re.search(pattern, text) for text in texts]
    if not any(matches):
        raise InputError(f"The groups {pattern!r} match no path. One of the paths is {texts[0]}.")
    return [match and ("/".join(match.groups("")) or match[0] or None) for match in matches]


def by_subfolder(paths: Sequence[Path], homes: Sequence[Home]) -> list[str | None]:
    """Each image's subfolder, if the classes have many small ones."""
    parents = defaultdict(set)
    folders = [str(path).rpartition(os.sep)[0] for path in paths]
    for home, folder in zip(homes, folders, strict=True):
        parents[home].add(folder)
    below = {
        (home, folder): Path(folder).parts[len(Path(os.path.commonpath(own)).parts) :]
        for home, own in parents.items()
        if len({Path(each).anchor for each in own}) == 1
        for folder in own
    }
    for depth in range(1, 1 + max(map(len, below.values()), default=0)):
        names = [
            "/".join(below.get(at, ())[:depth]) or None for at in zip(homes, folders, strict=True)
        ]
        if not _are_groups(names, homes):
            continue
        if _start_again(names, homes, paths):
            return [n and f"{part}/{n}" for n, (_, part) in zip(names, homes, strict=True)]
        return names
    return []


def _start_again(names: Sequence[str | None], homes: Sequence[Home], paths: Sequence[Path]) -> bool:
    """Whether each part of a given split numbers its subfolders anew.

    If instead one subfolder's files were dealt out among the parts, no file name comes twice, and
    the subfolders that the test part lacks are not simply the last ones.
    """
    files: dict[Home, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for name, home, path in zip(names, homes, paths, strict=True):
        if name:
            files[home][name].add(path.name)
    signs = []
    for (label, part), own in files.items():
        if part and (trained := files.get((label, 0))):
            first = naturally_sorted(trained)[: len(own)]
            is_start = len(own) < len(trained) and set(first) == own.keys()
            signs.append(is_start or any(own[name] & trained.get(name, set()) for name in own))
    return sum(signs) > len(signs) / 2


def _are_groups(names: Sequence[str | None], homes: Sequence[Home]) -> bool:
    sizes = Counter((home, name) for home, name in zip(homes, names, strict=True) if name)
    if not sizes or all(_YEAR.fullmatch(name) for _, name in sizes):
        return False
    # A test part may have few, so the homes that have more decide.
    per_home = np.percentile(list(Counter(home for home, _ in sizes).values()), 75)
    is_small = median(sizes.values()) <= _SMALL_FOLDER
    return bool(per_home >= (_LEAST_FOLDERS if is_small else _MANY_FOLDERS))


def by_augmented_name(paths: Sequence[Path], labels: Sequence[int]) -> Names:
    """The source of each image whose name, or whose copy's name, marks an augmented copy."""
    stems = [path.stem for path in paths]
    sources = [_MARKS.sub("", stem) for stem in stems]
    keys = list(zip(labels, sources, strict=True))
    marked = {key for key, stem in zip(keys, stems, strict=True) if key[1] and key[1] != stem}
    if not marked:
        return []
    # Where plain names repeat in several folders, a name means something only in its own.
    plain = Counter(key for key, stem in zip(keys, stems, strict=True) if key[1] == stem)
    names = [
        (f"{path.parent}/" * (plain[key] > 1) + key[1], key[0]) if key in marked else None
        for key, path in zip(keys, paths, strict=True)
    ]
    # "apple_rot_1" to "apple_rot_90" are a class's own images, and no copies of one apple.
    sizes, totals = Counter(names), Counter(labels)
    return [
        name if name and sizes[name] <= min(_MOST_AUGMENTED, totals[name[1]] / 3) else None
        for name in names
    ]
