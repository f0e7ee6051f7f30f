"""Split folders, wrappings, class names and masks."""

import hashlib
import os
import shutil

import numpy as np
import pytest
from folders import read_folder, write_files
from PIL import Image

from kdviewer.errors import InputError
from kdviewer.io.dataset.layout import find_unread


def classes_in(root, *parts, classes="ab"):
    return write_files(root, *(f"{part}/{name}/1.png" for part in parts for name in classes))


@pytest.mark.parametrize(
    "parts",
    [
        ("train_set", "test_set"),
        ("seg_train/seg_train", "seg_test/seg_test", "seg_pred/seg_pred"),
        ("Training Data", "Testing Data"),
        ("TrainSet", "PublicTest"),
        ("archive/set/train", "archive/set/test"),
        ("train/images", "test/images"),
        ("images/train", "images/test", "labels/train"),
        ("train", "valid", "test/unknown/.."),
    ],
)
def test_split_folders_under_their_usual_names(tmp_path, parts):
    classes_in(tmp_path, *parts[:2])
    write_files(tmp_path, *(f"{part}/9.png" for part in parts[2:]))

    folder = read_folder(tmp_path)

    assert folder.classes == ("a", "b")
    assert folder.is_test.tolist() == [False, False, True, True]
    assert [file.path.name for file in folder.skipped] == ["9.png"] * len(parts[2:])
    assert "The set's own split is used: 2 training images, 2 test images." in folder.notes


@pytest.mark.parametrize(
    "classes",
    [("boat", "car", "train"), ("test_tube", "train"), ("invalid", "valid"), ("mask", "no_mask")],
)
def test_classes_may_sound_like_parts_or_masks(tmp_path, classes):
    names = [f"{c}/{prefix}{n}.png" for c in classes for n in "123" for prefix in ("", "mask_")]

    folder = read_folder(write_files(tmp_path, *names))

    assert (folder.classes, len(folder.paths), folder.notes) == (classes, len(names), ())


def test_a_split_inside_each_class(tmp_path):
    folder = read_folder(classes_in(tmp_path, "cat", "dog", classes=("train", "test")))

    assert folder.classes == ("cat", "dog")
    assert folder.is_test.tolist() == [path.parent.name == "test" for path in folder.paths]


def test_validation_images_are_a_part_of_their_own_without_copies_of_the_others(tmp_path):
    classes_in(tmp_path, "train", "val", "test")
    shutil.copy(tmp_path / "test/a/1.png", tmp_path / "val/a/copy.png")

    folder = read_folder(tmp_path)

    assert folder.is_validation.tolist() == [0, 0, 1, 1, 0, 0]
    assert folder.is_test.tolist() == [0, 0, 0, 0, 1, 1]
    assert [file.path.name for file in folder.skipped] == ["copy.png"]


@pytest.mark.parametrize("place", ["test", "test/test", "test/unknown"])
def test_unlabelled_test_images_are_set_aside_in_one_note(tmp_path, place):
    write_files(classes_in(tmp_path, "train"), *(f"{place}/{n}.png" for n in range(40)))

    folder = read_folder(tmp_path)

    assert (folder.is_test, len(folder.skipped)) == (None, 40)
    [note] = folder.notes
    assert note.startswith("Skipped 40 files")
    assert note.endswith("and 37 more.")


@pytest.mark.parametrize("other", ["Ka\u0308fer", "Käfer ", "käfer"])
def test_spellings_of_a_class_are_joined(tmp_path, other):
    if os.name == "nt" and other.endswith(" "):
        pytest.skip("Windows drops a space at the end of a name")
    write_files(tmp_path, "train/Käfer/1.png", "train/Moos/1.png", f"test/{other}/1.png")

    folder = read_folder(tmp_path)

    assert (folder.classes, folder.labels.tolist()) == (("Käfer", "Moos"), [0, 1, 0])
    assert folder.notes[0].startswith("Joined 2 class names")


def test_classes_sort_naturally_while_images_and_the_digest_keep_their_order(tmp_path):
    folder = read_folder(write_files(tmp_path, "s1/1.png", "s10/1.png", "s2/1.png"))

    assert (folder.classes, folder.labels.tolist()) == (("s1", "s2", "s10"), [0, 2, 1])
    assert list(folder.paths) == sorted(tmp_path.glob("*/*"))
    in_studies = ascii((("s1", "s10", "s2"), [0, 1, 2], folder.digests, None))
    assert folder.digest == hashlib.sha256(in_studies.encode()).hexdigest()[:32]


def test_data_that_cannot_be_read_is_named(tmp_path):
    write_files(tmp_path, "a/1.png", "b/1.png", "a/2.nii.gz", "more.zip", "a/README")
    (tmp_path / "b/IM0001").write_bytes(bytes(128) + b"DICM")

    folder = read_folder(tmp_path)

    assert [file.path.name for file in folder.skipped] == ["more.zip", "2.nii.gz", "IM0001"]
    assert find_unread(tmp_path) == list(folder.skipped)
    with pytest.raises(InputError, match="unpacked"):
        read_folder(tmp_path / "more.zip")


def write_pairs(root, image, mask, mask_side=32):
    random = np.random.default_rng(0)
    for label, n in np.ndindex(2, 4):
        disc = np.hypot(*np.indices((mask_side,) * 2) - 15) < 4 * n  # The first is all black.
        for name, pixels in (image, random.random((32, 32))), (mask, disc):
            path = root / name.format(c="ab"[label], n=n)
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(np.uint8(255 * pixels)).save(path)
    return root


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("{c}/{n}.png", "{c}/{n}_mask.png"),
        ("{c}/{n}.png", "{c}/{n}_mask.jpg"),
        ("{c}/{n}.jpg", "{c}/{n}.png"),
        ("{c}/x ({n}).png", "{c}/x ({n})_outline_1.png"),
        ("{c}/img{n}.png", "{c}/mask{n}.png"),
        ("{c}/images/{n}.png", "{c}/masks/{n}.png"),
        ("{c}/{c}{n}.png", "masks/{c}{n}.png"),
        ("images/{c}/{n}.png", "masks/{c}/{n}.png"),
    ],
)
def test_masks_are_not_samples(tmp_path, image, mask):
    folder = read_folder(write_pairs(tmp_path, image, mask))

    assert folder.classes == ("a", "b")
    expected = [tmp_path / image.format(c=c, n=n) for c in "ab" for n in range(4)]
    assert (list(folder.paths), len(folder.skipped)) == (expected, 8)


@pytest.mark.parametrize(
    ("image", "flat", "side"),
    [
        ("{c}/{n}.png", "{c}/{n}_mask.png", 30),
        ("{c}/photo_{n}.png", "{c}/drawing_{n}.png", 32),
        ("{c}/{n}.png", "blank_{c}/{n}.png", 32),
    ],
)
def test_flat_images_without_a_partner_are_samples(tmp_path, image, flat, side):
    assert len(read_folder(write_pairs(tmp_path, image, flat, side)).paths) == 16
