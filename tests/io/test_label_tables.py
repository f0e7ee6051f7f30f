import pytest
from folders import read_folder, write_files

from kdviewer.errors import InputError


@pytest.fixture
def root(tmp_path):
    return write_files(tmp_path / "set", *(f"images/00{n}.bmp" for n in range(1, 5)))


def write(path, text):
    path.write_text(text.replace("|", "\n"), "utf-8")
    return path


def labels_of(folder):
    return "".join(folder.classes[label] for label in folder.labels)


@pytest.mark.parametrize(
    "text",
    [
        "file,label|001.bmp,a|002.bmp,a|003.bmp,b|004.bmp,b",
        "\ufeffCells, 2024||Bild;Art|| 1 ; a|2,0;a|;|3.0;b |4;B|Total;4",
        "001\ta|002\ta|003\tb|004\tb",
        "My cells|9.bmp,a|1,a|2,a|3,b|4,b",
        r"path,class|C:\x\images\001.BMP,a|images/002.bmp,a|./003.jpg,b|D:\y\004.bmp,b",
        "filename, a, b, Unlabeled|001.bmp, 1, 0, 0|002.bmp, 1, 0, 0|003.bmp,0,1,0|004.bmp,0,1,0",
        ",image,class_id,class_name,age|1,4,2,b,7|2,3,2,b,8|3,2,1,a,7|4,1,1,a,9",
        "path,split,truth,label,confidence|1,0,a,b,1|2,0,a,a,1|3,0,b,a,1|4,0,b,b,1|4,1,b,a,1",
    ],
)
def test_tables_as_people_save_them(root, text):
    assert labels_of(read_folder(root, write(root.parent / "t.csv", text))) == "aabb"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,hue,shape|1,a,x|2,a,y|3,b,x|4,b,y", 'may be in "hue", "shape".*columns are "file"'),
        ("file,label|x.png,a|y.png,b", 'No column names the images.*"file", "label"'),
        ("file,a,b|1,1,1|2,0,1", "only one class"),
        ("file,label|1,a|1,b|2,b", 'both "a" and "b"'),
        ("file,label,split|1,a,train|2,b,later", '"later"'),
        ("", "is empty"),
    ],
)
def test_an_unclear_table_gets_a_message(root, text, message):
    write(root / "labels.csv", text)

    with pytest.raises(InputError, match=message):
        read_folder(root)


def test_another_encoding_gets_a_message(root):
    (root / "labels.csv").write_text("1,Käfer", "cp1252")

    with pytest.raises(InputError, match="CSV UTF-8"):
        read_folder(root)


def test_groups_parts_and_missing_rows(root):
    write(root / "x.csv", "id,PatientID,set,dx|1,p,train,a|2,q,train,b|3,p,test,a|7,r,test,b")

    folder = read_folder(root)

    assert (folder.table_groups, folder.is_test.tolist()) == (("p", "q", "p"), [0, 0, 1])
    assert [file.path.name for file in folder.skipped] == ["004.bmp"]
    assert "No image was found for 1 row of x.csv: 7." in folder.notes


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("out.csv", "path,label,confidence,unfamiliar"),
        ("out.csv", "path,truth,split,label,confidence"),
        ("sample_submission.csv", "id,label"),
    ],
)
def test_results_are_not_taken_for_labels_unasked(root, name, header):
    table = write(root / name, f"{header}|1,a|2,a|3,b|4,b")

    with pytest.raises(InputError, match="--labels"):
        read_folder(root)
    assert labels_of(read_folder(root, table)) == "aabb"


def test_beside_class_folders_a_table_must_be_named(tmp_path):
    write_files(tmp_path, "a/1.png", "b/1.png")
    table = write(tmp_path / "labels.csv", "file,label|a/1.png,y|b/1.png,x")

    assert labels_of(read_folder(tmp_path)) == "ab"
    assert "labels.csv" in read_folder(tmp_path).notes[0]
    assert labels_of(read_folder(tmp_path, table)) == "yx"
    with pytest.raises(InputError, match=r"any of a/1\.png, b/1\.png"):
        read_folder(tmp_path, write(table, "file,label|1.png,y"))


def test_only_a_table_named_after_the_folder_is_found_beside_it(root):
    write(root.parent / "labels.csv", "1,x|2,x|3,y|4,y")
    write(root.parent / "Labels of set.csv", "1,a|2,a|3,b|4,b")

    assert labels_of(read_folder(root)) == "aabb"


def test_the_training_table_never_labels_test_images_of_the_same_names(tmp_path):
    write_files(tmp_path, "train/1.png", "train/2.png", "test/1.png", "test/3.png")
    write(tmp_path / "train.csv", "file,label|1.png,a|2.png,b|3.png,b")
    write(tmp_path / "test.csv", "file|1.png|3.png")

    folder = read_folder(tmp_path)

    assert [path.parent.name for path in folder.paths] == ["train", "train"]


def test_a_table_in_each_part(tmp_path):
    for part, rows in {"train": "1,1,0|2,0,1", "valid": "1,0,1|2,1,0", "test": "2,1,0"}.items():
        write_files(tmp_path, f"{part}/1.png", f"{part}/2.png")
        write(tmp_path / part / "_classes.csv", f"filename, a, b|{rows}")

    folder = read_folder(tmp_path)

    assert labels_of(folder) == "aabba"
    assert folder.is_test.tolist() == [1, 0, 0, 0, 0]
    assert folder.is_validation.tolist() == [0, 0, 0, 1, 1]
