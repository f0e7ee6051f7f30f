"""Zooming, panning and hovering: what related figures share, and the input that changes it."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from PyQt6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QKeyEvent, QMouseEvent, QNativeGestureEvent, QWheelEvent
from PyQt6.QtWidgets import QWidget

from kdviewer.figures.zoom import Zoom

ARROWS = {
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
}
_STEP = 1.3  # Of a wheel's notch or a key
_KEY_FACTORS = {Qt.Key.Key_Plus: _STEP, Qt.Key.Key_Equal: _STEP, Qt.Key.Key_Minus: 1 / _STEP}
_KEY_PAN = 0.15


class Looking(QObject):
    """Each scene's zoom, and the place under the pointer. A page's figures share one."""

    zoomed = pyqtSignal()
    hovered = pyqtSignal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.zooms: Mapping[str, Zoom] = {}
        self.hover: tuple[str, float, float] | None = None  # A scene or an axis, then x and y

    def set_zooms(self, zooms: Mapping[str, Zoom | None]) -> None:
        if (changed := {k: z for k, z in {**self.zooms, **zooms}.items() if z}) != self.zooms:
            self.zooms = changed
            self.zoomed.emit()

    def set_hover(self, hover: tuple[str, float, float] | None) -> None:
        if hover != self.hover:
            self.hover = hover
            self.hovered.emit()


class Viewport(NamedTuple):
    """Something that zooms, and where it is drawn."""

    scene: str
    area: QRectF
    whole: Zoom
    y_is_down: bool
    takes_drags: bool  # A plain drag does something else here, such as moving a patch.


class Navigator(QObject):
    """Takes the wheel, pinches, drags and keys that zoom or pan, before a view sees them."""

    space_tapped = pyqtSignal()

    def __init__(
        self, looking: Looking, find: Callable[[QPointF | None], Viewport | None], *widgets: QWidget
    ) -> None:
        """`find` gives the viewport at a point, or with None the one that the keys act on."""
        super().__init__(widgets[0])
        self._looking, self._find = looking, find
        self._held: tuple[Viewport, QPointF] | None = None
        self._space_is_down = self._space_was_used = False
        self.arrows_are_taken = False  # They then pan only with Ctrl.
        widgets[0].setFocusPolicy(Qt.FocusPolicy.WheelFocus)
        for widget in widgets:
            widget.installEventFilter(self)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if isinstance(event, QWheelEvent):
            return self._wheel(event)
        if isinstance(event, QNativeGestureEvent):
            event.accept()  # Or a plot would get it twice, from its viewport and from itself.
            is_pinch = event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
            return is_pinch and self._zoom(1 + max(event.value(), -0.9), event.position())
        if isinstance(event, QMouseEvent):
            return self._mouse(event)
        if isinstance(event, QKeyEvent) and event.type() != QEvent.Type.ShortcutOverride:
            return self._key(event)
        if event.type() == QEvent.Type.FocusOut:
            self._space_is_down = False
        return False

    def _wheel(self, event: QWheelEvent) -> bool:
        """Only trackpads that can pinch give a phase, so there two fingers pan."""
        if event.phase() == Qt.ScrollPhase.NoScrollPhase or event.modifiers():
            return self._zoom(_STEP ** (event.angleDelta().y() / 120), event.position())
        if port := self._find(event.position()):
            self._pan(port, QPointF(event.pixelDelta()))
        return port is not None

    def _mouse(self, event: QMouseEvent) -> bool:
        kind, point = event.type(), event.position()
        if kind == QEvent.Type.MouseButtonPress and (port := self._find(point)):
            is_free = self._space_is_down or not port.takes_drags
            buttons = Qt.MouseButton.MiddleButton, *[Qt.MouseButton.LeftButton] * is_free
            if event.button() in buttons and (
                self._space_is_down or self._view(port) != port.whole
            ):
                self._held, self._space_was_used = (port, point), True
        elif self._held and kind == QEvent.Type.MouseMove:
            port, earlier = self._held
            self._held = port, point
            self._pan(port, point - earlier)
        elif kind == QEvent.Type.MouseButtonRelease:
            self._held = None
        return self._held is not None

    def _key(self, event: QKeyEvent) -> bool:
        key, is_press = event.key(), event.type() == QEvent.Type.KeyPress
        if key == Qt.Key.Key_Space:
            if is_press and not event.isAutoRepeat():
                self._space_is_down, self._space_was_used = True, False
            elif not event.isAutoRepeat():
                self._space_is_down = False
                if not self._space_was_used:
                    self.space_tapped.emit()
            return True
        if not (is_press and (port := self._find(None))):
            return False
        with_ctrl = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
        if key in _KEY_FACTORS:
            self._zoom(_KEY_FACTORS[Qt.Key(key)], port.area.center())
        elif key == Qt.Key.Key_0:
            self._looking.set_zooms({port.scene: None})
        elif key in ARROWS and (with_ctrl or not self.arrows_are_taken):
            down, right = ARROWS[Qt.Key(key)]
            self._pan(
                port, -_KEY_PAN * QPointF(right * port.area.width(), down * port.area.height())
            )
        else:
            return False
        return True

    def _view(self, port: Viewport) -> Zoom:
        return self._looking.zooms.get(port.scene, port.whole)

    def _zoom(self, factor: float, point: QPointF) -> bool:
        if port := self._find(point):
            inside = point - port.area.topLeft()
            x, y = inside.x() / port.area.width(), inside.y() / port.area.height()
            view = self._view(port).scaled(factor, x, y if port.y_is_down else 1 - y, port.whole)
            self._looking.set_zooms({port.scene: view})
        return port is not None

    def _pan(self, port: Viewport, by: QPointF) -> None:
        if view := self._looking.zooms.get(port.scene):
            x, y = -by.x() / port.area.width(), by.y() / port.area.height()
            moved = view.moved(x, -y if port.y_is_down else y, port.whole)
            self._looking.set_zooms({port.scene: moved})
