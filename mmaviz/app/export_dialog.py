"""Chooses what a figure shows, with a preview of the very picture that will be saved."""

from typing import get_args

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap, QResizeEvent
from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QLabel, QSizePolicy, QWidget

from mmaviz.app import style
from mmaviz.app.guard import guarded
from mmaviz.app.session import Session
from mmaviz.errors import Error
from mmaviz.figure.theme import THEMES
from mmaviz.render.export import FORMATS, figure_bytes
from mmaviz.scene.edits import with_view
from mmaviz.scene.schema import PanelName


@guarded
class ExportDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self.session = session
        self.setWindowTitle("Export figure")
        self.preview = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self.preview.setTextFormat(Qt.TextFormat.PlainText)
        self.preview.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._picture = QPixmap()
        self.kind = style.choice("Format", {kind: kind.upper() for kind in FORMATS})
        self.scale = style.choice("Pixels to each point", {scale: f"{scale}× pixels" for scale in "1234"})
        self.theme = style.choice("Theme", {name: name.capitalize() for name in THEMES})
        alone = {role: f"Operand {role.upper()} alone" for role in session.step.roles if len(role) == 1}
        self.operand = style.choice("What to show", {"": "The whole step"} | alone)
        style.choose(self.operand, session.view.operand if session.view.operand in alone else "")
        self.panels = {name: QCheckBox(name.capitalize()) for name in get_args(PanelName)}
        for name, box in self.panels.items():
            box.setChecked(name in (session.view.panels or self.panels))
            box.toggled.connect(self._refresh)
        for combo in (self.kind, self.scale, self.theme, self.operand):
            combo.currentIndexChanged.connect(self._refresh)
        self.size_note = style.label(name="note")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Save | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        options = style.strip("", self.kind, self.scale, self.theme, self.operand, QWidget(), 1, *self.panels.values())
        style.boxed(
            self,
            options,
            self.preview,
            1,
            style.strip("", self.size_note, 1, buttons),
            margins=(12, 12, 12, 12),
            vertical=True,
        )
        self.resize(int(parent.width() * 0.8), int(parent.height() * 0.85))
        self._refresh()

    def figure(self, kind: str, scale: float) -> bytes:
        chosen = tuple(name for name, box in self.panels.items() if box.isChecked())
        panels = chosen if 0 < len(chosen) < len(self.panels) else None
        document = with_view(self.session.document, panels=panels, operand=self.operand.currentData() or None)
        return figure_bytes(document, self.session.run, kind, theme=self.theme.currentData(), scale=scale)

    def _refresh(self) -> None:
        pixels = self.kind.currentData() == "png"
        self.scale.setEnabled(pixels)
        try:
            self._picture.loadFromData(self.figure("png", 1))
        except Error as error:
            self.preview.setText(str(error))
            return
        scale = int(self.scale.currentData()) if pixels else 1
        self.size_note.setText(f"{self._picture.width() * scale} × {self._picture.height() * scale} px")
        self._fit()

    def _fit(self) -> None:
        ratio = self.devicePixelRatioF()
        fitted = self._picture.scaled(
            self.preview.size() * ratio, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
        )
        fitted.setDevicePixelRatio(ratio)
        self.preview.setPixmap(fitted)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()
