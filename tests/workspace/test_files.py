import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import kdviewer as kd
from kdviewer.errors import InputError
from kdviewer.io.image.sources import embedded_photo, file_photo
from kdviewer.pages.catalog import finished_frame, load_page
from kdviewer.pages.settings import DEFAULTS
from kdviewer.pages.sources import DictionarySource
from kdviewer.params.tuning import Holdout
from kdviewer.workspace.file import open_workspace, save_workspace
from kdviewer.workspace.lab import LabSettings
from kdviewer.workspace.lessons import Lesson, Step, open_lesson, save_lesson
from kdviewer.workspace.pins import pin_page
from kdviewer.workspace.state import State

STORED = Path(__file__).parents[1] / "stored"
LESSON = 'format = "kdviewer lesson"\nversion = 1\ntitle = "Mine"\n[[step]]\ntext = "Look."\n'


def test_a_workspace_opens_whole_after_its_folder_has_moved(tmp_path):
    (folder := tmp_path / "here").mkdir()
    photo = shutil.copy(kd.photo_path("camera"), folder / "größe.png")
    pasted = embedded_photo("Pasted image", kd.photo_path("brick").read_bytes())
    frame = finished_frame(load_page("descriptors"), State().inputs)
    pin = pin_page("descriptors", frame.figures, frame.numbers, {"Image": "<b>pinned"})
    state = State(page="pursuit", pins=(pin,), folder=folder).with_values({"patches.a_row": 0.7})
    state = state.with_inputs(
        photo=file_photo(photo), second_photo=pasted, dictionary=DictionarySource("samples")
    )
    state = replace(state, lab=LabSettings(holdout=Holdout(train_per_class=4), methods=()))
    save_workspace(folder / "work.kdv", state)
    moved = folder.rename(tmp_path / "there")
    pasted.path.unlink()

    opened = open_workspace(moved / "work.kdv")

    assert opened == replace(state.with_inputs(photo=file_photo(moved / "größe.png")), folder=moved)
    assert (
        json.loads((moved / "work.kdv").read_bytes())["parameters"] == state.settings.model_dump()
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 4}, "newer"),
        ({"version": 0}, "its version is 0"),
        ({"lab": {"holdout": {"splits": 0}}}, "lab.holdout.splits must be"),
        ({"lab": {"sweep": {"ranges": [{}]}}}, "lab.sweep.ranges.0.path"),
        ({"page": "nowhere"}, "page: There is no page 'nowhere'"),
        ({"parameters": {"gradient": {"gamma": -1}}}, "parameters.gradient.gamma must be"),
        ({"parameters": {"gradient": {"gama": 1}}}, "parameters.gradient.gama is not a known"),
        ({"parameters": []}, "parameters: "),
        ({"image": {}}, "image: give exactly one"),
        ({"image": {"path": "gone.png"}}, "gone.png is missing"),
        ({"second_image": {"data": "AAAA"}}, "second_image: .*not an image"),
        ({"dictionary": {"origin": "file"}}, "dictionary: a path"),
        ({"pins": [{"page": "kpca"}]}, "pins.0.curves"),
    ],
)
def test_a_damaged_workspace_names_the_file_and_the_field(change, message, tmp_path):
    save_workspace(path := tmp_path / "work.kdv", State())
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change))

    with pytest.raises(InputError, match=f"work.kdv.*{message}"):
        open_workspace(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LESSON.replace("1", "3"), "newer"),
        (LESSON + "set.gradient.gamma = 0", "step 1: gradient.gamma must be"),
        (LESSON + "set.gradient.gama = 1", "step 1: .*Did you mean gradient.gamma"),
        (LESSON + 'image = "dog"', "step 1: image must be one of"),
        (LESSON + "txet = 1", "step 1: txet is not a known field"),
        (LESSON + 'focus = "worts"', "step 1: focus names 'worts'.*worst"),
        (LESSON + "page = kernels", "line 6"),
    ],
)
def test_a_damaged_lesson_names_the_file_and_the_field(text, message, tmp_path):
    (tmp_path / "mine.toml").write_text(text)

    with pytest.raises(InputError, match=f"mine.toml.*{message}"):
        open_lesson(tmp_path / "mine.toml")


def test_lesson_steps_build_on_each_other_however_paths_and_lines_are_written(tmp_path):
    text = LESSON + 'set.gradient.gamma = 7\n[[step]]\ntext = "Again."\nset = {"gradient.grid" = 9}'
    (tmp_path / "mine.toml").write_text(text, "utf-8-sig", newline="\r\n")

    last = open_lesson(tmp_path / "mine.toml").steps[-1]

    assert last.state.settings == DEFAULTS.updated({"gradient.gamma": 7, "gradient.grid": 9})


def test_a_saved_lesson_holds_its_dictionary(tmp_path):
    atoms = shutil.copy(STORED / "dictionary.npz", tmp_path / "atoms.npz")
    state = State().with_inputs(dictionary=DictionarySource.at("file", atoms))
    save_lesson(tmp_path / "mine.toml", Lesson("Mine", (Step(state, "Look."),)))
    atoms.unlink()

    source = open_lesson(tmp_path / "mine.toml").steps[0].state.inputs.dictionary

    assert source.path.read_bytes() == (STORED / "dictionary.npz").read_bytes()


def test_a_lesson_saved_with_a_step_taken_out_still_opens(tmp_path):
    hiding = Step(State(page="kpca"), "So.", "Why?", hide=("rmse",))
    save_lesson(tmp_path / "mine.toml", Lesson("Mine", (Step(State(), "Look."), hiding)))

    assert open_lesson(tmp_path / "mine.toml").steps[1] == replace(hiding, hide=())


def test_the_stored_workspace_opens():
    state = open_workspace(STORED / "workspace.kdv")

    assert (state.page, state.settings.gradient.gamma, len(state.pins)) == ("kpca", 7, 1)
    assert state.lab == LabSettings()
    assert state.inputs.working().pixels.shape == (20, 24)


def test_the_state_needs_no_slow_import():
    code = "import sys, kdviewer.workspace.state as s; s.State(); print(*sys.modules)"

    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert not {"numba", "optuna", "sklearn"} & set(modules)


def test_the_stored_lesson_opens():
    first, second = open_lesson(STORED / "lesson.toml").steps

    assert (first.state.page, second.ask, second.state.settings.gradient.gamma) == (
        "kpca",
        "Why?",
        9,
    )
    assert second.state.inputs.working().pixels.shape == (20, 24)
