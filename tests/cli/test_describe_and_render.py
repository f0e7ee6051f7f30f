import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import kdviewer as kd
from kdviewer.cli import main
from kdviewer.pages.catalog import PAGES
from kdviewer.workspace.file import save_workspace
from kdviewer.workspace.state import State

CAMERA = str(kd.photo_path("camera"))


def run(*arguments):
    command = [sys.executable, "-m", "kdviewer", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_describe_gives_the_librarys_numbers(tmp_path):
    images = [CAMERA, str(kd.photo_path("coffee"))]

    main(
        ["describe", *images, "--kind", "shape", "--shape.gamma", "1", "--out", f"{tmp_path}/d.npz"]
    )

    with np.load(tmp_path / "d.npz") as stored:
        for index, path in enumerate(stored["paths"]):
            expected = kd.KernelDescriptor("shape", gamma=1).describe(kd.read_image(path))
            assert (stored[f"descriptors_{index}"] == expected).all()
        assert list(stored["paths"]) == images


def test_flags_override_a_workspace(tmp_path):
    state = State().with_values({"gradient.gamma": 9, "gradient.eps": 0.1, "image.max_size": 64})
    save_workspace(tmp_path / "w.kdv", state)

    flags = "--workspace", f"{tmp_path}/w.kdv", "--gradient.gamma", "5", "--kpca.n_components", "9"
    main(["describe", CAMERA, *flags, "--out", f"{tmp_path}/d.npz"])

    expected = kd.KernelDescriptor(eps=0.1, n_components=9).describe(kd.working_image(CAMERA, 64))
    assert (np.load(tmp_path / "d.npz")["descriptors_0"] == expected).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("describe in.png --out in.png", "would overwrite the input"),
        ("describe gone.png --out d.npz", "gone.png"),
        ("describe in.png --out no/d.npz", "folder does not exist"),
        ("describe in.png --out d.npz --gradient.gamma 0", "--gradient.gamma must be"),
        ("describe in.png --out d.npz --kpca.n_components 700", "holds only 625"),
        ("describe in.png --out d.npz --kind edges", "edges"),
        ("render --page nowhere", "no page 'nowhere'"),
        ("render gone.png", "gone.png"),
        ("render --size big", "--size"),
        ("rendr", "neither a file nor a command"),
    ],
)
def test_a_mistake_gives_one_message_and_writes_nothing(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(CAMERA, "in.png")

    with pytest.raises(SystemExit, match=message):
        main(arguments.split())

    assert [path.name for path in tmp_path.iterdir()] == ["in.png"]


def test_render_writes_every_page(tmp_path):
    ended = run("render", CAMERA, "--page", "all", "--out", tmp_path)

    assert (ended.returncode, ended.stderr) == (0, "")
    assert {path.name for path in tmp_path.iterdir()} == {f"{name}.png" for name in PAGES}
    assert {Image.open(path).size for path in tmp_path.iterdir()} == {(1366, 768)}


def test_render_takes_a_workspace_and_one_figure(tmp_path):
    save_workspace(tmp_path / "w.kdv", State().with_values({"gradient.grid": 31}))

    ended = run(
        "render", tmp_path / "w.kdv", "--figure", "curves", "--format", "svg", "--out", tmp_path
    )

    assert ended.stdout.strip().endswith("kernels-curves.svg")
    assert "31 vectors (in use)" in (tmp_path / "kernels-curves.svg").read_text("utf-8")


def test_render_says_why_a_page_cannot_be_drawn(tmp_path):
    Image.new("L", (4, 4)).save(tmp_path / "tiny.png")

    ended = run("render", tmp_path / "tiny.png", "--page", "kpca", "--out", tmp_path)

    assert ended.returncode == 1
    assert ended.stderr.startswith("kdviewer: kpca: tiny.png is 4×4")


def test_the_library_and_help_load_nothing_heavy():
    code = "import sys, kdviewer.cli, kdviewer.params; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert not {"PyQt6", "numba", "sklearn", "scipy"} & set(loaded)


def test_the_first_page_waits_for_no_compiler_or_learning_library():
    code = "import sys, kdviewer.gui.shell.window, kdviewer.pages.kernels; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert not {"numba", "sklearn", "skimage", "optuna"} & set(loaded)
