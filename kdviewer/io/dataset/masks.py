"""Telling masks from samples. Names only suggest pairs; the pixels decide."""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kdviewer.io.dataset.layout import LabelledFile
from kdviewer.io.dataset.names import IMAGE_WORDS, MASK_WORDS, subject_of, words
from kdviewer.io.image.files import UnreadableImageError, read_raster
from kdviewer.progress import Progress, Steps

_LEAST_PAIRS = 3  # Fewer are no pattern.
_TRIED_PAIRS = 9  # These decide whether a pattern is one of masks.
_MOST_PARTNERS = 8
_MOST_EDGES = 0.25
_ROLE_WORDS = IMAGE_WORDS | MASK_WORDS
_DIGITS = re.compile(r"\d+")

_Words = tuple[str, ...]


class _Pattern(NamedTuple):
    """How the name of what may be a mask differs from its partner's."""

    added: tuple[str, ...]
    suffix: str
    folder: str  # Empty if the two share one
    across_classes: bool

    @property
    def says_mask(self) -> bool:
        named = not MASK_WORDS.isdisjoint([*self.added, *words(self.folder)])
        return named and not self.across_classes


class _Look(NamedTuple):
    size: tuple[int, int]
    edges: float  # The share of pixels that differ from their neighbour
    two_tone: bool  # Nearly all is black or white, as in a mask that JPEG has blurred.
    solid: bool  # What is not background is flat too, unlike a few cells on black.


def mask_steps(files: list[LabelledFile]) -> Steps[list[Path]]:
    """The files that are masks of other files. Few are opened unless there are masks."""
    look = cache(_look)

    def partner_of(path: Path, partners: list[Path], pattern: _Pattern) -> _Look | None:
        own = look(path)
        if not own or not (own.edges <= _MOST_EDGES or (own.two_tone and pattern.says_mask)):
            return None
        return next((each for each in map(look, partners) if each and each.size == own.size), None)

    def convinces(path: Path, partners: list[Path], pattern: _Pattern) -> bool:
        if not ((partner := partner_of(path, partners, pattern)) and (own := look(path))):
            return False
        return pattern.says_mask or (own.solid and 2 * own.edges < partner.edges)

    masks = set()
    for pattern, partners_by_path in _patterns(files).items():
        pairs = list(partners_by_path.items())
        tried = pairs[:: -(-len(pairs) // _TRIED_PAIRS)]
        n_convincing = sum(convinces(*pair, pattern) for pair in tried)
        if n_convincing >= max(_LEAST_PAIRS, len(tried) / 2):
            for done, (path, partners) in enumerate(pairs):
                if partner_of(path, partners, pattern):
                    masks.add(path)
                yield Progress("Looking for masks", done + 1, len(pairs))
    return [file.path for file in files if file.path in masks] if masks else []


def _patterns(files: list[LabelledFile]) -> dict[_Pattern, dict[Path, list[Path]]]:
    """For each way in which names are related: the files so named, with their partners."""
    parse = cache(_parse)  # Classes often number their files alike.
    parsed = [parse(file.path.name) for file in files]
    in_class: dict[tuple[str, str], dict[_Words, list[int]]] = defaultdict(
        lambda: defaultdict(list)
    )
    in_set = defaultdict(list)
    for index, (file, (_, bases)) in enumerate(zip(files, parsed, strict=True)):
        in_class[file.label, file.part][bases[0]].append(index)
        in_set[bases[0]].append(index)
    mask_classes = {
        label for label in {file.label for file in files} if MASK_WORDS & {*subject_of(label)}
    }
    patterns: dict[_Pattern, dict[Path, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for index, (file, (name, bases)) in enumerate(zip(files, parsed, strict=True)):
        related = in_set if file.label in mask_classes else in_class[file.label, file.part]
        for base in bases:
            for other in related.get(base, ())[:_MOST_PARTNERS]:
                if other != index and MASK_WORDS.isdisjoint({*parsed[other][0]} - {*name}):
                    pattern = _pattern(file, name, files[other], parsed[other][0])
                    patterns[pattern][file.path].append(files[other].path)
    return {pattern: pairs for pattern, pairs in patterns.items() if len(pairs) >= _LEAST_PAIRS}


def _parse(file_name: str) -> tuple[list[str], list[_Words]]:
    """Its words, and what a partner's may be: 7 for 7, 7_mask, outline_7 or 7_outline_2."""
    name = words(file_name.rpartition(".")[0])
    core = tuple(word for word in name if word not in _ROLE_WORDS)
    return name, [core, *filter(None, (core[:-1], core[1:], core[:-2]))]


def _pattern(
    file: LabelledFile, name: list[str], partner: LabelledFile, partner_name: list[str]
) -> _Pattern:
    added = tuple(word for word in name if not word.isdigit() and word not in partner_name)
    parent = file.path.parent
    folder = "" if parent == partner.path.parent else _DIGITS.sub("", parent.name)
    return _Pattern(added, file.path.suffix.lower(), folder, file.label != partner.label)


def _look(path: Path) -> _Look | None:
    try:
        raster = read_raster(path)
    except UnreadableImageError:
        return None  # It is reported when the images are read.
    rows = np.atleast_3d(raster.samples)[:: -(-len(raster.samples) // 128), :, :3]
    tones = rows.sum(axis=2, dtype=np.float32)
    n_edges = np.count_nonzero(tones[:, 1:] != tones[:, :-1])
    values, counts = np.unique(tones, return_counts=True)
    margin = 0.1 * (values[-1] - values[0])
    extreme = (values <= values[0] + margin) | (values >= values[-1] - margin)
    solid = len(values) <= 16 or n_edges < 0.8 * (tones.size - counts.max())
    two_tone = counts[extreme].sum() >= 0.95 * tones.size
    return _Look(raster.size, float(n_edges / tones.size), bool(two_tone), bool(solid))
