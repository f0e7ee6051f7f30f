"""The manual's examples run, its links lead somewhere, and its generated page is current."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import kdviewer as kd
from kdviewer.workspace.lessons.file import open_lesson
from kdviewer.workspace.lessons.text import references_in

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def commands(page):
    """Those that need nothing but the files that `readers_folder` makes."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    words = (shlex.split(line, comments=True) for line in lines if line.startswith("kdviewer "))
    return [each for each in words if "--scheduler" not in each]


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    shutil.copy(kd.photo_path("coffee"), tmp_path / "photo.jpg")
    for folder in sorted(kd.set_path("fashion").iterdir())[:3]:
        (tmp_path / "my-images" / folder.name).mkdir(parents=True)
        for image in sorted(folder.iterdir())[:12]:
            shutil.copy(image, tmp_path / "my-images" / folder.name)
    shutil.copytree(tmp_path / "my-images" / folder.name, tmp_path / "new-images")
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("readers_folder")
@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "python")], ids=lambda page: page.name
)
def test_the_python_examples_run(page):
    ended = subprocess.run(
        [sys.executable, "-c", "\n".join(blocks(page, "python"))], capture_output=True, text=True
    )

    assert ended.returncode == 0, ended.stderr


@pytest.mark.usefixtures("readers_folder")
@pytest.mark.parametrize("name", ["library.md", "recognition.md", "tuning.md", "walk-through.md"])
def test_the_commands_run(name):
    for command in commands(ROOT / "docs" / name):
        ended = subprocess.run([sys.executable, "-m", *command], capture_output=True, text=True)

        assert ended.returncode == 0, (command, ended.stderr)


def test_the_example_lesson_opens(tmp_path):
    (tmp_path / "example.toml").write_text(
        blocks(ROOT / "docs" / "teaching.md", "toml")[0], "utf-8"
    )

    first, second = open_lesson(tmp_path / "example.toml").steps

    assert references_in(first.text) == ["worst_error"]
    assert len(second.shot.state.pins) == 1
    assert first.shot.show == ("curves",)
    assert second.shot.state.settings.gradient.gamma == 50


@every_page
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))

    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_parameter_reference_is_current():
    generated = runpy.run_path(str(ROOT / "docs" / "generate.py"))["parameters_page"]()

    assert (ROOT / "docs" / "parameters.md").read_text("utf-8") == generated
