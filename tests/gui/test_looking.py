"""Zoom, hover and pins, which the host gives every page."""

import numpy as np
import pytest
from driving import click, control, drag, drop, enter, wheel
from file_names import TAG
from PIL import Image
from PyQt6.QtCore import QPoint, QPointF, Qt
from PyQt6.QtGui import QNativeGestureEvent, QPointingDevice
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

import kdviewer as kd
from kdviewer.workspace.file import open_workspace, save_workspace


def test_a_plot_zooms_about_the_pointer_keeps_the_view_and_resets_in_one_click(window, settle):
    card = settle().grid.cards["curves"]
    view, whole, at = card.view, card.view.frame.x.range, QPoint(200, 150)
    under = view.box.mapSceneToView(QPointF(at))

    wheel(view.viewport(), at, 4)
    zoomed = view.frame.x.range
    enter(control(window, "gradient.gamma").box, "50")
    settle()

    assert np.ptp(zoomed) == pytest.approx(np.ptp(whole) / 1.3**4)
    assert view.box.mapSceneToView(QPointF(at)).x() == pytest.approx(under.x(), abs=0.5)
    assert view.frame.x.range == zoomed
    click(card.unzoom)
    assert (view.frame.x.range, card.unzoom.isVisible()) == (whole, False)


def test_pictures_of_one_image_zoom_together_and_a_patch_is_still_taken_where_it_is(window, settle):
    cards = settle("descriptors").grid.cards
    image, heat, others = cards["image"].view, cards["heat"].view, cards["attributes"].view
    patch = cards["image"].figure.tiles[0].boxes[0]
    middle = image.places()[0].point(patch.top + 8, patch.left + 8).toPoint()

    wheel(image, middle, 6)
    step = round(5 * image.places()[0].zoom)
    drag(image, middle, middle + QPoint(step, 0))
    settle()

    assert heat.places()[0].view == image.places()[0].view != others.places()[0].view
    moved = cards["image"].figure.tiles[0].boxes[0]
    assert (moved.top, moved.left) == (patch.top, patch.left + 5)


@pytest.mark.parametrize("way", ["middle button", "space", "two fingers", "keys"])
def test_a_zoomed_picture_pans_and_moves_no_patch(way, window, settle):
    view = settle("descriptors").grid.cards["image"].view
    at, state = view.rect().center(), window.store.state
    for _ in range(4):
        QTest.keyClick(view, Qt.Key.Key_Plus)
    before = view.places()[0].view

    if way == "middle button":
        QTest.mousePress(view, Qt.MouseButton.MiddleButton, pos=at)
        QTest.mouseMove(view, at - QPoint(30, 0))
        QTest.mouseRelease(view, Qt.MouseButton.MiddleButton)
    elif way == "space":
        QTest.keyPress(view, Qt.Key.Key_Space)
        drag(view, at, at - QPoint(30, 0))
        QTest.keyRelease(view, Qt.Key.Key_Space)
    elif way == "two fingers":
        wheel(view, at, pixels=(-30, 0))
    else:
        QTest.keyClick(view, Qt.Key.Key_Right, Qt.KeyboardModifier.ControlModifier)

    after = view.places()[0].view
    assert after.x_low > before.x_low
    assert after[2:] == pytest.approx(before[2:])
    assert window.store.state == state


def test_a_pinch_zooms(window):
    view = window.pages.view.grid.cards["curves"].view
    at, whole = QPointF(view.rect().center()), np.ptp(view.frame.x.range)
    kind, device = Qt.NativeGestureType.ZoomNativeGesture, QPointingDevice.primaryPointingDevice()

    pinch = QNativeGestureEvent(kind, device, 2, at, at, at, 1.0, QPointF())
    QApplication.sendEvent(view.viewport(), pinch)

    assert np.ptp(view.frame.x.range) == pytest.approx(whole / 2)


@pytest.mark.parametrize(
    ("page", "key", "related", "unrelated"),
    [("descriptors", "image", "heat", "attributes"), ("kernels", "curves", "binning", "worst")],
)
def test_hovering_marks_the_place_here_and_in_related_figures(
    page, key, related, unrelated, settle
):
    cards = settle(page).grid.cards
    views = [cards[each].view for each in (key, related, unrelated)]
    target = views[0].viewport() if page == "kernels" else views[0]
    [view.grab() for view in views]
    before = [view.grab().toImage() for view in views]

    QTest.mouseMove(target, target.rect().center())

    changed = [view.grab().toImage() != old for view, old in zip(views, before, strict=True)]
    assert changed == [True, True, False]


def test_a_pin_holds_another_image_and_names_what_differs(window, settle, tmp_path):
    page = settle("descriptors")
    frozen, number = dict(page.grid.figures), page.numbers[2].text
    Image.open(kd.photo_path("coffee")).save(tmp_path / f"{TAG}mine.png")

    click(window.menus.buttons["pin"])
    drop(window, tmp_path / f"{TAG}mine.png")
    settle()
    enter(control(window, "gradient.gamma").box, "9")
    settle()
    save_workspace(tmp_path / "work.kdv", window.store.state)

    shown = {key: card.figure for key, card in page.grid.cards.items()}
    bars = [series for series in shown["similarity"].series if series.faint]
    assert np.allclose(shown["image"].pinned[0].image, frozen["image"].tiles[0].image, atol=1e-3)
    assert np.array_equal(shown["heat"].pinned[0].image, frozen["heat"].tiles[0].image)
    assert bars[0].y == pytest.approx(frozen["similarity"].series[0].y)
    assert f"(pinned {number})" in page.number_line.numbers.text()
    assert f"Image: astronaut → {TAG}mine.png" in page.pin_note.text()
    assert "γₒ: 5 → 9" in page.pin_note.text()
    assert "KPCA" not in page.pin_note.text()
    assert open_workspace(tmp_path / "work.kdv") == window.store.state
    click(window.menus.buttons["clear_pins"])
    assert not page.grid.cards["image"].figure.pinned


def test_pinned_bars_stand_beside_those_of_their_class(window, settle):
    page = settle("classify")
    click(window.menus.buttons["pin"])
    frozen = page.grid.figures["confidence"]
    shares = {name: s.x[0] for (_, name), s in zip(frozen.y.ticks, frozen.series, strict=True)}
    drop(window, kd.set_path("signs") / "priority" / "000.jpg")
    settle()

    plot = page.grid.cards["confidence"].figure
    names = dict(plot.y.ticks)

    assert names != dict(frozen.y.ticks)
    assert {names[round(s.y[0])]: s.x[0] for s in plot.series if s.faint} == pytest.approx(shares)


def test_a_new_photo_gets_its_patches_on_the_object(window, settle, tmp_path):
    photo = Image.new("RGB", (600, 400), "white")
    photo.paste(Image.open(kd.photo_path("gravel")).crop((0, 0, 140, 100)), (420, 270))
    photo.save(tmp_path / "object.png")

    drop(window, tmp_path / "object.png")
    page = settle()

    tile = page.grid.figures["image"].tiles[0]
    for box in tile.boxes:
        assert tile.image[box.top : box.top + 16, box.left : box.left + 16].std() > 0.05
    assert tile.boxes[0].left != tile.boxes[1].left
