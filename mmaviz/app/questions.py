"""Asks the user where a paste has more than one reading."""

from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QMessageBox, QWidget

from mmaviz.layout.fragment import WARP
from mmaviz.notation.read import Ambiguous, Layout
from mmaviz.scene.layouts import layout_keys, read_both
from mmaviz.scene.schema import Document, LayoutKeys
from mmaviz.scene.typed import read_shape

_MOST_QUESTIONS = 5
_MOST_BUTTONS = 6


def settle(parent: QWidget, document: Document) -> Document | None:
    """The document with its layout's reading settled, or None if the user would rather not."""
    for _ in range(_MOST_QUESTIONS):
        keys = layout_keys(document)
        try:
            _refuse_two_readings(keys, read_both(keys)[0])
            break
        except Ambiguous as question:
            answer = _ask(parent, question)
            if answer is None:
                return None
            if keys.to and keys.part and "part" in answer:
                answer = {"to_part": answer["part"]}
            document = replace(document, layout=replace(keys, **answer))
    return document


def _refuse_two_readings(keys: LayoutKeys, layout: Layout) -> None:
    """A plain tile could be threads too, but nobody means that: ask only where whole warps split into modes."""
    tile = layout.tile
    if keys.kind is None and layout.other_kind and tile and len(tile.rows) > 1 and layout.shape[0] % WARP == 0:
        choices: dict[str, dict[str, object]] = {
            "Threads and values": {"kind": "thread-value"},
            "Offsets in memory": {"kind": "memory"},
        }
        raise Ambiguous("This layout can be read in two ways. What does it map?", choices)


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
