import json
import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

import kdviewer as kd
from kdviewer.errors import InputError
from kdviewer.figures.elements import Pictures, Scale, Tile
from kdviewer.figures.zoom import Zoom
from kdviewer.io.image.sources import embedded_photo, file_photo
from kdviewer.pages.catalog import finished_frame, load_page
from kdviewer.pages.lab.mistakes import confusion_plot
from kdviewer.pages.settings import DEFAULTS
from kdviewer.pages.sources import DictionarySource
from kdviewer.params.tuning import Holdout
from kdviewer.workspace.file import open_workspace, save_workspace
from kdviewer.workspace.lab import LabSettings
from kdviewer.workspace.lessons.file import open_lesson, save_lesson
from kdviewer.workspace.lessons.steps import Lesson, Shot, Step
from kdviewer.workspace.lessons.text import live_values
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
        (LESSON + 'show = ["worts"]', "step 1: show names 'worts'"),
        (LESSON + "pins = [1]", "step 1: pins names step 1"),
        (LESSON + "zoom.photo = [1, 0, 0, 1]", "step 1: zoom.photo.*rising"),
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

    assert last.shot.state.settings == DEFAULTS.updated({"gradient.gamma": 7, "gradient.grid": 9})


def test_a_saved_lesson_holds_its_dictionary(tmp_path):
    atoms = shutil.copy(STORED / "dictionary.npz", tmp_path / "atoms.npz")
    state = State().with_inputs(dictionary=DictionarySource.at("file", atoms))
    save_lesson(tmp_path / "mine.toml", Lesson("Mine", (Step(Shot(state), "Look."),)))
    atoms.unlink()

    source = open_lesson(tmp_path / "mine.toml").steps[0].shot.state.inputs.dictionary

    assert source.data == (STORED / "dictionary.npz").read_bytes()


def test_a_saved_lesson_keeps_all_that_its_steps_show_in_any_order(tmp_path):
    frame = finished_frame(load_page("descriptors"), State().inputs)
    pinned = State(page="descriptors", pins=(pin_page("descriptors", frame.figures),))
    first = Step(Shot(pinned, ("heat", "accuracy"), "", {"photo": Zoom(0.1, 0.6, 0.2, 0.7)}), "A")
    asked_on = Shot(State(page="kpca").with_values({"gradient.gamma": 9}), ("rmse",))
    second = Step(Shot(State(), (), "worst"), "B", "Why?", asked_on, hide=("rmse",), focus="gaps")
    lab = State(page="lab", folder=tmp_path, lab=LabSettings(join=True), labels=tmp_path / "t.csv")
    third = Step(Shot(lab, tab="sweep"), "C", "And?")

    for steps in permutations([first, second, third]):
        save_lesson(tmp_path / "mine.toml", Lesson("Mine", steps))

        assert open_lesson(tmp_path / "mine.toml").steps == steps


def test_a_written_step_pins_an_earlier_one(tmp_path):
    text = LESSON + '[[step]]\ntext = "Again."\nset.gradient.gamma = 50\npins = 1'
    (tmp_path / "mine.toml").write_text(text)
    before = finished_frame(load_page("kernels"), State().inputs)

    state = open_lesson(tmp_path / "mine.toml").steps[1].shot.state

    assert state.pins[0].figures["curves"].series[0].y == pytest.approx(
        before.figures["curves"].series[0].y
    )
    assert live_values(state, ())["pinned.worst_error"] == before.numbers[0].text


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

    assert (first.shot.state.page, second.ask, second.shot.state.settings.gradient.gamma) == (
        "kpca",
        "Why?",
        9,
    )
    assert second.shot.state.inputs.working().pixels.shape == (20, 24)


def test_a_pin_with_numpys_numbers_is_saved(tmp_path):
    counts = np.array([[3, 1], [0, 4]])
    tile = Tile(np.zeros((2, 2), np.float32))
    figures = {
        "confusion": confusion_plot(["a", "b"], counts, None, ""),
        "images": Pictures("", (tile,), Scale(np.float32(0), np.int64(2))),
    }
    state = State(page="lab", pins=(pin_page("lab", figures),))

    save_workspace(tmp_path / "work.kdv", state)

    assert open_workspace(tmp_path / "work.kdv").pins == state.pins
