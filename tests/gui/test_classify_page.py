import csv
import shutil

import pytest
from driving import click, drag, drop, go_to, numbers, press

import kdviewer as kd
from kdviewer.pages.sources import ModelFile

SIGNS = kd.set_path("signs")


@pytest.fixture
def page(settle):
    return settle("classify")


def middle_of(card, index=0, row=0.5, col=0.5):
    place, (height, width) = card.view.places()[index], card.figure.tiles[index].image.shape[:2]
    return place.point(row * height, col * width).toPoint()


def test_a_drag_brushes_one_stroke_which_undo_and_another_image_clear(window, page, settle):
    card = page.grid.cards["evidence"]
    drag(card.view, *(middle_of(card, 0, 0.65, col) for col in (0.2, 0.45, 0.7)))
    settle()

    assert [len(path) for _, path in window.store.state.inputs.strokes] == [3]
    assert numbers(window)["brushed"] != numbers(window)["confidence"]
    press(window, "Ctrl+Z")
    assert not window.store.state.inputs.strokes
    window.store.history.redo()
    click(page.grid.cards["folder"].view, middle_of(page.grid.cards["folder"], 1))
    assert window.store.state.inputs.photo.path == page.labelled.least_sure_first[1]
    assert not window.store.state.inputs.strokes


def test_a_dropped_folder_is_labelled_and_saved(window, page, settle, answers, tmp_path):
    folder = shutil.copytree(SIGNS / "stop", tmp_path / "new")
    drop(window, folder)
    settle()
    click(page.turner.forward)
    answers += [tmp_path / "labels.csv", folder / "000.jpg"]
    click(page.save)
    click(page.save)

    with (tmp_path / "labels.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert (window.store.state.page, window.store.state.folder) == ("classify", None)
    assert window.store.state.settings.classify.page == 2
    assert [row["path"] for row in rows] == sorted(map(str, folder.iterdir()))
    assert [row["label"] for row in rows].count("stop") > 30
    assert "overwrite" in window.banner.message


def test_a_dropped_model_opens_here_with_its_settings(window, settle, tmp_path):
    paths = [path for name in ("stop", "priority") for path in sorted((SIGNS / name).iterdir())[:6]]
    model = kd.ImageClassifier("kdes-c", {"color.gamma": 7, "words.count": 30})
    model.fit(paths, [path.parent.name for path in paths]).save(tmp_path / "mine.npz")

    drop(window, tmp_path / "mine.npz")
    page = settle()

    assert window.store.state.inputs.model == ModelFile.at(tmp_path / "mine.npz")
    assert window.store.state.settings.color.gamma == 7
    assert {name for _, name in page.grid.figures["confidence"].y.ticks} == {"stop", "priority"}
    assert len(page.grid.figures["nearest"].tiles) == 4


def test_a_stage_opens_its_page_on_this_model_and_image(window, page, settle):
    name = page.grid.figures["evidence"].tiles[0].caption.partition(":")[0]

    click(page.stages["Pyramid"])
    emk = settle()

    assert emk.grid.cards["cells"].isVisible()
    assert emk.grid.figures["maps"].tiles[0].caption == name
    assert emk.controller.learned.codebook_spec.models_own()
    click(window.inputs_panel.unfollow)
    assert not settle().controller.learned.codebook_spec.models_own()


def test_each_mistake_clicked_in_the_lab_opens_as_that_mistake(window, settle):
    lab = settle("lab")
    card = go_to(lab, lab.runs).figures.grid.cards["images"]
    truth, _, label = card.figure.title.partition(" taken for ")

    for index, tile in enumerate(card.figure.tiles[:3]):
        click(card.view, middle_of(card, index))
        caption = settle().grid.figures["evidence"].tiles[0].caption

        assert f"labelled {label}, but is {truth}" in caption
        assert tile.caption.startswith(f"{numbers(window)['confidence']:.0%}")
        settle("lab")
    assert card.figure.tiles
