"""What a POSIX shell does for a command, and those of Windows do not."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from kdviewer.cli import main


@pytest.fixture
def images(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("set [1]").mkdir()
    for name in "b.png", "a.png", "._a.png", "c.jpg":
        Image.effect_noise((20, 20), 50).save(Path("set [1]", name))


@pytest.mark.usefixtures("images")
def test_wildcards_are_expanded():
    main(["describe", "set [1]/*.png", "--out", "out.npz"])

    with np.load("out.npz") as file:
        assert [Path(path).name for path in file["paths"]] == ["a.png", "b.png"]
    with pytest.raises(SystemExit, match=r"no file or folder \*\.gif"):
        main(["describe", "*.gif", "--out", "other.npz"])


@pytest.mark.usefixtures("images")
@pytest.mark.parametrize("arguments", [["--help"], ["describe", "set [1]", "--out", "out.npz"]])
def test_a_reader_that_has_left_is_no_error_to_report(arguments):
    reading, writing = os.pipe()
    os.close(reading)

    command = [sys.executable, "-m", "kdviewer", *arguments]
    ended = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)

    assert (ended.returncode, ended.stderr.strip()) == (1, "")
