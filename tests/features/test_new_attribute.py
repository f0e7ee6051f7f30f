"""The manual's recipe for a built-in pixel attribute: one file, and one name in a list."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from hard_set import write_hard_set

ROOT = Path(__file__).parents[2]
IN_THE_LAB = """
from kdviewer.gui.app import start_qt
application = start_qt()
from kdviewer.gui.shell.window import Window
from kdviewer.workspace.state import State
window = Window(State(page="lab", folder=__import__("pathlib").Path("set")))
while not window.settled:
    application.processEvents()
print(*window.pages.view.runs.chips)
window.shut_down()
"""


def test_a_new_attribute_reaches_the_flags_the_lab_and_the_pages(tmp_path):
    package = shutil.copytree(ROOT / "kdviewer", tmp_path / "kdviewer")  # With its compiled code
    for name in "assets", "sample_data":
        shutil.copytree(ROOT / name, package / name)
    recipe = re.search(r"```py\n(.*?)```", (ROOT / "docs/architecture.md").read_text("utf-8"), re.S)
    (package / "features/attributes/saturation.py").write_text(recipe[1], "utf-8")
    registry = package / "features/attributes/__init__.py"
    source = registry.read_text("utf-8")
    registry.write_text(source.replace('"shape")', '"shape", "saturation")'), "utf-8")
    write_hard_set(tmp_path / "set")

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        ended = subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert ended.returncode == 0, ended.stderr
        return ended.stdout

    sweep = "sweep set --method kdes-saturation --vary saturation.gamma=1,30 --json"
    trials = json.loads(run("-m", "kdviewer", *sweep.split()))
    assert [trial["params"]["saturation.gamma"] for trial in trials] == [1, 30]
    assert max(trial["balanced_accuracy"] for trial in trials) > 0.5

    assert "kdes-saturation" in run("-c", IN_THE_LAB).split()

    shown = "--view.kind saturation --saturation.gamma 9 --image.max_size 64 --format svg"
    for page in "kpca", "descriptors", "hkdes":
        run("-m", "kdviewer", "render", "--page", page, *shown.split())
    for page in "kpca", "descriptors":
        assert "Saturation" in (tmp_path / f"rendered/{page}.svg").read_text("utf-8")
