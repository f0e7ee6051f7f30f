"""A folder as the lab uses it: test images set aside, and validation splits of the rest."""

import hashlib
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from kdviewer import cache
from kdviewer.io.changes import stamp_of
from kdviewer.io.dataset.dataset import Dataset, OtherImagesError
from kdviewer.io.dataset.folder import folder_steps
from kdviewer.io.dataset.names import plain_order
from kdviewer.io.dataset.survey import find_layout
from kdviewer.lab.image_results import Row, image_rows
from kdviewer.lab.images import set_notes
from kdviewer.lab.splits import Split, draw_splits, subset_of, validation_splits
from kdviewer.params.image import ImageParams
from kdviewer.params.tuning import Holdout
from kdviewer.progress import Steps
from kdviewer.tuning.trials import Trial


@dataclass(frozen=True, eq=False)
class Data:
    folder: Dataset
    stamp: Hashable  # Of the files, when they were read
    holdout: Holdout
    reserved: Split
    validation: tuple[Split, ...]

    @classmethod
    def steps(cls, root: Path, holdout: Holdout, labels: Path | None = None) -> Steps[Self]:
        stamp = _stamp(root, labels)
        folder = yield from reading_steps(root, labels, holdout.groups, stamp)
        reserved = draw_splits(folder, holdout.updated({"splits": 1}))[0]
        reserved = subset_of(folder, reserved, holdout.subset, holdout.seed)
        validation = validation_splits(folder, reserved, holdout.splits, holdout.seed)
        if folder.is_validation is not None:
            validation = [subset_of(folder, validation[0], holdout.subset, holdout.seed)]
        return cls(folder, stamp, holdout, reserved, tuple(validation))

    @cached_property
    def identity(self) -> dict[str, Any]:
        """All that makes two scores comparable, but for their settings."""
        sides = [side for s in (self.reserved, *self.validation) for side in (s.train, s.test)]
        drawn = hashlib.sha256(ascii([side.tolist() for side in sides]).encode()).hexdigest()[:32]
        return {"images": self.folder.digest, **self.holdout.flat(), "drawn": drawn}

    def notes(self, params: ImageParams) -> list[str]:
        return set_notes(self.folder, self.reserved.train, params)

    def image_rows(self, trial: Trial) -> list[Row]:
        """A trial's result for each validation image, and for each test image if it was chosen."""
        order, rows = plain_order(self.folder.classes), []
        parts = (
            ("validation", trial.validation, self.validation),
            ("test", trial.test, [self.reserved]),
        )
        for part, score, splits in parts:
            if score:
                predicted = [order[label] for label in score.predicted]
                own = image_rows(self.folder, splits, predicted, score.confidences)
                rows += [{"part": part, **row} for row in own]
        return rows

    @property
    def leaks(self) -> bool:
        """Whether a group is on both sides of a split, as a version 1 study's may be."""
        blocks, splits = self.folder.groups.blocks, (self.reserved, *self.validation)
        return any(np.isin(blocks[split.test], blocks[split.train]).any() for split in splits)

    def class_counts(self) -> dict[str, list[int]]:
        """For each class: all its images, and those in the first split and in the test set."""
        first, labels = self.validation[0], self.folder.labels
        parts = {
            "Images": labels,
            "Training": labels[first.train],
            "Validation": labels[first.test],
            "Test": labels[self.reserved.test],
        }
        n_classes = len(self.folder.classes)
        return {name: np.bincount(own, minlength=n_classes).tolist() for name, own in parts.items()}

    def check_unchanged(self) -> None:
        if _stamp(self.folder.root, self.folder.named_table) != self.stamp:
            what = "images or labels" if self.folder.tables else "images"
            raise OtherImagesError(f"The {what} in {self.folder.root} changed during the run.")


def reading_steps(
    root: Path, labels: Path | None, grouping: str, stamp: Hashable = None
) -> Steps[Dataset]:
    """The folder, read again only if a file has come, gone or changed."""
    key = reading_steps, stamp or _stamp(root, labels)
    folder: Dataset | None = cache.recall(key)
    if folder is None:
        folder = yield from folder_steps(root, labels)
        cache.remember(key, folder)
    return folder.grouped(grouping)


def _stamp(root: Path, labels: Path | None) -> Hashable:
    table = labels.absolute() if labels else None
    layout = find_layout(root.absolute(), table)
    paths = [*(file.path for file in layout.files), *layout.tables]
    files = [(path, stamp_of(path)) for path in paths]
    return hashlib.sha256(ascii((layout.root, table, files, layout.skipped)).encode()).digest()
