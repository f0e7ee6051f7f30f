"""A folder of labelled images as a data set."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from kdviewer.errors import InputError
from kdviewer.io import StrPath
from kdviewer.io.dataset.dataset import Dataset, Summary, summarised, summary_steps
from kdviewer.io.dataset.layout import ClassFolder, Layout, Skipped, find_layout
from kdviewer.progress import Steps


def folder_steps(folder: StrPath) -> Steps[Dataset]:
    """Read a folder that has a subfolder for each class, or train/ and test/ that have."""
    root = Path(folder).absolute()
    layout = find_layout(root)
    _check_classes(root, layout.class_folders)
    paths = [path for class_folder in layout.class_folders for path in class_folder.images]
    return _assemble(root, layout, (yield from summary_steps(paths)))


def _check_classes(root: Path, class_folders: list[ClassFolder]) -> None:
    training = {folder.path.name: folder for folder in class_folders if not folder.is_test}
    tested = [folder for folder in class_folders if folder.is_test and folder.images]
    if missing := [folder.path.name for folder in tested if folder.path.name not in training]:
        part = class_folders[0].path.parent
        raise InputError(f"{part} lacks {_listed(missing)}, which the test images have.")
    if len(training) < 2:
        raise InputError(
            f"{root} has only {_listed(training)}. Choose a folder with a subfolder for each of "
            "two or more classes."
        )
    if empty := [name for name, folder in training.items() if not folder.images]:
        raise InputError(f"{class_folders[0].path.parent} has no images of {_listed(empty)}.")


def _listed(classes: Collection[str]) -> str:
    return ("the class " if len(classes) == 1 else "the classes ") + ", ".join(classes)


def _assemble(root: Path, layout: Layout, results: list[Summary | Skipped]) -> Dataset:
    classes = tuple(folder.path.name for folder in layout.class_folders if not folder.is_test)
    paths: list[Path] = []
    labels, is_test, summaries = [], [], []
    skipped = list(layout.skipped)
    remaining = iter(results)
    for folder in layout.class_folders:
        n_before = len(paths)
        for path, result in zip(folder.images, remaining, strict=False):
            if isinstance(result, Skipped):
                skipped.append(result)
            else:
                paths.append(path)
                summaries.append(result)
        if n_read := len(paths) - n_before:
            labels += [classes.index(folder.path.name)] * n_read
            is_test += [folder.is_test] * n_read
        elif not folder.is_test:
            raise InputError(
                f"No image of the class {folder.path.name} can be read. "
                f"{skipped[-1].path}: {skipped[-1].reason}."
            )
    dataset = summarised(classes, tuple(paths), np.array(labels), summaries)
    given = np.array(is_test) if any(is_test) else None
    return replace(dataset, is_test=given, root=root, skipped=tuple(skipped))
