import shutil

import numpy as np
import pytest
from folders import read_folder, write_files
from PIL import Image
from tiny_sets import write_stripes

from kdviewer.errors import InputError
from kdviewer.io.dataset.folder import group_notes
from kdviewer.io.dataset.groups import members_of
from kdviewer.lab.splits import draw_splits
from kdviewer.params.recognition import Grouping, Splitting


def nested(subfolders, top=""):
    return [f"{top}{k}/{name}/{n}.png" for k in "ab" for name in subfolders(k) for n in range(2)]


def names_in_groups(folder):
    groups = members_of(folder.groups.ids)
    return sorted(sorted(folder.paths[i].name for i in group) for group in groups)


@pytest.mark.parametrize(
    ("subfolders", "count"),
    [
        (lambda k: [f"{k}{n}" for n in range(5)], 10),
        (lambda k: [f"site{n % 2}/{k}{n}" for n in range(6)], 12),
        (lambda k: ["collie", "poodle", "pug"], 12),
        (lambda k: map(str, range(2018, 2024)), 24),
    ],
    ids=["specimens", "specimens in sites", "breeds", "years"],
)
def test_only_many_small_subfolders_are_groups(tmp_path, subfolders, count):
    assert read_folder(write_files(tmp_path, *nested(subfolders))).groups.count == count


def test_a_patient_in_two_classes_stays_on_one_side(tmp_path):
    folder = read_folder(write_files(tmp_path, *nested(lambda k: "pqrstuvw")))

    for split in draw_splits(folder, Splitting(splits=5)):
        train, test = ({folder.paths[i].parent.name for i in s} for s in (split.train, split.test))
        assert (len(train), len(test), train & test) == (6, 2, set())
    assert "by subfolders" in group_notes(folder)[0]


def test_subfolder_numbers_may_start_again_in_the_test_part(tmp_path):
    names = [*nested(lambda k: "12345", "train/"), *nested(lambda k: "12", "test/")]

    assert not read_folder(write_files(tmp_path, *names)).crosses_split.any()


def test_names_mark_augmented_copies(tmp_path):
    marked = "1_flip.png", "1_rot90.png", "aug_2.png", "3 - Copy.png"
    names = [f"a/{name}" for name in (*marked, *(f"{n}.png" for n in range(1, 12)))]
    folder = read_folder(write_files(tmp_path, *names, "b/1.png", "b/rotor_1.png"))

    assert names_in_groups(folder) == [
        ["1.png", "1_flip.png", "1_rot90.png"],
        ["2.png", "aug_2.png"],
        ["3 - Copy.png", "3.png"],
    ]


def test_a_table_or_a_pattern_gives_groups_and_none_gives_none(tmp_path):
    names = [f"p{n // 2}_{n}.png" for n in range(8)]
    rows = [f"{name},{n // 4},{n // 4}{n % 2}\n" for n, name in enumerate(names)]
    (write_files(tmp_path, *names) / "labels.csv").write_text(
        "file,label,patient\n" + "".join(rows)
    )
    folder = read_folder(tmp_path)

    assert names_in_groups(folder)[0] == ["p0_0.png", "p1_2.png"]
    assert names_in_groups(folder.grouped(r"(p\d)_"))[0] == ["p0_0.png", "p0_1.png"]
    assert folder.grouped(r"p\d").groups.count == 4
    assert folder.grouped("none").groups.count == 8
    with pytest.raises(InputError, match="match no path"):
        group_notes(folder.grouped("mouse"))
    with pytest.raises(InputError, match="a regular expression"):
        Grouping.parse({"groups": "(p"})


def test_copies_across_a_given_split_or_two_classes_are_named_and_not_scored(tmp_path):
    for seed, part in enumerate(("train", "test")):
        write_stripes(tmp_path / part, per_class=4, seed=seed)
    Image.open(tmp_path / "train/flat/0.png").save(tmp_path / "test/flat/again.jpg", quality=90)
    shutil.copy(tmp_path / "train/flat/1.png", tmp_path / "train/steep/slip.png")
    folder = read_folder(tmp_path)

    [split] = draw_splits(folder, Splitting())

    [unused] = np.setdiff1d(range(26), [*split.train, *split.test])
    assert folder.paths[unused].name == "again.jpg"
    rule, conflict, crossing = group_notes(folder)
    assert "near copies" in rule
    assert "slip.png" in conflict
    assert crossing.startswith("Left 1 test image out")


def test_a_split_that_deals_out_each_specimens_photos_is_refused(tmp_path):
    parts = "train", "train", "test"
    names = [f"{parts[n]}/{k}/{tile}/{n}.png" for k in "ab" for tile in "12345" for n in range(3)]

    with pytest.raises(InputError, match=r"Every test image.*subfolders"):
        draw_splits(read_folder(write_files(tmp_path, *names)), Splitting())
