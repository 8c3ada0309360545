"""Dresses the widgets in a figure's theme, and builds the few kinds of widget that recur."""

from html import escape
from string import Template
from typing import cast

from msgspec.structs import asdict
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QColor, QGuiApplication, QKeyEvent, QPalette
from PySide6.QtWidgets import QBoxLayout, QComboBox, QLabel, QLineEdit, QPushButton, QWidget

from mmaviz.app.guard import guarded
from mmaviz.figure.theme import blend, css, load_theme
from mmaviz.files import RESOURCES
from mmaviz.render.fonts import qt_font


def system_theme() -> str:
    return "dark" if QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark else "light"


def dress(window: QWidget, name: str) -> None:
    theme = load_theme(name)
    selection = int(blend(theme.accent, theme.paper, 0.8))
    palette, role = QPalette(QColor(theme.chrome)), QPalette.ColorRole
    for roles, color in (
        ((role.WindowText, role.Text, role.ButtonText, role.HighlightedText), theme.ink),
        ((role.Base,), theme.paper),
        ((role.PlaceholderText,), theme.muted),
        ((role.Highlight,), selection),
        ((role.Link,), theme.accent),
    ):
        for each in roles:
            palette.setColor(each, QColor(color))
    QGuiApplication.setPalette(palette)
    colors = {key: css(value) for key, value in asdict(theme).items() if isinstance(value, int)}
    shade = "dark" if theme.paper < theme.ink else "light"
    arrows = {way: (RESOURCES / "icons" / f"{way}-{shade}.svg").as_posix() for way in ("drop", "lift")}
    sheet = Template((RESOURCES / "themes" / "window.qss").read_text("utf-8"))
    window.setStyleSheet(sheet.substitute(colors, selection=css(selection), **arrows))


def boxed(
    owner: QWidget, *parts: QWidget | int, margins: tuple[int, int, int, int], vertical: bool = False, spacing: int = 8
) -> QBoxLayout:
    """A number after a widget is its share of the spare room."""
    layout = QBoxLayout(QBoxLayout.Direction.TopToBottom if vertical else QBoxLayout.Direction.LeftToRight, owner)
    layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    for part in parts:
        if isinstance(part, int):
            layout.setStretch(layout.count() - 1, part)
        else:
            layout.addWidget(part)
    return layout


def strip(
    name: str,
    *parts: QWidget | int,
    margins: tuple[int, int, int, int] = (0, 0, 0, 0),
    vertical: bool = False,
    spacing: int = 8,
) -> QWidget:
    widget = QWidget()
    widget.setObjectName(name)
    boxed(widget, *parts, margins=margins, vertical=vertical, spacing=spacing)
    return widget


def label(text: str = "", name: str = "", size: int = 13, bold: bool = False) -> QLabel:
    """Never reads its text as markup."""
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setObjectName(name)
    widget.setFont(qt_font(size, bold, False))
    return widget


def tip(text: str) -> str:
    """A tooltip that shows the text as it is."""
    return f"<p>{escape(text)}</p>" if text else ""


def described(widget: QWidget, name: str, help_text: str = "") -> None:
    widget.setAccessibleName(name)
    widget.setToolTip(tip(help_text or name))


def button(text: str, help_text: str = "") -> QPushButton:
    widget = QPushButton(text)
    described(widget, text, help_text)
    return widget


def choice(name: str, items: dict[str, str]) -> QComboBox:
    """`items` maps each value to its text."""
    widget = QComboBox()
    described(widget, name)
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    widget.setMaxVisibleItems(24)
    for value, text in items.items():
        widget.addItem(text, value)
    return widget


def choose(widget: QComboBox, value: str) -> None:
    widget.setCurrentIndex(widget.findData(value))


def is_for_the_menu(event: QEvent) -> bool:
    """Ctrl+D, E, K and U. On X11 a text field would take them, and three of them would delete its text."""
    is_claim = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride
    return is_claim and cast(QKeyEvent, event).text() in ("\x04", "\x05", "\x0b", "\x15")


@guarded
class Field(QLineEdit):
    def event(self, event: QEvent) -> bool:
        return not is_for_the_menu(event) and super().event(event)


def code_field(name: str, placeholder: str = "") -> QLineEdit:
    widget = Field()
    described(widget, name)
    widget.setPlaceholderText(placeholder)
    widget.setFont(qt_font(13, False, True))
    return widget


def mark_faulty(field: QLineEdit, faulty: bool) -> None:
    if bool(field.property("faulty")) != faulty:
        field.setProperty("faulty", faulty)
        field.style().polish(field)


def layout_around(widget: QWidget) -> QBoxLayout:
    return cast(QBoxLayout, cast(QWidget, widget.parentWidget()).layout())
