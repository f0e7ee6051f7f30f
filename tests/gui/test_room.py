"""The part of the page contract that needs a window: least sizes, and no label lost."""

from itertools import combinations

import pytest
from PyQt6.QtGui import QFontMetrics

from kdviewer.figures.elements import Plot
from kdviewer.gui.plots.tile_painting import fitted_caption
from kdviewer.gui.theme import theme
from kdviewer.pages.catalog import PAGES

QUICK = {"hmp.n_patches": 2000, "hmp.iterations": 1, "emk.iterations": 2}
LEAST_PHOTO, LEAST_PLOT, LEAST_THUMBNAIL = (
    185,
    120,
    30,
)  # A photo gets about 200 px, with its caption.


def faults_of_plot(card):
    frame, figure, metrics = card.view.frame, card.figure, QFontMetrics(theme().font(11))
    if frame.area.height() < LEAST_PLOT:
        yield f"the plot is {frame.area.height():.0f} px high"
    if figure.diagram:
        return
    labels = frame.labels()
    for label in *labels, frame.y_label():
        if metrics.horizontalAdvance(label.text) > label.room.width():
            yield f"{label.text!r} is cut"
    for first, second in combinations(labels, 2):
        if first.room.intersects(second.room):
            yield f"{first.text!r} overlaps {second.text!r}"
    for axis, ruler in (figure.x, frame.x), (figure.y, frame.y):
        names = {text for _, text in axis.ticks if any(map(str.isalpha, text))}
        if lost := names - {text for _, text in ruler.ticks}:
            yield f"{lost} are lost"
        if len(ruler.shares()) < min(2, len(axis.ticks) or 2):
            yield f"{axis.label!r} has no scale"


def faults_of_pictures(card):
    places = card.view.places()
    for place in places:
        if fitted_caption(place) != place.tile.caption:
            yield f"{place.tile.caption!r} is cut"
        side = max(place.area.width(), place.area.height())
        # Patches, atoms and thumbnails come in galleries. A photo or a map of one has a scene.
        is_photo = len(places) == 1 or (len(places) == 2 and place.tile.scene)
        if side < (LEAST_PHOTO - place.caption.height() if is_photo else LEAST_THUMBNAIL):
            yield f"a picture is {side:.0f} px"


def faults_of(grid, qapp):
    for key, card in grid.cards.items():
        grid.raise_card(key)
        qapp.processEvents()
        faults = [*(faults_of_plot if isinstance(card.figure, Plot) else faults_of_pictures)(card)]
        if card.title.fontMetrics().horizontalAdvance(card.figure.title) > card.title.width():
            faults.append("the title is cut")
        if (
            grid.tabs[key].isVisible()
            and grid.tabs[key].width() < grid.tabs[key].sizeHint().width()
        ):
            faults.append("the tab is cut")
        yield from (f"{key}: {fault}" for fault in faults)


@pytest.mark.parametrize("name", PAGES)
def test_figures_have_room_from_720_to_1080_lines_and_in_presentation(name, window, settle, qapp):
    window.store.set(QUICK)
    grid, faults = settle(name).grid, []
    for presenting in False, True:
        for size in (1280, 720), (1366, 768), (1920, 1080):
            window.resize(*size)
            settle()
            assert (window.width(), window.height()) == size
            faults += [f"{size}, {presenting=}, {fault}" for fault in faults_of(grid, qapp)]
        window.view_mode.toggle_presentation()
        window.showNormal()

    assert not faults, "\n".join(faults)


def test_presenting_after_the_lab_fits_the_screen_and_f11_sets_full_screen(window, settle):
    settle("lab")
    settle("kernels")
    window.showFullScreen()

    window.view_mode.toggle_presentation()

    assert window.isFullScreen()
    assert window.minimumSizeHint().width() <= 1280
    assert window.minimumSizeHint().height() <= 720
    window.view_mode.toggle_presentation()
    assert not window.isFullScreen()
