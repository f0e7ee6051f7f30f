"""What the names of folders, files and classes say."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Any

IMAGE_WORDS = frozenset({"image", "images", "img", "imgs", "photos", "pictures", "jpg", "png"})
MASK_WORDS = frozenset(
    {"mask", "masks", "gt", "ground", "truth", "groundtruth", "seg", "segmentation"}
    | {"segmentations", "label", "labels", "annotation", "annotations"}
)
_STORE_WORDS = IMAGE_WORDS | {"data", "dataset", "files"}
_FILLERS = _STORE_WORDS | {"set", "split", "part", "batch"}
_WORD = re.compile(r"\d+|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_NUMBER = re.compile(r"((?:^-)?\d+(?:\.\d+)?)")


class Part(StrEnum):
    TRAIN = "training"
    VALIDATION = "validation"
    TEST = "test"
    UNLABELLED = "unlabelled"


_PART_WORDS = {
    word + ending: part
    for part, spellings in {
        Part.TRAIN: ("train", "training"),
        Part.VALIDATION: ("val", "valid", "validation", "validate", "dev"),
        Part.TEST: ("test", "testing", "eval", "evaluation", "holdout"),
        Part.UNLABELLED: ("pred", "predict", "prediction", "unlabelled", "unlabeled", "unknown"),
    }.items()
    for word in spellings
    for ending in ("", "set", "data", "images")
}


def words(name: str) -> list[str]:
    """Each of seg_train, Seg Train and segTrain gives seg and train."""
    return [word.lower() for word in _WORD.findall(name)]


def part_named(name: str) -> Part | None:
    parts = {_PART_WORDS[word] for word in words(name) if word in _PART_WORDS}
    return parts.pop() if len(parts) == 1 else None


def subject_of(name: str) -> tuple[str, ...]:
    """The words that say what a folder shows: seg in "seg_train", and none in "Test Data 2"."""
    return tuple(
        word
        for word in words(name)
        if not (word in _FILLERS or word in _PART_WORDS or word.isdigit())
    )


def is_container(name: str) -> bool:
    """Whether a name, like "images" or "skin_images_2", may stand for a store of any images."""
    return not _STORE_WORDS.isdisjoint(words(name))


def is_named_after(table: str, folder: str) -> bool:
    """As "Labels of Set 1" is after "Set 1", and "train" after "train_images"."""
    if part := part_named(folder):
        return part is part_named(table)
    return f" {' '.join(words(folder))} " in f" {' '.join(words(table))} "


def tidied(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


def folded(name: str) -> str:
    """Equal for names that differ only in Unicode form, case or outer spaces."""
    return tidied(name).casefold()


def naturally_sorted(names: Iterable[str]) -> list[str]:
    """With 2 before 10."""

    def key(name: str) -> list[str | float]:
        return [float(piece) if n % 2 else piece for n, piece in enumerate(_NUMBER.split(name))]

    return sorted(sorted(names), key=key)


def plain_order(classes: Sequence[Any]) -> list[int]:
    """The classes' indices as `sorted` has them. Studies number the classes in this order."""
    return sorted(range(len(classes)), key=classes.__getitem__)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def some_of(names: Sequence[str], most: int = 5) -> str:
    """All the names, or the first few and how many more there are."""
    if len(names) <= most:
        return ", ".join(names)
    return f"{', '.join(names[: most - 2])} and {len(names) - most + 2:,} more"
