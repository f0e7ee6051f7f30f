"""A folder of labelled images as a data set."""

from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kdviewer.errors import InputError
from kdviewer.io import StrPath
from kdviewer.io.dataset.dataset import Dataset
from kdviewer.io.dataset.groups import members_of
from kdviewer.io.dataset.layout import Layout, Skipped, short_name, skipping_notes
from kdviewer.io.dataset.masks import mask_steps
from kdviewer.io.dataset.matching import label_from_tables
from kdviewer.io.dataset.names import Part, counted, folded, naturally_sorted, some_of, tidied
from kdviewer.io.dataset.summary import Summary, summarised, summary_steps
from kdviewer.io.dataset.survey import NAME_A_TABLE, find_layout, listed
from kdviewer.progress import Steps


def folder_steps(folder: StrPath, labels: StrPath | None = None) -> Steps[Dataset]:
    """Read a folder whose subfolders give the classes, or whose images a table labels."""
    table = Path(labels).absolute() if labels else None
    layout = find_layout(Path(folder).absolute(), table)
    layout.skip((yield from mask_steps(layout.files)), "it is the mask of another image")
    if layout.tables:
        label_from_tables(layout)
    _join_spellings(layout)
    _settle_parts(layout)
    classes = _checked_classes(layout)
    results = yield from summary_steps([file.path for file in layout.files])
    summaries = _keep_usable(layout, results)
    _settle_parts(layout)
    return replace(_assemble(layout, classes, summaries), named_table=table)


def files_of(dataset: Dataset) -> list[Path]:
    """All that an output must not overwrite."""
    return [*dataset.paths, *(file.path for file in dataset.skipped), *dataset.tables]


def _join_spellings(layout: Layout) -> None:
    spellings = defaultdict(list)
    for label, _ in Counter(file.label for file in layout.files).most_common():
        spellings[folded(label)].append(label)
    if joined := [names for names in spellings.values() if len(names) > 1]:
        usual = {name: tidied(names[0]) for names in joined for name in names}
        layout.files = [f._replace(label=usual.get(f.label, f.label)) for f in layout.files]
        shown = some_of([" = ".join(f'"{name}"' for name in names) for names in joined])
        layout.notes.append(
            f"Joined {len(usual):,} class names that differ only in case, outer spaces or "
            f"Unicode form: {shown}."
        )


def _settle_parts(layout: Layout) -> None:
    """A lone part is no split, and without test images the validation images take their place."""
    parts = {file.part for file in layout.files}
    if Part.TRAIN not in parts and layout.tables:
        moved = {min(parts, key=list(Part).index): Part.TRAIN} if parts else {}
    else:
        moved = {} if Part.TEST in parts else {Part.VALIDATION: Part.TEST}
    if parts & moved.keys():
        if Part.TEST in moved.values():
            layout.notes.append("No test image has a label, so the validation images are the test.")
        layout.files = [
            file._replace(part=moved.get(file.part, file.part)) for file in layout.files
        ]


def _checked_classes(layout: Layout) -> list[str]:
    classes = {file.label for file in layout.files if file.part is Part.TRAIN}
    if missing := naturally_sorted({file.label for file in layout.files} - classes):
        raise InputError(
            f"The training part of {layout.root} lacks {listed(missing)}, which the test or "
            "validation images have. Add training images, or choose a folder that has every class."
        )
    if len(classes) < 2:
        found = f"only {listed(list(classes))}" if classes else "no labelled image"
        problem = (
            f"{layout.root} has {found}. Choose a folder with a subfolder for each of two or more "
            f"classes, or {NAME_A_TABLE}."
        )
        raise InputError(" ".join([problem, *skipping_notes(layout.skipped, layout.root)]))
    return naturally_sorted(classes)


def _keep_usable(layout: Layout, results: list[Summary | Skipped]) -> list[Summary]:
    """Leave out unreadable images, and validation images that would show another part's."""
    pairs = list(zip(layout.files, results, strict=True))
    read = [(file, result) for file, result in pairs if isinstance(result, Summary)]
    trained = {file.label for file, _ in read if file.part is Part.TRAIN}
    for file, result in pairs:
        if isinstance(result, Skipped):
            layout.skipped.append(result)
            if file.label not in trained:
                raise InputError(
                    f"No image of the class {file.label} can be read. "
                    f"{result.path}: {result.reason}."
                )
    layout.files = [file for file, _ in read]
    elsewhere = {result.digest for file, result in read if file.part is not Part.VALIDATION}
    copies = {
        file.path: None
        for file, result in read
        if file.part is Part.VALIDATION and result.digest in elsewhere
    }
    layout.skip(copies, "it is for validation, but is a copy of a training or test image")
    return [result for file, result in read if not (copies and file.path in copies)]


def _assemble(layout: Layout, classes: list[str], summaries: list[Summary]) -> Dataset:
    files, places = layout.files, {name: place for place, name in enumerate(classes)}
    counts = Counter(file.part for file in files)

    def members(part: Part) -> NDArray[np.bool_] | None:
        return np.array([file.part is part for file in files]) if counts[part] else None

    if len(counts) > 1:
        sizes = ", ".join(counted(counts[part], f"{part} image") for part in Part if counts[part])
        layout.notes.append(f"The set's own split is used: {sizes}.")
    groups = None
    if any(file.group for file in files):  # An image without a group is a group of its own.
        groups = tuple(file.group or layout.name(file.path) for file in files)
    labels = np.array([places[file.label] for file in files])
    return replace(
        summarised(classes, tuple(file.path for file in files), labels, summaries),
        is_test=members(Part.TEST),
        is_validation=members(Part.VALIDATION),
        table_groups=groups,
        tables=tuple(layout.tables),
        root=layout.root,
        skipped=tuple(layout.skipped),
        notes=(*layout.notes, *skipping_notes(layout.skipped, layout.root)),
    )


def group_notes(dataset: Dataset) -> list[str]:
    """What holds images together, and what that does to a given split."""
    groups, notes = dataset.groups, []
    if groups.rules:
        notes.append(
            f"The {len(dataset.labels):,} images form {counted(groups.count, 'group')}, by "
            f"{' and '.join(groups.rules)}. A group stays on one side of every split."
        )
    copies = [] if dataset.copies is None else members_of(dataset.copies)
    if mixed := [own for own in copies if np.ptp(dataset.labels[own])]:
        shown = [" = ".join(image_name(dataset, index) for index in own[:3]) for own in mixed]
        notes.append(
            f"Copies have conflicting labels in {counted(len(mixed), 'case')}: {some_of(shown)}."
        )
    for part, name in enumerate(("validation", "test"), 1):
        if count := int(np.sum(dataset.crosses_split & (dataset.parts == part))):
            notes.append(
                f"Left {counted(count, f'{name} image')} out of the score, for having a copy or "
                "another image of their group across the split."
            )
    return notes


def image_name(dataset: Dataset, index: int) -> str:
    return short_name(dataset.paths[index], dataset.root)
