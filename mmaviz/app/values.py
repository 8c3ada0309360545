"""Sets the operands' values: a preset for a whole tile, or one cell."""

import re
lazy from fractions import Fraction

import numpy as np
from PySide6.QtWidgets import QWidget

from mmaviz.analysis.selection import find_selection
from mmaviz.app import style
from mmaviz.app.session import Session
from mmaviz.errors import quoted
from mmaviz.isa.types import F32, TF32, ElementType
from mmaviz.machine import formats
from mmaviz.machine.trace import MoveStep
from mmaviz.scene.edits import with_tile, with_value, with_view
from mmaviz.scene.schema import Document
from mmaviz.scene.values import PRESETS
from mmaviz.words import plain
lazy from mmaviz.analysis.journey import value_of


def _read_value(text: str, dtype: ElementType) -> float:
    """A number, a sum of fractions, or the element's bits in hex."""
    if re.fullmatch(r"0x[0-9a-f]+", text, re.IGNORECASE) and int(text, 16) < 1 << dtype.bits:
        return float(
            formats.decode(np.array([int(text, 16)], formats.unsigned(dtype.bits)), F32 if dtype is TF32 else dtype)[0]
        )
    if "/" in text and re.fullmatch(r"[+-]?\d+(/[1-9]\d*)?([+-]\d+(/[1-9]\d*)?)*", text := text.replace(" ", "")[:80]):
        return float(sum(map(Fraction, re.findall(r"[+-]?[\d/]+", text))))
    return float(text)


class Values(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._shown: object = None
        self.tile = style.choice("Tile", {})
        self.preset = style.choice("Values of the tile", {preset: preset for preset in PRESETS})
        self.preset.setPlaceholderText("its own")
        self.reroll = style.button("Reroll", "Fill the tile with new random values")
        self.cell_name = style.label(name="note")
        self.cell = style.code_field("Value of the selected element")
        fill = style.strip("", self.tile, self.preset, 1, self.reroll, spacing=5)
        self._cell_row = style.strip("", self.cell_name, self.cell, 1)
        heading = style.label("Values", bold=True)
        style.boxed(self, heading, fill, self._cell_row, margins=(0, 0, 0, 0), vertical=True, spacing=4)
        self.setToolTip("Fill a tile here, or double-click a cell to edit it")
        self.tile.activated.connect(self._show_preset)
        self.preset.activated.connect(lambda: self._fill(self.preset.currentData(), 0))
        self.reroll.clicked.connect(lambda: self._fill("random", 1))
        self.cell.returnPressed.connect(self._set_cell)

    def _tile_names(self) -> list[str]:
        """Those that have values of their own."""
        return sorted(self.session.run.inputs.values())

    def _element(self) -> int | None:
        selection = find_selection(self.session.view.select, self.session.trace)
        elements = selection.elements if selection else None
        return int(elements[0]) if elements is not None and len(elements) == 1 else None

    def refresh(self) -> None:
        trace = self.session.trace
        if self._shown == (key := (trace, self.session.view.select)):
            return
        self._shown, element, names = key, self._element(), self._tile_names()
        owner = self.session.run.inputs.get(trace.matrices.locate(element)[0].name) if element is not None else None
        current = owner if owner in names else self.tile.currentText()
        self.tile.clear()
        self.tile.addItems(names)
        self.tile.setCurrentText(current)
        self.setEnabled(bool(names))
        self._show_preset()
        self.cell.setEnabled(owner in names)
        self.cell_name.setText("" if element is None else trace.matrices.name_of(element))
        self.cell.setText("" if element is None else value_of(trace, element))
        self._cell_row.setVisible(element is not None)

    def start_editing(self) -> None:
        self.cell.setFocus()
        self.cell.selectAll()

    def _show_preset(self) -> None:
        keys = self.session.run.expanded.tiles.get(self.tile.currentText())
        style.choose(self.preset, "" if keys is None else "random" if keys.values is None else str(keys.values)[:20])

    def _fill(self, preset: str, seed_step: int) -> None:
        name = self.tile.currentText()
        seed = (self.session.run.expanded.tiles[name].seed + seed_step) % (1 << 32)
        self._apply(f"values of {name}", with_tile(self.session.document, name, values=preset, seed=seed, edits={}))

    def _set_cell(self) -> None:
        if (element := self._element()) is None:
            return
        matrix, row, column = self.session.trace.matrices.locate(element)
        try:
            value = _read_value(plain(self.cell.text()), matrix.dtype)
        except ValueError:
            self.session.refuse(
                f"{quoted(self.cell.text())} is not a number. Write 1.5, "
                "-2e-3, 1+3/4096, inf, nan, or bits such as 0x3c00."
            )
            return
        self._apply(
            f"value of {self.cell_name.text()}",
            with_value(self.session.document, self.session.run.inputs[matrix.name], row, column, value),
        )

    def _apply(self, what: str, document: Document) -> None:
        """A change of values shows at once, so labels that say nothing of them give way."""
        hidden = (
            document.view.label == "owner"
            and document.view.color != "value"
            and not isinstance(self.session.step, MoveStep)
        )
        self.session.edit(what, with_view(document, label="value") if hidden else document)
