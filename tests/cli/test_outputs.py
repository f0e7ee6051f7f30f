"""An output replaces only an earlier one of its kind, unless it is forced."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from stripes import write_stripes

import kdviewer as kd
from kdviewer.cli import main

HOG = ["--method", "hog"]
COMMANDS = {
    "train": lambda root, out: ["train", root, *HOG, "--out", out],
    "describe": lambda root, out: ["describe", root / "down", "--out", out],
    "evaluate": lambda root, out: ["evaluate", root, *HOG, "--splits", 1, "--csv", out],
    "predict": lambda root, out: ["predict", root.parent / "m.npz", root / "down", "--csv", out],
    "sweep": lambda root, out: ["sweep", root, *HOG, "--splits", 1, "--csv", out],
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = write_stripes(tmp_path_factory.mktemp("set") / "stripes")
    main(["train", str(root), *HOG, "--out", str(root.parent / "m.npz")])
    return root


def run(*arguments):
    main(list(map(str, arguments)))


@pytest.mark.parametrize("name", COMMANDS)
def test_another_commands_output_is_kept_and_an_earlier_one_replaced(name, root, tmp_path):
    out, names = tmp_path / "out", list(COMMANDS)
    run(*COMMANDS[names[names.index(name) - 1]](root, out))
    earlier = out.read_bytes()

    with pytest.raises(SystemExit, match="--force"):
        run(*COMMANDS[name](root, out))

    assert out.read_bytes() == earlier
    run(*COMMANDS[name](root, out), "--force")
    assert out.read_bytes() != earlier
    run(*COMMANDS[name](root, out))


def test_force_never_replaces_an_input(root):
    image = next((root / "down").iterdir())

    with pytest.raises(SystemExit, match="overwrite the input"):
        run("describe", image, "--out", image, "--force")


def test_evidence_replaces_only_its_own_pictures(root, tmp_path):
    command = "predict", root.parent / "m.npz", root / "down", "--evidence", tmp_path
    run(*command)
    run(*command)
    Image.new("L", (5, 5)).save(own := sorted(tmp_path.iterdir())[-1])

    with pytest.raises(SystemExit, match="--force"):
        run(*command)

    assert Image.open(own).size == (5, 5)


@pytest.mark.parametrize("format", ["png", "pdf", "svg", "csv"])
def test_render_replaces_only_its_own_figures(format, tmp_path):
    def render(*more):
        flags = ["--page", "kernels", "--format", format, "--out", tmp_path, *more]
        return subprocess.run([sys.executable, "-m", "kdviewer", "render", *flags], check=False)

    assert [render().returncode, render().returncode] == [0, 0]
    (own := sorted(tmp_path.iterdir())[0]).write_text("mine")

    assert (render().returncode, own.read_text()) == (1, "mine")


def test_the_library_keeps_other_files_too(root, tmp_path):
    np.savez(path := tmp_path / "mine.npz", results=[1])
    model = kd.load_model(root.parent / "m.npz")

    with pytest.raises(kd.InputError, match="force=True"):
        model.save(path)

    model.save(path, force=True)
    model.save(path)
