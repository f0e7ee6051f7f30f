"""Real processes that run out of disk or memory, are interrupted, or are killed."""

import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image

import kdviewer as kd

resource = pytest.importorskip("resource")
CAMERA = kd.photo_path("camera")
GIB = 2**30


def start(*arguments, limit=None):
    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # A background job inherits it ignored.
        if limit:
            resource.setrlimit(limit[0], (limit[1], limit[1]))

    return subprocess.Popen(
        [sys.executable, "-m", "kdviewer", *map(str, arguments)],
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": "1"},  # Each thread reserves address space.
        preexec_fn=prepare,
    )


def complaint(process):
    message = process.communicate()[1]
    assert process.returncode
    assert "Traceback" not in message
    return message


@pytest.fixture
def earlier(tmp_path):
    np.savez(path := tmp_path / "out.npz", descriptors_0=[1], paths=["earlier"])
    before = path.read_bytes()
    yield path
    assert path.read_bytes() == before


def test_a_disk_that_fills_leaves_the_earlier_file(earlier):
    process = start("describe", CAMERA, "--out", earlier, limit=(resource.RLIMIT_FSIZE, 10**6))

    assert "out.npz: File too large" in complaint(process)
    assert list(earlier.parent.iterdir()) == [earlier]


@pytest.mark.parametrize(("sent", "message"), [("SIGINT", "Interrupted"), ("SIGKILL", "")])
def test_a_signal_during_a_save_leaves_the_earlier_file(sent, message, earlier, tmp_path):
    Image.new("L", (1000, 1000)).save(tmp_path / "0.png")
    for number in range(1, 1000):
        shutil.copy(tmp_path / "0.png", tmp_path / f"{number}.png")
    process = start("describe", tmp_path, "--kpca.n_components", 1, "--out", earlier)
    while not any(path.stat().st_size for path in earlier.parent.glob(".*.tmp")):
        assert process.poll() is None
        time.sleep(0.02)

    process.send_signal(signal.Signals[sent])

    assert message in complaint(process)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--patch.stride 1 --kind shape --kpca.n_components 6400", "more than 8 GB"),
        ("--patch.stride 1 --kpca.n_components 625", "not enough memory"),
    ],
)
def test_descriptors_too_large_for_memory_are_refused(flags, message, earlier, tmp_path):
    Image.new("L", (1500, 1500)).save(tmp_path / "large.png")
    arguments = "describe", tmp_path / "large.png", *flags.split(), "--out", earlier

    assert message in complaint(start(*arguments, limit=(resource.RLIMIT_AS, 3 * GIB)))


def test_an_image_past_the_pixel_limit_is_refused_unread(earlier, tmp_path):
    (tmp_path / "vast.pgm").write_bytes(b"P5 60000 60000 255 " + bytes(100))
    process = start(
        "describe", tmp_path / "vast.pgm", "--out", earlier, limit=(resource.RLIMIT_AS, 3 * GIB)
    )

    assert "limit" in complaint(process)
