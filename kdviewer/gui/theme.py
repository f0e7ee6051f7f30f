"""The look: light and dark colours, type sizes, and the style sheet made from them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Literal

from PyQt6.QtCore import QObject, QSettings, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPalette
from PyQt6.QtWidgets import QApplication
from qtawesome import IconicFont

from kdviewer.features.attributes import KINDS

Choice = Literal["system", "light", "dark"]

THEME_SETTING = "theme"
ASSETS = files("kdviewer.assets")
FONT_FAMILY = "Inter"
_PRESENTATION_SCALE = 1.35

# name: (light, dark). The built-in attributes take Okabe and Ito's colour-blind-safe colours.
_COLORS = {
    "window": ("#f2f3f7", "#14161d"),
    "surface": ("#ffffff", "#1e212b"),
    "border": ("#dde0e9", "#323746"),
    "grid": ("#eceef3", "#292d3a"),
    "ink": ("#1b2030", "#e7e9f0"),
    "muted": ("#667085", "#9aa2b6"),
    "faint": ("#b0b6c5", "#5a6178"),
    "accent": ("#5a48e0", "#9d92ff"),
    "wash": ("#e9e6fd", "#302d55"),
    "danger": ("#a3231a", "#ffb4ab"),
    "alarm": ("#fdecea", "#47211f"),
    **{name: kind.colors for name, kind in KINDS.items()},
    "marker": ("#ffff00", "#ffff00"),
    "for": ("#e07b12", "#f5a352"),
    "against": ("#2f6db5", "#7db2e8"),
    "a": ("#e0218a", "#ff66b8"),
    "b": ("#009cc2", "#3fd4f7"),
    "1": ("#7a5af0", "#a996ff"),
    "2": ("#c39a00", "#f0d042"),
    "3": ("#cc5fa0", "#ec96c8"),
    "4": ("#2f9fd8", "#7fd0f7"),
    "5": ("#7d8a1e", "#b8c752"),
    "6": ("#8c5a3c", "#c99a7c"),
}
_ROLES = {
    "window": ("Window", "AlternateBase"),
    "surface": ("Base", "Button", "ToolTipBase", "HighlightedText"),
    "ink": ("WindowText", "Text", "ButtonText", "ToolTipText"),
    "muted": ("PlaceholderText",),
    "border": ("Mid", "Midlight", "Dark", "Light", "Shadow"),
    "accent": ("Highlight", "Accent", "Link"),
}


@dataclass(frozen=True)
class Theme:
    dark: bool = False
    scale: float = 1.0

    @property
    def colors(self) -> Mapping[str, str]:
        return {name: pair[self.dark] for name, pair in _COLORS.items()}

    def color(self, name: str, opacity: float = 1.0) -> QColor:
        color = QColor(_COLORS.get(name, _COLORS["ink"])[self.dark])  # A stored pin may name any.
        color.setAlphaF(opacity)
        return color

    def size(self, pixels: float) -> int:
        return round(pixels * self.scale)

    def font(self, pixels: float = 13, bold: bool = False) -> QFont:
        font = QFont(FONT_FAMILY)
        font.setPixelSize(self.size(pixels))
        font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
        return font

    def icon(self, name: str, color: str = "muted") -> QIcon:
        colors = self.colors
        return _icon_font().icon(
            f"mdi6.{name}",
            color=colors[color],
            color_on=colors["accent"],
            color_disabled=colors["faint"],
        )


class Look(QObject):
    """The application's current theme."""

    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.theme = Theme()
        self.choice: Choice = "system"
        for weight in "Regular", "SemiBold":
            QFontDatabase.addApplicationFont(str(ASSETS / "fonts" / f"Inter-{weight}.otf"))
        QApplication.setStyle("Fusion")
        self._hints = QApplication.styleHints()
        self._hints.colorSchemeChanged.connect(self._follow_system)
        self._apply(Theme(dark=self._hints.colorScheme() == Qt.ColorScheme.Dark))

    def choose(self, choice: Choice) -> None:
        self.choice = choice
        self._follow_system(self._hints.colorScheme())

    def keep(self, choice: Choice) -> None:
        """Choose a theme, for later starts too."""
        self.choose(choice)
        QSettings().setValue(THEME_SETTING, choice)

    def present(self, presenting: bool) -> None:
        self._change(replace(self.theme, scale=_PRESENTATION_SCALE if presenting else 1.0))

    def _follow_system(self, scheme: Qt.ColorScheme) -> None:
        dark = scheme == Qt.ColorScheme.Dark if self.choice == "system" else self.choice == "dark"
        self._change(replace(self.theme, dark=dark))

    def _change(self, theme: Theme) -> None:
        if theme != self.theme:
            self._apply(theme)
            self.changed.emit()

    def _apply(self, theme: Theme) -> None:
        self.theme = theme
        palette = QPalette()
        for name, roles in _ROLES.items():
            for role in roles:
                palette.setColor(QPalette.ColorRole[role], theme.color(name))
        for role in _ROLES["ink"]:
            palette.setColor(
                QPalette.ColorGroup.Disabled, QPalette.ColorRole[role], theme.color("faint")
            )
        QApplication.setPalette(palette)
        QApplication.setFont(theme.font())
        sizes = {f"px{pixels}": f"{theme.size(pixels)}px" for pixels in range(10, 21)}
        sheet = Template((ASSETS / "style.qss").read_text("utf-8"))
        chevron = Path(str(ASSETS / "chevron.svg")).as_posix()
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.setStyleSheet(sheet.substitute({**theme.colors, **sizes}, chevron=chevron))


@cache
def _icon_font() -> IconicFont:
    """`qtawesome.icon` would load twelve fonts, and on Windows install them for the user."""
    folder = Path(str(files("qtawesome") / "fonts"))
    font, names = (next(folder.glob(f"materialdesignicons6-*.{kind}")) for kind in ("ttf", "json"))
    return IconicFont(("mdi6", font.name, names.name, str(folder)))


@cache
def look() -> Look:
    return Look()


def theme() -> Theme:
    return look().theme
