"""Labelled images, with their parts and groups."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kdviewer.core.arrays import Ints
from kdviewer.errors import InputError
from kdviewer.io.changes import stamp_of
from kdviewer.io.dataset.groups import (
    Groups,
    Names,
    by_augmented_name,
    by_pattern,
    by_subfolder,
    groups_of,
)
from kdviewer.io.dataset.layout import Skipped
from kdviewer.io.dataset.names import plain_order
from kdviewer.io.image.files import Source
from kdviewer.io.image.raster import Contents
from kdviewer.params.declare import AUTO


class OtherImagesError(InputError):
    """A folder no longer holds the images that a run began with."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled images, as files or arrays. `sources` to `is_test` have an entry for each."""

    classes: tuple[Any, ...]
    sources: Sequence[Source]
    labels: Ints  # Indices into `classes`.
    sizes: Ints  # (height, width), upright and at full size.
    has_color: NDArray[np.bool_]  # False also for grey saved as RGB.
    digests: tuple[str, ...]  # Equal exactly when the pixels are, whatever the file format.
    stamps: Ints  # Of each file as it was read
    contents: tuple[Contents, ...]
    is_test: NDArray[np.bool_] | None = None  # None unless the folder brings its own split.
    root: Path = Path()
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()  # What was decided about the layout, a sentence each
    is_validation: NDArray[np.bool_] | None = None  # None unless it brings one beside its test.
    table_groups: tuple[str, ...] | None = None  # Each image's patient or the like, from a table
    tables: tuple[Path, ...] = ()  # Those that gave the labels
    named_table: Path | None = None  # The table, if the user chose it
    copies: Ints | None = None  # A number for each image, which its near copies share
    grouping: str = AUTO  # Or "none", or a regular expression on the path

    @cached_property
    def paths(self) -> tuple[Path, ...]:
        return tuple(source for source in self.sources if isinstance(source, Path))

    @cached_property
    def parts(self) -> Ints:
        """For each image of a given split: 0 for training, 1 for validation, 2 for test."""
        parts = np.zeros(len(self.labels), int)
        for part, members in enumerate((self.is_validation, self.is_test), 1):
            if members is not None:
                parts[members] = part
        return parts

    @property
    def outside_test(self) -> Ints:
        """The images that a saved model learns from: all but a given test part."""
        return np.flatnonzero(self.parts < 2)

    def grouped(self, grouping: str) -> Self:
        return self if grouping == self.grouping else replace(self, grouping=grouping)

    @cached_property
    def groups(self) -> Groups:
        if self.grouping == "none":
            return groups_of(self.digests, {})
        rules: dict[str, Names] = {}
        folders: Sequence[str | None] = ()
        labels, parts = self.labels.tolist(), self.parts.tolist()
        if self.grouping != AUTO:
            rules[f"the pattern {self.grouping}"] = by_pattern(self.grouping, self.paths, self.root)
        else:
            rules["the table's group column"] = self.table_groups or ()
            if len(self.paths) == len(labels):
                rules["names of augmented copies"] = by_augmented_name(self.paths, labels)
                homes = list(zip(labels, parts, strict=True))
                folders = () if self.table_groups else by_subfolder(self.paths, homes)
                rules["subfolders"] = [f and (k, f) for k, f in zip(labels, folders, strict=False)]
        rules["near copies"] = () if self.copies is None else self.copies.tolist()
        return groups_of(self.digests, rules, folders)

    @cached_property
    def crosses_split(self) -> NDArray[np.bool_]:
        """The test and validation images of a given split whose group another part has seen."""
        blocks, parts = self.groups.blocks, self.parts
        is_trained, is_tested = (np.isin(blocks, blocks[parts == part]) for part in (0, 2))
        crosses: NDArray[np.bool_] = ((parts > 0) & is_trained) | ((parts == 1) & is_tested)
        return crosses

    @property
    def digest(self) -> str:
        """Changes with any image, label or part, but not when the folder moves."""
        parts = None if self.is_test is None else self.is_test.tolist()
        order = plain_order(self.classes)  # The order in which classes are shown plays no part.
        classes, labels = tuple(self.classes[k] for k in order), np.argsort(order)[self.labels]
        content: tuple[Any, ...] = classes, labels.tolist(), self.digests, parts
        if self.is_validation is not None:
            content += (self.is_validation.tolist(),)
        if self.table_groups:
            content += (self.table_groups,)
        return hashlib.sha256(ascii(content).encode()).hexdigest()[:32]

    def check_unchanged(self, index: int) -> None:
        """What is computed from a changed file would be cached under its earlier digest."""
        if stamp_of(self.sources[index]) != tuple(self.stamps[index]):
            raise OtherImagesError(f"{self.sources[index]} changed during the run.")
