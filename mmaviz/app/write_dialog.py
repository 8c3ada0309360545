"""Writes any layout of the step on view as C, CuTe and Triton, ready to copy."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from mmaviz.analysis.known import known_name
from mmaviz.analysis.step_layouts import step_layouts
from mmaviz.app import style
from mmaviz.machine.trace import Step
from mmaviz.notation.writing import written
from mmaviz.render.fonts import MONO

NOTATIONS = ("C", "CuTe", "Triton")


class WriteDialog(QDialog):
    def __init__(self, parent: QWidget, step: Step) -> None:
        super().__init__(parent)
        self.setWindowTitle("Write as code")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.layouts = step_layouts(step)
        self.subject = style.choice("Which layout", {name: name for name in self.layouts})
        self.known = style.label(name="note")
        self.texts = {notation: QPlainTextEdit(readOnly=True, tabChangesFocus=True) for notation in NOTATIONS}
        self.copies = {notation: style.button(f"Copy {notation}") for notation in NOTATIONS}
        rows = []
        for notation, text in self.texts.items():
            text.setStyleSheet(f'font-family: "{MONO}"')
            text.setPlaceholderText(f"This layout has no {notation} form.")
            self.copies[notation].setFixedWidth(110)
            self.copies[notation].clicked.connect(partial(self._copy, notation))
            rows.append(style.strip("", text, 1, self.copies[notation]))
        style.boxed(self, style.strip("", self.subject, self.known, 1), *rows, margins=(12, 12, 12, 12), vertical=True)
        self.subject.currentIndexChanged.connect(self._show)
        self.resize(820, 380)
        self._show()

    def _show(self) -> None:
        layout = self.layouts[self.subject.currentData()]
        forms, name = written(layout), known_name(layout)
        self.known.setText(f"It is {name}." if name else "")
        for notation, text in self.texts.items():
            text.setPlainText(forms.get(notation, ""))
            self.copies[notation].setEnabled(notation in forms)

    def _copy(self, notation: str) -> None:
        QGuiApplication.clipboard().setText(self.texts[notation].toPlainText())
