"""Chooses what a figure shows, with a preview of the very picture that will be saved."""

import glob
import re
from pathlib import Path
from shutil import which
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPixmap, QResizeEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QDialogButtonBox, QMessageBox, QSizePolicy, QWidget

from mmaviz.app import clipboard, style
from mmaviz.app.documents import message
from mmaviz.app.exporting import run_with_progress
from mmaviz.app.guard import guarded
from mmaviz.app.session import Session
from mmaviz.errors import Error
from mmaviz.figure.theme import THEMES, load_theme
from mmaviz.render.export import ANIMATIONS, FORMATS, TABLES, figure_bytes, figure_image
from mmaviz.render.fonts import qt_font
from mmaviz.render.options import Options
from mmaviz.render.sequence import NUMBER
from mmaviz.scene.edits import with_view
from mmaviz.scene.schema import PANELS, Document

_FRAMES = "frames"
_PREVIEW_LINES, _CHEQUER = 200, 12


@guarded
class ExportDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self.session = session
        self.setWindowTitle("Export figure")
        self.preview = style.label()
        self.preview.setFont(qt_font(12, False, True))
        self.preview.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._picture = QPixmap()
        kinds = {kind: kind.upper() for kind in FORMATS + ANIMATIONS if kind != "mp4" or which("ffmpeg")}
        tables = {kind: f"{kind.upper()} table" for kind in TABLES}
        self.kind = style.choice("Format", kinds | {_FRAMES: "Numbered frames"} | tables)
        self.scale = _number_choice("Scale", "1", "1.5", "2", "3", "4")
        self.page_width = _number_choice("Width of the page", "Auto", "600", "800", "1200", "1600")
        self.seconds = _number_choice("Length in seconds", "Auto", "3", "5", "10", "20")
        self.theme = style.choice("Theme", {name: name.capitalize() for name in THEMES})
        self.transparent = QCheckBox("Transparent")
        alone = {role: f"Operand {role.upper()} alone" for role in session.step.roles if len(role) == 1}
        self.operand = style.choice("What to show", {"": "The whole step"} | alone)
        style.choose(self.operand, session.view.operand if session.view.operand in alone else "")
        self.panels = {name: QCheckBox(name.capitalize()) for name in PANELS}
        for name, box in self.panels.items():
            box.setChecked(name in (session.view.panels or self.panels))
        self.size_note = style.label(name="note")
        self.copy_button = style.button("Copy", "Copy to the clipboard")
        self.copy_button.setAutoDefault(False)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Save | QDialogButtonBox.StandardButton.Cancel)
        self._connect()
        size = style.label("Scale"), self.scale, style.label("Width"), self.page_width
        length = style.label("Seconds"), self.seconds
        style.boxed(
            self,
            style.strip("", self.kind, *size, self.theme, self.transparent, *length, QWidget(), 1),
            style.strip("", self.operand, *self.panels.values(), QWidget(), 1),
            self.preview,
            1,
            style.strip("", self.size_note, 1, self.copy_button, self.buttons),
            margins=(12, 12, 12, 12),
            vertical=True,
        )
        self.resize(int(parent.width() * 0.8), int(parent.height() * 0.85))
        self._refresh()

    def _connect(self) -> None:
        for box in (self.transparent, *self.panels.values()):
            box.toggled.connect(self._refresh)
        for combo in (self.kind, self.theme, self.operand):
            combo.currentIndexChanged.connect(self._refresh)
        for combo in (self.scale, self.page_width, self.seconds):
            combo.currentTextChanged.connect(self._refresh)
        self.copy_button.clicked.connect(self._copy)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)

    @property
    def suffix(self) -> str:
        return "png" if self.kind.currentData() == _FRAMES else str(self.kind.currentData())

    def save(self, parent: QWidget, path: Path) -> None:
        """The name's ending has the last word on the format."""
        self.session.opened.refuse_to_replace(path)
        is_still = path.suffix[1:].lower() not in ANIMATIONS
        if is_still and self.kind.currentData() == _FRAMES and NUMBER not in path.name:
            self.save(parent, path.with_stem(f"{path.stem}-{NUMBER}"))
        elif NUMBER not in path.name or _may_replace_frames(parent, path):
            run_with_progress(parent, self._document(), self.session.run, path, Options(**self._keywords()))

    def _document(self) -> Document:
        chosen = tuple(name for name, box in self.panels.items() if box.isChecked())
        panels = chosen if 0 < len(chosen) < len(self.panels) else None
        return with_view(self.session.document, panels=panels, operand=self.operand.currentData() or None)

    def _keywords(self) -> dict[str, Any]:
        width = _number(self.page_width)
        return {
            "theme": self.theme.currentData(),
            "scale": 1 if (scale := _number(self.scale)) is None else scale,
            "width": None if width is None else round(width),
            "seconds": _number(self.seconds),
            "transparent": self.transparent.isEnabled() and self.transparent.isChecked(),
        }

    def _figure(self, kind: str) -> bytes:
        return figure_bytes(self._document(), self.session.run, kind, **self._keywords())

    def _image(self, **changes: Any) -> QImage:
        return figure_image(self._document(), self.session.run, **self._keywords() | changes)

    def _copy(self) -> None:
        kind = self.kind.currentData()
        try:
            if kind in ("svg", *TABLES):
                clipboard.copy_text(self._figure(kind))
            else:
                clipboard.copy_picture(self._image())
        except Error as error:
            self.size_note.setText(str(error))
        else:
            self.size_note.setText("Copied to the clipboard.")

    def _refresh(self) -> None:
        kind = self.kind.currentData()
        self.scale.setEnabled(kind in ("png", _FRAMES, *ANIMATIONS))
        self.page_width.setEnabled(kind not in TABLES)
        self.theme.setEnabled(kind not in TABLES)
        self.transparent.setEnabled(kind in (*FORMATS, _FRAMES))
        self.seconds.setEnabled(kind in ANIMATIONS)
        self._picture, ready = QPixmap(), True
        try:
            self.size_note.setText(self._show_table(kind) if kind in TABLES else self._show_picture(kind))
        except Error as error:
            self.preview.setText(str(error))
            self.size_note.clear()
            ready = False
        self.buttons.button(QDialogButtonBox.StandardButton.Save).setEnabled(ready)
        self.copy_button.setEnabled(ready and kind in FORMATS + TABLES)

    def _show_table(self, kind: str) -> str:
        table = self._figure(kind)
        self.preview.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.preview.setText("\n".join(table.decode().splitlines()[:_PREVIEW_LINES]))
        return f"{len(table) / 1000:,.0f} kB"

    def _show_picture(self, kind: str) -> str:
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        scale = Options(**self._keywords()).scale
        self._picture = QPixmap.fromImage(self._image(scale=1))
        self._fit()
        if kind not in FORMATS:
            return "The preview shows one moment; the export has every step or shot."
        return f"{round(self._picture.width() * scale)} × {round(self._picture.height() * scale)} px"

    def _fit(self) -> None:
        if self._picture.isNull():
            return
        ratio = self.devicePixelRatioF()
        fitted = self._picture.scaled(
            self.preview.size() * ratio, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
        )
        if fitted.hasAlphaChannel():
            fitted = _on_chequers(fitted, self.theme.currentData())
        fitted.setDevicePixelRatio(ratio)
        self.preview.setPixmap(fitted)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()


def _number_choice(name: str, *texts: str) -> QComboBox:
    """Takes a typed number too."""
    combo = style.choice(name, {text: text for text in texts})
    combo.setEditable(True)
    combo.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
    combo.setMinimumContentsLength(6)
    return combo


def _number(combo: QComboBox) -> float | None:
    text = combo.currentText().strip()
    if not combo.isEnabled() or text.lower() in ("", "auto"):
        return None
    if not re.fullmatch(r"\d{1,6}\.?\d*|\.\d+", text):
        raise Error(f"{combo.accessibleName()}: {text} is not a number.")
    return float(text)


def _on_chequers(picture: QPixmap, theme_name: str) -> QPixmap:
    theme = load_theme(theme_name)
    tile, backed = QPixmap(2 * _CHEQUER, 2 * _CHEQUER), QPixmap(picture.size())
    tile.fill(QColor(theme.paper))
    with QPainter(tile) as painter:
        for corner in (0, _CHEQUER):
            painter.fillRect(corner, corner, _CHEQUER, _CHEQUER, QColor(theme.idle))
    with QPainter(backed) as painter:
        painter.drawTiledPixmap(backed.rect(), tile)
        painter.drawPixmap(0, 0, picture)
    return backed


def _may_replace_frames(parent: QWidget, path: Path) -> bool:
    """The file dialog asked only about the name as typed, which no frame has."""
    if not any(path.parent.glob(glob.escape(path.name).replace(NUMBER, "[0-9]*"))):
        return True
    buttons = QMessageBox.StandardButton.Yes | QMessageBox.StandardButton.Cancel
    question = f"Frames named {path.name} exist. Replace them?"
    return message(parent, question, QMessageBox.Icon.Question, buttons) == QMessageBox.StandardButton.Yes
