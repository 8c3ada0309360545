"""Edits the address formula of a load or store as it is typed."""

from typing import Any

import numpy as np
from PySide6.QtWidgets import QWidget

from mmaviz.app import style
from mmaviz.app.session import Session
from mmaviz.errors import Error
from mmaviz.isa.moves import LaneMove
from mmaviz.isa.types import TYPES
from mmaviz.layout.formula import affine_formula
from mmaviz.machine.trace import MoveStep, Tile
from mmaviz.scene.addresses import formula_keys
from mmaviz.scene.edits import layout_keys, with_dtype, with_formulas, with_tile, with_view
from mmaviz.scene.pasting import with_code, with_free_names
from mmaviz.scene.typed import read_base, read_tile_shape, shape_text
from mmaviz.scene.variables import guard_of

_UNITS = {"index": "Index in elements", "address": "Address in bytes", "row": "Row and column"}
_NO_FORMULAS = dict.fromkeys(("index", "address", "row", "column"))


class AddressBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._shown: object = None
        self._typing = False
        self.subject = style.label(name="note")
        self.unit = style.choice("What the formula counts", _UNITS)
        self.formula = style.code_field("C expression in lane", "C in lane")
        self.column = style.code_field("Column, in C", "column")
        self.active = style.code_field("Which lanes are active, such as lane < 16 or 0xffff", "all lanes")
        self.active.setFixedWidth(150)
        self.dtype = style.choice("Element type", {name: name for name in TYPES})
        self.shape = style.code_field("The tile's rows × columns, and + any padding. Grey is a guess from the formula")
        self.base = style.code_field("The tile's address in bytes")
        for field, width in ((self.shape, 104), (self.base, 66)):
            field.setFixedWidth(width)
            field.returnPressed.connect(self._tile_typed)
        style.boxed(
            self,
            self.subject,
            self.unit,
            self.formula,
            1,
            self.column,
            1,
            self.active,
            self.dtype,
            style.label("tile", "note"),
            self.shape,
            style.label("at byte", "note"),
            self.base,
            margins=(0, 0, 0, 0),
        )
        for field in (self.formula, self.column, self.active):
            field.textEdited.connect(self._typed)
        self.unit.activated.connect(self._unit_chosen)
        self.dtype.activated.connect(self._dtype_chosen)

    def target(self) -> tuple[int, MoveStep] | None:
        """The load or store on view; failing that, the nearest before it, then after it."""
        if self.session.document.is_of_code:
            return None
        moves = [(at, step) for at, step in enumerate(self.session.trace.steps) if isinstance(step, MoveStep)]
        earlier = [move for move in moves if move[0] <= self.session.index]
        return earlier[-1] if earlier else next(iter(moves), None)

    def refresh(self) -> None:
        if self._shown == (key := (self.session.run, self.session.index)):
            return
        self._shown, target = key, self.target()
        if target is not None:
            self._show_tile(target[1].tile)
            self.active.setPlaceholderText(guard_of(self.session.run.written[target[0]]) or "all lanes")
        if target is None or self._typing:
            return
        at, step = target
        keys = self.session.run.written[at]
        given = formula_keys(keys)
        self.subject.setText(f"{step.form.short_name} on {step.tile.name}")
        self.unit.view().setRowHidden(2, self.session.document.instruction is not None)  # type: ignore[attr-defined]
        style.choose(self.unit, given[0])
        self.column.setVisible(len(given) == 2)
        self.active.setVisible(isinstance(step.form, LaneMove))
        for field, text in (
            (self.formula, getattr(keys, given[0])),
            (self.column, keys.column),
            (self.active, keys.active),
        ):
            field.setText("" if text is None else str(text))
            field.setCursorPosition(0)
            style.mark_faulty(field, False)

    def _show_tile(self, tile: Tile) -> None:
        style.choose(self.dtype, tile.dtype.name)
        own = self.session.document.tiles.get(tile.name)
        for field, text, given in (
            (self.shape, shape_text(tile.layout), own and (own.layout or own.shape)),
            (self.base, str(tile.base), own and own.base is not None),
        ):
            field.setPlaceholderText(text)
            field.setText(text if given else "")

    def _tile_typed(self) -> None:
        """An empty field goes back to what the formula suggests."""
        if target := self.target():
            tile, document = target[1].tile, self.session.document
            with self.session.refusing():
                changes: dict[str, Any] = {"base": read_base(self.base.text()) if self.base.text().strip() else None}
                if self.shape.isModified():
                    text = self.shape.text().strip()
                    changes |= layout_keys(read_tile_shape(text, tile.layout)) if text else {"layout": None}
                    changes["shape"] = None
                self.session.edit("tile", with_tile(document, tile.name, **changes))

    def _typed(self) -> None:
        if target := self.target():
            unit = self.unit.currentData()
            document = with_formulas(self.session.document, target[0], active=self.active.text().strip() or None)
            self._typing = True
            try:
                if unit == "row":
                    texts = {"row": self.formula.text(), "column": self.column.text()}
                    document = with_free_names(with_formulas(document, target[0], **_NO_FORMULAS | texts))
                else:
                    document = with_code(document, target[0], self.formula.text(), unit)
                if good := self.session.edit(
                    f"formula of step {target[0] + 1}", with_view(document, step=target[0] + 1), typing=True
                ):
                    # Code can say what it counts, and of which type.
                    style.choose(self.unit, formula_keys(self.session.run.written[target[0]])[0])
            except Error as error:
                good = False
                self.session.refuse(str(error))
            finally:
                self._typing = False
            for field in (self.formula, self.column, self.active):
                style.mark_faulty(field, not good and field.hasFocus())

    def _unit_chosen(self) -> None:
        """Rewrites the formula for the same addresses, unless the user is in the middle of one that does not
        run yet.
        """
        target = self.target()
        self.column.setVisible(self.unit.currentData() == "row")
        if target and not self.session.problem and not self.session.document.variables:
            try:
                self.formula.setText((texts := _formulas(target[1], self.unit.currentData()))[0])
                self.column.setText(texts[-1])
            except Error:
                pass
        self._typed()

    def _dtype_chosen(self) -> None:
        if target := self.target():
            self._shown = None
            self.session.edit(
                "element type", with_dtype(self.session.document, target[1].tile.name, self.dtype.currentData())
            )


def _formulas(step: MoveStep, unit: str) -> list[str]:
    tile, access = step.tile, step.access
    offsets = (access.addresses[access.active] - tile.base) * 8 // (8 if unit == "address" else tile.dtype.bits)
    tables = [offsets]
    if unit == "row":
        order = np.argsort(tile.layout.offsets, axis=None)
        places = order.take(np.searchsorted(tile.layout.offsets.ravel(), offsets, sorter=order), mode="clip")
        tables = list(np.divmod(places, tile.layout.shape[1]))
    texts = [affine_formula(table, ["lane"]) if len(table) else None for table in tables]
    if None in texts:
        raise Error("No short formula.")
    return [str(text) for text in texts]
