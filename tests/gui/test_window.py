import numpy as np
import pytest
from driving import along, click, control, drag, drop, enter, numbers, press
from file_names import TAG
from PIL import Image
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtGui import QImage
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QAbstractButton, QAbstractSlider, QComboBox, QLabel, QLineEdit

import kdviewer as kd
from kdviewer.gui.runner import job_threads
from kdviewer.gui.theme import look, theme
from kdviewer.pages.catalog import PAGES
from kdviewer.pages.settings import DEFAULTS


def value(window, path):
    return window.store.state.settings.get(path)


@pytest.mark.parametrize("name", PAGES)
def test_every_page_is_drawn_explained_and_accessible(name, window, settle):
    view = settle(name)

    assert not window.banner.message
    assert all(card.figure for card in view.grid.cards.values())
    assert len(window.explain.equation.areas()) == len(view.explanation().equation)
    assert (window.width(), window.height()) == (1366, 768)
    for widget in window.findChildren((QAbstractButton, QAbstractSlider, QComboBox, QLineEdit)):
        if widget.isVisible() and widget.focusPolicy() != Qt.FocusPolicy.NoFocus:
            assert widget.accessibleName() or widget.text()


def test_a_drag_redraws_all_the_way_and_undoes_as_one(window, settle, qtbot):
    view, seen = settle(), set()

    def wait_for_frame():
        wanted = kd.worst_error("orientation", value(window, "gradient.gamma"), 25)
        qtbot.waitUntil(lambda: numbers(window)["worst_error"] == wanted)
        seen.add(view.grid.figures["curves"])

    slider = control(window, "gradient.gamma").slider
    drag(slider, *along(slider, 0.74, 0.8, 0.85, 0.9, 1.0), between=wait_for_frame)

    assert len(seen) == 4
    assert value(window, "gradient.gamma") == 100
    press(window, "Ctrl+Z")
    assert window.store.state.settings == DEFAULTS
    click(window.menus.buttons["redo"])
    assert value(window, "gradient.gamma") == 100


def test_typed_values_are_exact_and_shared_between_pages(window, settle):
    enter(control(window, "gradient.gamma").box, "0.00123")
    settle("kpca")

    gamma = control(window, "gradient.gamma")
    assert gamma.box.text() == "0.00123"
    click(gamma.reset)
    assert (gamma.box.text(), gamma.reset.isVisible()) == ("5", False)


@pytest.mark.parametrize("text", ["-1", "five", "nan", "1e9", ""])
def test_an_impossible_value_is_named_and_changes_nothing(text, window):
    box = control(window, "gradient.gamma").box
    QTest.keyClicks(box, "x")
    box.selectAll()
    QTest.keyClick(box, Qt.Key.Key_Delete)
    enter(box, text)

    assert "Orientation γₒ must be a number from 0.001 to 1,000" in window.banner.message
    assert (window.store.state.settings, box.text()) == (DEFAULTS, "5")


def test_paper_values_leave_the_view_alone(window):
    window.store.set({"gradient.gamma": 9, "kernels.angle": 10})

    window.menus.actions["paper_values"].trigger()

    paths = "gradient.gamma", "kpca.centred", "kernels.angle"
    assert [value(window, path) for path in paths] == [5, True, 10]


def test_the_dimension_line_and_reference_angle_can_be_dragged(window, settle):
    for page, key, path, x in (
        ("kernels", "curves", "kernels.angle", 90),
        ("kpca", "rmse", "kpca.n_components", 400),
    ):
        plot = settle(page).grid.cards[key].view
        middle = plot.box.viewRect().center()
        middle.setX(x)

        drag(
            plot.viewport(),
            plot.rect().center(),
            plot.mapFromScene(plot.box.mapViewToScene(middle)),
        )

        assert value(window, path) == pytest.approx(x, abs=2)


def test_patches_follow_the_mouse_and_the_arrow_keys(window, settle):
    pictures = settle("descriptors").grid.cards["image"].view
    place = pictures.places()[0]

    drag(pictures, place.point(61, 146).toPoint(), place.point(200, 100).toPoint())
    settle()
    dragged = window.store.state.inputs.corner("b", 16)
    QTest.keyClick(pictures, Qt.Key.Key_Right)

    assert dragged == pytest.approx((192, 92), abs=3)
    assert window.store.state.inputs.corner("b", 16) == (dragged[0], dragged[1] + 1)
    assert window.store.state.settings.patches.a_row == DEFAULTS.patches.a_row


def test_a_dropped_photo_shrinks_to_an_adjustable_working_size(window, settle, tmp_path):
    path = tmp_path / f"{TAG}x & it's.jpg"
    Image.open(kd.photo_path("coffee")).resize((1800, 1200)).save(path)

    drop(window, path)
    view = settle()

    assert view.grid.figures["image"].tiles[0].image.shape == (200, 300, 3)
    assert window.status.summary.text() == f"{TAG}x & it's.jpg  1800×1200, shown at 300×200"
    for label in window.findChildren(QLabel):
        assert f"{TAG}x" not in label.text() or label.textFormat() == Qt.TextFormat.PlainText
    enter(control(window, "image.max_size").box, "150")
    assert settle().grid.figures["image"].tiles[0].image.shape == (100, 150, 3)
    assert window.documents.recent() == [path]


def test_a_dim_16_bit_image_is_visible(window, settle, tmp_path):
    Image.fromarray(np.arange(4096, dtype=np.uint16).reshape(64, 64)).save(tmp_path / "dim.png")

    drop(window, tmp_path / "dim.png")

    assert settle().grid.figures["image"].tiles[0].image.max() > 0.9
    assert "brightened 16×" in window.inputs_panel.notes.text()


def test_an_image_can_be_pasted(window, settle, qapp):
    image = QImage(40, 30, QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.red)
    qapp.clipboard().setImage(image)

    press(window, "Ctrl+V")

    pixels = settle().grid.figures["image"].tiles[0].image
    assert (pixels.shape, list(pixels[0, 0])) == ((30, 40, 3), [1, 0, 0])


def test_an_unreadable_file_is_named_and_the_image_stays(window, settle, tmp_path):
    (tmp_path / "notes.png").write_text("no picture")
    before = window.store.state

    drop(window, tmp_path / "notes.png")
    settle()

    assert "notes.png" in window.banner.message
    assert "not an image" in window.banner.message
    assert window.store.state == before


def test_a_tiny_image_gets_a_message_that_undo_takes_away(window, settle, tmp_path):
    Image.new("L", (5, 4)).save(tmp_path / "tiny.png")
    settle("descriptors")

    drop(window, tmp_path / "tiny.png")
    view = settle()

    assert "5×4" in window.banner.message
    assert view.stale_mark.isVisible()
    click(window.menus.buttons["undo"])
    settle()
    assert not window.banner.message
    assert not view.stale_mark.isVisible()


def test_training_is_marked_shown_and_stoppable(window, settle, qtbot):
    view = settle("dictionary")

    enter(control(window, "dictionary.iterations").box, "5000")

    assert view.stale_mark.isVisible()
    qtbot.waitUntil(lambda: window.status.stop.isVisible() and not view.stale_mark.isVisible())
    click(window.status.stop)
    assert window.progress is None
    assert 0 < len(view.controller.learned.history) < 5000
    click(view.resume)
    assert window.progress


def test_closing_in_the_middle_of_work_leaves_no_thread(window, settle, qtbot, answers):
    settle("dictionary")
    window.store.set({"dictionary.iterations": 5000})
    qtbot.waitUntil(lambda: window.progress.stage == "K-SVD")
    answers.append("Discard")

    assert window.close()
    window.shut_down()

    for thread in job_threads():
        thread.join(300)
    assert not job_threads()


def test_pursuit_plays_and_steps(window, settle, qtbot):
    view = settle("pursuit")
    final = numbers(window)["residual"]

    click(view.player.back)
    settle()
    assert numbers(window)["residual"] > final
    click(view.player.play)
    qtbot.waitUntil(lambda: not view.player.playing)
    settle()
    assert numbers(window)["residual"] == final


def test_a_dictionary_is_saved_and_loaded(window, settle, answers, tmp_path):
    view = settle("dictionary")
    pictures = view.grid.cards["atoms"].view
    click(pictures, pictures.places()[0].point(14, 23).toPoint())
    assert value(window, "view.atom") == 16 + 3
    learned = numbers(window)["error"]
    answers.append(tmp_path / "atoms.npz")

    window.inputs_panel.save_dictionary_asked.emit()
    window.store.set({"dictionary.n_atoms": 10})
    drop(window, tmp_path / "atoms.npz")

    assert settle().grid.figures["atoms"].title.startswith("256 atoms")
    assert numbers(window)["error"] == pytest.approx(learned)


def test_pins_stay_as_labelled_ghosts(window, settle):
    enter(control(window, "gradient.grid").box, "12")
    card = settle().grid.cards["curves"]
    frozen = card.figure.series[0].y

    click(window.menus.buttons["pin"])
    enter(control(window, "gradient.gamma").box, "50")
    settle()

    ghosts = [series for series in card.figure.series if series.faint]
    assert ghosts[0].label == "Pinned: Orientation γₒ = 5"
    assert ghosts[0].y == pytest.approx(frozen)
    with_ghosts = card.grab().toImage()
    click(window.menus.buttons["clear_pins"])
    assert card.grab().toImage() != with_ghosts


def test_hovering_a_symbol_lights_its_control(window):
    equation = window.explain.equation
    index = [term.name for term in window.pages.view.explanation().equation].index("γ")

    QTest.mouseMove(equation, equation.areas()[index].center().toPoint())

    assert control(window, "gradient.gamma").property("lit")
    assert not control(window, "gradient.grid").property("lit")


def test_hovering_a_plot_reads_out_the_nearest_value(window):
    card = window.pages.view.grid.cards["curves"]

    QTest.mouseMove(card.view.viewport(), card.view.rect().center() + QPoint(9, -30))

    assert card.reading.isVisible()
    assert "(" in card.reading.text()


def test_presentation_keeps_the_main_sliders(window, settle):
    press(window, window.menus.actions["present"].shortcut())

    assert theme().scale > 1
    assert [window.side.isVisible(), window.navigation.isVisible()] == [False, False]
    enter(window.quick_controls.controls["gradient.grid"].box, "12")
    assert value(window, "gradient.grid") == 12
    press(window, "Ctrl+F")
    grid = settle().grid
    assert grid.enlarged.size() == grid.size()
    press(window, "Esc")
    press(window, "Esc")
    assert (theme().scale, grid.enlarged, window.side.isVisible()) == (1, None, True)


def test_the_theme_follows_the_system_unless_one_is_chosen(window, qapp):
    plot = window.pages.view.grid.cards["curves"].view

    def is_dark():
        return plot.grab().toImage().pixelColor(1, 1).lightness() < 128

    qapp.styleHints().colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert is_dark()
    window.menus.actions["theme.light"].trigger()
    qapp.styleHints().colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert (look().choice, is_dark()) == ("light", False)
