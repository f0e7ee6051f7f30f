import os
import pickle

import imagecodecs
import numpy as np
import pytest
from folders import PIXELS, read_folder, write_files
from PIL import Image

from kdviewer.errors import InputError
from kdviewer.io.dataset.folder import folder_steps
from kdviewer.io.dataset.layout import find_images
from kdviewer.progress import finish

needs_links = pytest.mark.skipif(os.name != "posix", reason="needs links")


@pytest.fixture
def make(tmp_path):
    return lambda *names: write_files(tmp_path, *names)


def names_of(paths, root):
    return [path.relative_to(root).as_posix() for path in paths]


def test_a_folder_as_people_keep_it(make):
    kept = ["=1+1/B.PNG", "=1+1/a.jpeg", "=1+1/2019/summer/c.Tif", "写真/d.png"]
    clutter = [".DS_Store", "写真/._d.png", "写真/Thumbs.db", "写真/notes.txt"]
    clutter += [".ipynb_checkpoints/x.png", "写真/.thumbnails/x.png", "__MACOSX/写真/d.png"]
    root = make(*kept, *clutter, "overview.png")
    (root / "写真/broken.png").touch()

    folder = read_folder(root)

    assert folder.classes == ("=1+1", "写真")
    assert names_of(folder.paths, root) == kept
    assert folder.labels.tolist() == [0, 0, 0, 1]
    assert folder.sizes.tolist() == [[6, 8]] * 4
    assert folder.is_test is None
    assert {item.path.name: item.reason for item in folder.skipped} == {
        "overview.png": "it is in no class folder",
        "broken.png": "the file is empty",
    }
    assert pickle.loads(pickle.dumps(folder)).digest == folder.digest


@pytest.mark.parametrize(
    ("train", "test"), [("Train", "TEST"), ("train", "val"), ("training", "testing")]
)
def test_a_given_split_is_kept(make, train, test):
    folder = read_folder(make(f"{train}/a/1.png", f"{train}/b/2.png", f"{test}/b/3.png"))

    assert folder.classes == ("a", "b")
    assert folder.labels.tolist() == [0, 1, 1]
    assert folder.is_test.tolist() == [False, False, True]


def test_images_beside_a_given_split_are_listed_as_skipped(make):
    root = make("train/a/1.png", "train/b/2.png", "test/a/3.png", "4.png", "extra/5.png")

    folder = read_folder(root)

    assert len(folder.paths) == 3
    assert {item.path.name for item in folder.skipped} == {"4.png", "5.png"}


def test_train_alone_holds_the_classes(make):
    folder = read_folder(make("train/a/1.png", "train/b/2.png"))

    assert (folder.classes, folder.is_test) == (("a", "b"), None)


def test_train_can_be_a_class(make):
    assert read_folder(make("car/1.png", "train/steam/2.png")).classes == ("car", "train")


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["1.png"], "a subfolder of images for each class"),
        (["cats/1.png"], "only the class cats"),
        (["cats/1.png", "dogs/", "emus/notes.txt"], "no images of the classes dogs, emus"),
        (["train/a/1.png", "train/b/1.png", "test/emus/1.png"], "lacks the class emus"),
        (["train/1.png", "test/2.png"], "train needs a subfolder.*--labels"),
        (["a_train/1.png", "a_test/1.png", "b_train/1.png"], "several training folders"),
        (["val/a/1.png", "test/a/1.png"], "test, val, but no train/"),
        (["a/1.dcm", "b/1.dcm"], "2 files, each because it is a DICOM.*a/1.dcm"),
        (["set.zip"], "unpacked"),
    ],
)
def test_a_wrong_layout_is_named_before_any_image_is_read(make, names, message):
    with pytest.raises(InputError, match=message):
        next(folder_steps(make(*names)))


def test_a_class_with_no_readable_image_is_named(make):
    root = make("cats/1.png", "dogs/")
    (root / "dogs/1.png").write_text("notes")

    with pytest.raises(InputError, match=r"class dogs .*not an image"):
        read_folder(root)


def test_a_missing_path_is_named(tmp_path):
    for read in read_folder, find_images:
        with pytest.raises(InputError, match="absent"):
            read(tmp_path / "absent")


@needs_links
def test_links_are_followed_without_looping(make):
    root = make("set/a/1.png", "elsewhere/2.png", "other/3.png")
    for link, target in {
        "set/b": "elsewhere",
        "set/a/3.png": "other/3.png",
        "set/a/gone.png": "nowhere",
        "set/a/itself": "set/a/itself",
        "set/a/up": ".",
        "set/again": "set",
        "elsewhere/back": "set",
    }.items():
        (root / link).symlink_to(root / target)

    folder = read_folder(root / "set")

    assert names_of(folder.paths, root) == ["set/a/1.png", "set/a/3.png", "set/b/2.png"]
    assert [item.path.name for item in folder.skipped] == ["gone.png"]


def test_duplicates_are_known_by_their_pixels(make):
    root = make("colour/", "grey/")
    Image.fromarray(PIXELS).save(root / "colour/1.bmp")
    Image.fromarray(PIXELS).convert("RGBA").save(root / "colour/2.png")
    (root / "colour/3.png").write_bytes(imagecodecs.png_encode(PIXELS * np.uint16(257)))
    grey = PIXELS[..., 0]
    Image.fromarray(grey).save(root / "grey/1.png")
    Image.fromarray(grey).convert("RGB").save(root / "grey/2.tif")
    Image.fromarray(grey.reshape(8, 6)).save(root / "grey/3.png")
    Image.fromarray(grey * np.uint16(257) ^ 1).save(root / "grey/4.png")

    folder = read_folder(root)

    assert [folder.digests.index(digest) for digest in folder.digests] == [0, 0, 0, 3, 3, 5, 6]
    assert folder.has_color.tolist() == [True] * 3 + [False] * 4


def test_the_digest_follows_pixels_and_labels_but_not_the_place(make):
    root = make("here/a/1.png", "here/a/2.png", "here/b/3.png")
    first = read_folder(root / "here").digest
    moved = (root / "here").rename(root / "there")
    assert read_folder(moved).digest == first

    (moved / "a/2.png").rename(moved / "b/2.png")
    relabelled = read_folder(moved).digest
    Image.fromarray(PIXELS).save(moved / "b/3.png")

    assert len({first, relabelled, read_folder(moved).digest}) == 3


def test_progress_rises_to_the_total_and_ends_with_the_folder(make):
    steps = []

    folder = finish(folder_steps(make(*(f"{n % 2}/{n}.png" for n in range(300)))), steps.append)

    done = [step.done for step in steps]
    assert done == sorted(done)
    assert 0 < done[0] < done[-1] == steps[-1].total == len(folder.paths) == 300


def test_find_images_takes_named_files_as_they_are_and_each_once(make):
    root = make("z.data", "folder/b.png", "folder/a.JPG", "folder/deep/c.png", "folder/.d.png")

    found = find_images([root / "z.data", root / "folder", str(root / "folder/b.png")])

    assert names_of(found, root) == ["z.data", "folder/a.JPG", "folder/b.png", "folder/deep/c.png"]
