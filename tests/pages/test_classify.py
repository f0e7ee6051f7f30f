"""The Classify page, and the stage pages when they follow its model."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import kdviewer as kd
from kdviewer.errors import InputError
from kdviewer.features.encoders.base import unpack
from kdviewer.io.image.sources import file_photo, sample_photo
from kdviewer.pages.catalog import finished_frame, learn, load_page
from kdviewer.pages.shared.model import loaded_model, model_source
from kdviewer.pages.sources import ModelFile
from kdviewer.workspace.file import open_workspace, save_workspace
from kdviewer.workspace.lessons.file import open_lesson, save_lesson
from kdviewer.workspace.lessons.steps import Lesson, Shot, Step
from kdviewer.workspace.state import State

PAGE = load_page("classify")
SIGNS = kd.set_path("signs")
STORED = Path(__file__).parents[1] / "stored"
SMALL_HMP = {"hmp.n_atoms": 40, "hmp.n_patches": 2000, "hmp.iterations": 1}


def drawn(state, page="classify"):
    return finished_frame(load_page(page), state.page_inputs)


def numbers(state):
    return {number.name: number.value for number in drawn(state).numbers}


def followed(state):
    return state.following(loaded_model(model_source(state.page_inputs)))


def side_by_side(path, *names):
    images = [np.asarray(Image.open(SIGNS / name)) for name in names]
    Image.fromarray(np.block([[[images[0]], [images[1]]], [[images[1]], [images[1]]]])).save(path)
    return file_photo(path)


def test_it_opens_on_an_image_that_the_model_has_not_seen_and_no_test_image():
    labelled = learn(PAGE, State().page_inputs)
    loaded, caption = labelled.loaded, drawn(State()).figures["evidence"].tiles[0].caption
    trained_on = {SIGNS / example.name for example in loaded.model.memory.examples}

    assert caption.partition(":")[0] in {path.name for path in labelled.verdicts}
    assert not trained_on & set(labelled.verdicts)
    assert len(trained_on) + len(labelled.verdicts) == 168  # Of 240: the rest are for the test.
    assert labelled.accuracy > 0.6


def test_a_chosen_photo_is_classified_and_flagged_even_the_default_one():
    frame = drawn(State().with_photo(sample_photo("astronaut")))

    assert frame.figures["evidence"].tiles[0].caption.startswith("astronaut")
    assert frame.warning


def test_the_strip_puts_the_least_sure_first_and_turns_pages():
    def confidences(page):
        tiles = drawn(State().with_values({"classify.page": page})).figures["folder"].tiles
        return [int(tile.caption.split("\n")[1].partition("%")[0]) for tile in tiles]

    both = confidences(1) + confidences(2)

    assert len(both) == 20
    assert both == sorted(both)
    assert both[0] < both[-1]


def test_clicking_a_class_shows_its_evidence():
    plot = drawn(State()).figures["confidence"]
    place, name = plot.y.ticks[2]

    figures = drawn(State().with_values(plot.pointer(10, place))).figures

    assert name in figures["evidence"].title
    assert name in figures["parts"].title


def test_brushing_out_the_evidence_lowers_the_confidence_and_brushing_elsewhere_does_not():
    state = State()
    picture = drawn(state).figures["evidence"].tiles[0].image
    warmth = picture[..., 0] - picture[..., 2]

    def after(place):
        at = tuple(np.divide(np.unravel_index(place, warmth.shape), warmth.shape).tolist())
        return numbers(state.with_inputs(strokes=((0.2, (at,)),)))["brushed"]

    assert after(warmth.argmax()) < numbers(state)["confidence"] - 0.1 < after(warmth.argmin())


def test_a_folder_is_labelled_as_predict_does_and_a_changed_file_again(tmp_path):
    for name in "stop", "priority":
        shutil.copy(SIGNS / name / "000.jpg", tmp_path / f"{name}.jpg")
    (tmp_path / "broken.jpg").write_text("no picture")
    inputs = State().with_inputs(to_label=tmp_path).page_inputs

    before = learn(PAGE, inputs)
    shutil.copy(SIGNS / "turn-right" / "000.jpg", tmp_path / "stop.jpg")
    after = learn(PAGE, inputs)

    labels = [verdict.label for verdict in after.verdicts.values()]
    assert labels == after.loaded.model.predict([*after.verdicts])
    assert labels != [verdict.label for verdict in before.verdicts.values()]
    assert "broken.jpg" in after.notes[0]
    assert after.accuracy is None


def test_a_large_frame_is_flagged_and_can_be_labelled_in_tiles(tmp_path):
    photo = side_by_side(tmp_path / "frame.png", "stop/000.jpg", "turn-right/000.jpg")
    state = State().with_photo(photo)
    model = learn(PAGE, state.page_inputs).loaded.model
    first, second = model.predict([SIGNS / "stop/000.jpg", SIGNS / "turn-right/000.jpg"])

    whole = drawn(state)
    tiled = drawn(state.with_values(whole.offer[1])).figures

    assert "larger" in whole.warning
    assert [name for _, name in tiled["confidence"].y.ticks][:2] == [second, first]
    assert len(tiled["evidence"].tiles[0].boxes) == 4


def test_an_older_model_is_drawn_and_says_what_it_lacks():
    frame = drawn(State().with_model(ModelFile.at(STORED / "model.npz")))

    assert "earlier kdviewer" in frame.remark
    assert frame.figures["confidence"].title.startswith("Score")
    assert not frame.figures["nearest"].tiles


@pytest.mark.parametrize(("method", "page"), [("kdes-g", "emk"), ("hkdes", "hkdes")])
def test_a_stage_shows_the_models_own_words_until_a_setting_departs(method, page):
    state = followed(State().with_values({"classify.method": method, "emk.iterations": 1}))
    own = unpack(loaded_model(state.inputs.followed).model.learned[0])[0]

    spec = learn(load_page(page), state.page_inputs).codebook_spec
    departed = drawn(state.with_values({"gradient.gamma": 9}), page)

    assert np.array_equal(spec.codebook().words, own.words)
    assert {image.working.photo.path.parents[1] for image in spec.samples()} == {SIGNS}
    assert "model's own" in drawn(state, page).remark
    assert "its training images" in departed.remark


def test_the_sparse_stages_show_the_models_own_atoms():
    state = followed(State().with_values({"classify.method": "hmp", **SMALL_HMP}))
    network = loaded_model(state.inputs.followed).hmp().networks[0]

    trace = learn(load_page("hmp"), state.page_inputs)
    atoms = learn(load_page("pursuit"), state.page_inputs).history[-1].record.atoms

    assert np.array_equal(trace.trained.network.dictionaries[1], network.dictionaries[1])
    assert np.allclose(atoms, network.dictionaries[0], atol=1e-5)
    assert state.following(None).inputs.dictionary == State().inputs.dictionary
    with pytest.raises(InputError, match="Classify page"):
        load_page("hmp").script(state.page_inputs, trace)


def test_workspaces_and_lessons_keep_the_model_the_folder_and_the_brush(tmp_path):
    model = shutil.copy(STORED / "model.npz", tmp_path / "mine.npz")
    state = followed(State(page="classify")).with_photo(file_photo(SIGNS / "stop" / "003.jpg"))
    state = replace(state, folder=SIGNS).with_inputs(
        model=ModelFile.at(model), to_label=tmp_path, strokes=((0.1, ((0.2, 0.3), (0.4, 0.5))),)
    )
    save_workspace(tmp_path / "work.kdv", state)
    save_lesson(
        tmp_path / "mine.toml", Lesson("Mine", (Step(Shot(state), "A"), Step(Shot(State()), "B")))
    )

    assert open_workspace(tmp_path / "work.kdv") == state
    assert [step.shot.state for step in open_lesson(tmp_path / "mine.toml").steps] == [
        state,
        State(),
    ]
    assert "sample_data" not in (tmp_path / "work.kdv").read_text("utf-8")


def test_a_version_2_workspace_on_the_lab_keeps_its_set():
    state = open_workspace(STORED / "workspace2.kdv")

    assert (state.folder, state.lab.methods) == (kd.set_path("fashion"), ("lbp",))
    assert state.settings.gradient.gamma == 8
