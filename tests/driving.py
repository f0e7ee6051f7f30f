"""Real input events for the window."""

from PyQt6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PyQt6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence, QWheelEvent
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

NONE = Qt.KeyboardModifier.NoModifier
LEFT = Qt.MouseButton.LeftButton


def click(widget, place=None):
    assert widget.isVisible()
    QTest.mouseClick(widget, LEFT, pos=place or widget.rect().center())


def drag(widget, *places, between=lambda: None):
    QTest.mousePress(widget, LEFT, pos=places[0])
    for place in places[1:]:
        QTest.mouseMove(widget, place)
        between()
    QTest.mouseRelease(widget, LEFT, pos=places[-1])


def wheel(widget, at, notches=0, pixels=None):
    phase = Qt.ScrollPhase.ScrollUpdate if pixels else Qt.ScrollPhase.NoScrollPhase
    turn = QPoint(*pixels or (0, 0)), QPoint(0, 120 * notches), Qt.MouseButton.NoButton
    QApplication.sendEvent(widget, QWheelEvent(QPointF(at), QPointF(at), *turn, NONE, phase, False))


def along(slider, *shares):
    return [
        QPoint(round(7 + share * (slider.width() - 14)), slider.height() // 2) for share in shares
    ]


def enter(box, text):
    box.selectAll()
    QTest.keyClicks(box, text)
    QTest.keyClick(box, Qt.Key.Key_Return)


def type_in(box, text):
    """Replace a box's text, and leave the focus in it without pressing Enter."""
    box.window().activateWindow()
    QTest.qWaitForWindowActive(box.window())
    click(box)
    box.selectAll()
    QTest.keyClicks(box, text)


def go_to(lab, tab):
    click(lab.tab_bar, lab.tab_bar.tabRect(lab.tabs.index(tab)).center())
    QApplication.processEvents()
    return tab


def press(window, keys):
    window.activateWindow()
    QTest.qWaitForWindowActive(window)
    QTest.keySequence(window.focusWidget() or window, QKeySequence(keys))


def drop(window, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    rest = Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier
    QApplication.sendEvent(window, QDragEnterEvent(QPoint(9, 9), *rest))
    QApplication.sendEvent(window, QDropEvent(QPointF(9, 9), *rest))


def control(window, path):
    """The control of a parameter on the page, unfolding "More" if it is there."""
    view = window.pages.view
    if path == "image.max_size":
        return window.inputs_panel.working_size.controls[path]
    if path in view.controls().main:
        return view.form.main.controls[path]
    if view.form.more.isHidden():
        click(view.form.fold)
        QApplication.processEvents()
    return view.form.more.controls[path]


def numbers(window):
    return {number.name: number.value for number in window.pages.view.numbers}
