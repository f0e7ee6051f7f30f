from PyQt6.QtCore import QPoint, QPointF, Qt
from PyQt6.QtGui import QWheelEvent
from PyQt6.QtWidgets import QApplication, QComboBox


def turn_wheel(box):
    """Returns whether the box took the event."""
    place, keys = QPointF(5, 5), (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
    phase = Qt.ScrollPhase.NoScrollPhase
    event = QWheelEvent(place, place, QPoint(), QPoint(0, -120), *keys, phase, False)
    QApplication.sendEvent(box, event)
    return event.isAccepted()


def test_the_wheel_turns_only_a_list_that_has_the_focus(window, settle, qtbot):
    settle("dictionary")
    boxes = [box for box in window.findChildren(QComboBox) if not box.hasFocus()]
    before = [box.currentIndex() for box in boxes]

    assert not any(map(turn_wheel, boxes))
    assert [box.currentIndex() for box in boxes] == before
    assert Qt.FocusPolicy.WheelFocus not in {box.focusPolicy() for box in boxes}

    box = next(box for box in boxes if box.isVisible() and box.currentIndex() == 0)
    window.activateWindow()
    box.setFocus()
    qtbot.waitUntil(box.hasFocus)
    turn_wheel(box)
    assert box.currentIndex() == 1
