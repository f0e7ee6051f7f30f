import csv
import errno
import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kdviewer.errors import InputError, message_for
from kdviewer.io.formats import read_json, read_npz, write_csv, write_json, write_npz
from kdviewer.io.writing import atomic_write, check_writable, refuse_overwriting

CONTENT = {"name": "it's <b>写真</b> \udcff", "values": [1, 2.5, None]}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs modes and links")


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "result"
    path.write_bytes(b"earlier")
    return path


def write(path, data):
    with atomic_write(path) as stream:
        stream.write(data)


def assert_untouched(file):
    assert file.read_bytes() == b"earlier"
    assert list(file.parent.iterdir()) == [file]


def test_a_file_changes_only_when_the_block_ends(file):
    with atomic_write(file) as stream:
        stream.write(b"later")
        stream.flush()
        assert file.read_bytes() == b"earlier"

    assert [path.read_bytes() for path in file.parent.iterdir()] == [b"later"]


def test_ctrl_c_leaves_the_earlier_file(file):
    with pytest.raises(KeyboardInterrupt), atomic_write(file):
        raise KeyboardInterrupt

    assert_untouched(file)


def test_a_full_disk_leaves_the_earlier_file_and_names_it(file, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)

    with pytest.raises(OSError, match="No space") as raised:
        write(file, b"later")

    assert message_for(raised.value) == f"{file}: No space left on device."
    assert_untouched(file)


def test_an_error_about_another_file_keeps_its_name(file):
    with pytest.raises(FileNotFoundError, match="absent"), atomic_write(file):
        file.with_name("absent").read_bytes()


def test_sudden_death_leaves_the_earlier_file(file):
    code = (
        "import os, sys; from kdviewer.io.writing import atomic_write\n"
        "with atomic_write(sys.argv[1]) as file: file.write(bytes(99999)); os._exit(9)"
    )

    assert subprocess.run([sys.executable, "-c", code, file], check=False).returncode == 9
    assert file.read_bytes() == b"earlier"


@pytest.mark.parametrize("locked", ["folder", "file"])
def test_what_is_read_only_is_not_replaced(file, monkeypatch, locked):
    # Real modes would not stop root.
    denied = (file if locked == "file" else file.parent).resolve()
    monkeypatch.setattr(os, "access", lambda path, mode: path != denied)

    with pytest.raises(PermissionError, match=f"{locked} is read-only"):
        write(file, b"later")

    assert_untouched(file)


def test_impossible_targets_are_known_beforehand(tmp_path):
    with pytest.raises(OSError, match="folder does not exist"):
        check_writable(tmp_path / "absent" / "result")
    with pytest.raises(OSError, match="not a file"):
        check_writable(tmp_path)


@posix_only
def test_permissions_are_those_of_a_plain_write(file):
    fresh = file.with_name("fresh")
    write(fresh, b"")
    assert fresh.stat().st_mode == file.stat().st_mode

    file.chmod(0o600)
    write(file, b"")
    assert file.stat().st_mode & 0o777 == 0o600


@posix_only
def test_a_link_is_written_through_and_is_the_same_input(file):
    link = file.with_name("link")
    link.symlink_to(file)

    write(link, b"later")

    assert file.read_bytes() == b"later"
    with pytest.raises(InputError, match="overwrite the input"):
        refuse_overwriting(link, [file])


def test_only_an_input_is_protected(file, monkeypatch):
    monkeypatch.chdir(file.parent)
    refuse_overwriting("new", [file])
    refuse_overwriting(file, ["absent"])

    with pytest.raises(InputError, match="overwrite the input"):
        refuse_overwriting(file.name, ["absent", file])


def test_json_comes_back_also_from_an_editor_that_adds_a_byte_order_mark(file):
    write_json(file, "notes", 1, CONTENT)
    assert read_json(file, "notes", 1) == CONTENT

    file.write_text(file.read_text("utf-8"), "utf-8-sig")
    assert read_json(file, "notes", 1) == CONTENT


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "damaged"),
        ('{"format": "notes",\n]', "line"),
        ("[" * 100_000, "damaged"),
        ("[1]", "not a notes file"),
        ('{"format": "lesson", "version": 1}', "its format is 'lesson'"),
        ('{"format": "notes", "version": 2}', "newer"),
        ('{"format": "notes", "version": true}', "its version is True"),
        ('{"format": "notes"}', "its version is None"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_json_is_refused_by_name(file, text, message):
    file.write_text(text)

    with pytest.raises(InputError, match=message) as raised:
        read_json(file, "notes", 1)

    assert str(file) in str(raised.value)


def test_npz_comes_back_and_plain_numpy_opens_it(file):
    write_npz(file, "model", 1, CONTENT, {"layer/0": np.eye(3, dtype="f4")})

    metadata, arrays = read_npz(file, "model", 1)

    assert metadata == CONTENT
    assert list(arrays) == ["layer/0"]
    np.testing.assert_array_equal(arrays["layer/0"], np.eye(3, dtype="f4"), strict=True)
    with np.load(file) as plain:
        assert json.loads(plain["metadata"].item())["format"] == "model"


def test_foreign_and_newer_npz_files_are_refused(file):
    write_npz(file, "model", 2, {}, {})
    with pytest.raises(InputError, match="newer"):
        read_npz(file, "model", 1)
    with pytest.raises(InputError, match="not a dictionary file"):
        read_npz(file, "dictionary", 2)

    np.savez(file.with_suffix(".npz"), weights=np.ones(3))
    with pytest.raises(InputError, match="not a model file"):
        read_npz(file.with_suffix(".npz"), "model", 1)


def test_objects_are_neither_pickled_nor_unpickled(file):
    objects = np.array([{}])
    with pytest.raises(ValueError, match="allow_pickle"):
        write_npz(file, "model", 1, {}, {"weights": objects})
    assert_untouched(file)

    write_npz(file, "model", 1, {}, {})
    with zipfile.ZipFile(file, "a") as archive, archive.open("weights.npy", "w") as member:
        np.save(member, objects)
    with pytest.raises(InputError, match="allow_pickle"):
        read_npz(file, "model", 1)


def test_the_limit_is_on_the_inflated_size(file):
    write_npz(file, "model", 1, {}, {})
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("weights.npy", bytes(3 * 2**20))

    with pytest.raises(InputError, match="3 MiB, and the limit is 1 MiB"):
        read_npz(file, "model", 1, max_bytes=2**20)


@given(st.integers(0, 500), st.booleans())
def test_a_cut_or_changed_npz_is_refused(tmp_path_factory, offset, cut):
    file = tmp_path_factory.getbasetemp() / "damaged.npz"
    weights = np.arange(100.0)
    write_npz(file, "model", 1, {}, {"weights": weights})
    data = bytearray(file.read_bytes())
    offset += data.index(weights.tobytes())
    data[offset] ^= 1
    file.write_bytes(data[:offset] if cut else data)

    with pytest.raises(InputError, match="is damaged"):
        read_npz(file, "model", 1)


def test_csv_keeps_text_as_text_and_numbers_as_numbers(file):
    rows = [["=1+1", -2.5], [Path("@home"), np.float32(0.5)], ['é, "b"\nc', None], ["\t-x", 1]]

    write_csv(file, ["+class", "score"], rows)

    assert list(csv.reader(io.StringIO(file.read_text("utf-8-sig")))) == [
        ["'+class", "score"],
        ["'=1+1", "-2.5"],
        ["'@home", "0.5"],
        ['é, "b"\nc', ""],
        ["'\t-x", "1"],
    ]
