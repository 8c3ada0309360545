"""Asks the user where a paste has more than one reading."""

from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QMessageBox, QWidget

from mmaviz.notation.read import Ambiguous
from mmaviz.scene.layouts import layout_keys, read_both
from mmaviz.scene.schema import Document
from mmaviz.scene.typed import read_shape

_MOST_QUESTIONS = 5
_MOST_BUTTONS = 6


def settle(parent: QWidget, document: Document) -> Document | None:
    """The document with its layout's reading settled, or None if the user would rather not."""
    for _ in range(_MOST_QUESTIONS):
        keys = layout_keys(document)
        try:
            read_both(keys)
            break
        except Ambiguous as question:
            answer = _ask(parent, question)
            if answer is None:
                return None
            if keys.to and keys.part and "part" in answer:
                answer = {"to_part": answer["part"]}
            document = replace(document, layout=replace(keys, **answer))
    return document


def _ask(parent: QWidget, question: Ambiguous) -> dict[str, Any] | None:
    if not question.choices:
        if "shape" not in str(question):
            raise question
        text, given = QInputDialog.getText(parent, "mmaviz", "The text does not give the tile's shape. Rows × columns:")
        return {"shape": read_shape(text)} if given and text.strip() else None
    box = QMessageBox(QMessageBox.Icon.Question, "mmaviz", "", QMessageBox.StandardButton.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(str(question))
    choices = list(question.choices.items())[:_MOST_BUTTONS]
    buttons = [box.addButton(label.replace("&", "&&"), QMessageBox.ButtonRole.AcceptRole) for label, _ in choices]
    box.exec()
    answer = next(
        (dict(choice) for button, (_, choice) in zip(buttons, choices, strict=True) if button is box.clickedButton()),
        None,
    )
    box.deleteLater()
    return answer
