"""Folders that are not classes: the parts of a split, and wrappings."""

from kdviewer.errors import InputError
from kdviewer.io.dataset.names import (
    MASK_WORDS,
    Part,
    folded,
    is_container,
    part_named,
    some_of,
    subject_of,
    words,
)
from kdviewer.io.dataset.tree import Folder


def split_folders(parent: Folder, has_table: bool = False) -> dict[Part, Folder]:
    """The training folder and those that go with it. Nothing if the folders are classes."""
    trains = _named(parent, Part.TRAIN)
    if not trains:
        return {}
    train, parts = trains[0], {Part.TRAIN: trains[0]}
    for part in Part.VALIDATION, Part.TEST, Part.UNLABELLED:
        if fitting := [each for each in _named(parent, part) if _go_together(train, each)]:
            parts[part] = max(fitting, key=lambda each: bool(each.filled))
    if len(parts) == len(parent.folders):
        return parts
    # Beside other folders, train/ may well be a class: one of boats, cars and trains.
    if not parts.keys() & {Part.VALIDATION, Part.TEST}:
        return {}
    if len(trains) > 1 and len(words(trains[1].name)) == len(words(train.name)):
        raise InputError(
            f"{parent.path} has several training folders: {some_of([t.name for t in trains])}. "
            "Join them into one, with a subfolder for each class."
        )
    only_parts = all(part_named(each.name) for each in parent.filled)
    return parts if train.filled or has_table or only_parts else {}


def unwrapped(folder: Folder) -> Folder:
    """The folder itself or, if it merely wraps one, the folder that holds the classes or parts."""
    inner = folder.filled
    if len(inner) > 1:  # images/ beside masks/
        inner = [each for each in inner if not _is_for_masks(each)]
        if not all(_is_for_images(each) for each in inner):
            return folder
    if len(inner) != 1 or not inner[0].filled:
        return folder
    beside_empty_class = any(each.is_empty for each in folder.folders)
    if beside_empty_class and not (_is_for_images(inner[0]) or split_folders(inner[0])):
        return folder
    return unwrapped(inner[0])


def are_stores(folders: list[Folder]) -> bool:
    """Whether these hold images of any class, as images_1/, images_2/ and masks/ do."""
    stores = [folder.name for folder in folders if not _is_for_masks(folder)]
    return all(map(is_container, stores)) and len(set(map(subject_of, stores))) == 1


def class_names(folder: Folder) -> set[str]:
    return {folded(each.name) for each in folder.filled}


def _named(parent: Folder, part: Part) -> list[Folder]:
    """The plainest name first."""
    found = [folder for folder in parent.folders if part_named(folder.name) is part]
    return sorted(found, key=lambda folder: (len(words(folder.name)), len(folder.name)))


def _go_together(train: Folder, other: Folder) -> bool:
    """As seg_train/ and seg_test/ do, but not train/ and test_tube/."""
    if subject_of(train.name) == subject_of(other.name):
        return True
    return bool(class_names(unwrapped(train)) & class_names(unwrapped(other)))


def _is_for_images(folder: Folder) -> bool:
    return is_container(folder.name) and not (subject_of(folder.name) or part_named(folder.name))


def _is_for_masks(folder: Folder) -> bool:
    subject = subject_of(folder.name)
    return bool(subject) and MASK_WORDS.issuperset(subject) and not part_named(folder.name)
