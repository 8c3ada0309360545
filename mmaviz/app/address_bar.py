"""Edits the address formula of a load or store as it is typed."""

import numpy as np
from PySide6.QtWidgets import QWidget

from mmaviz.app import style
from mmaviz.app.session import Session
from mmaviz.errors import Error
from mmaviz.isa.moves import LaneMove
from mmaviz.isa.types import TYPES
from mmaviz.layout.formula import affine_formula
from mmaviz.machine.trace import MoveStep
from mmaviz.scene.addresses import formula_keys
from mmaviz.scene.edits import with_dtype, with_formulas, with_view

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
        self.active = style.code_field("Which lanes are active, such as lane < 16 or 0xffff", "all lanes active")
        self.active.setFixedWidth(170)
        self.dtype = style.choice("Element type", {name: name for name in TYPES})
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
            margins=(0, 0, 0, 0),
        )
        for field in (self.formula, self.column, self.active):
            field.textEdited.connect(self._typed)
        self.unit.activated.connect(self._unit_chosen)
        self.dtype.activated.connect(self._dtype_chosen)

    def target(self) -> tuple[int, MoveStep] | None:
        """The load or store on view; failing that, the nearest before it, then after it."""
        moves = [(at, step) for at, step in enumerate(self.session.trace.steps) if isinstance(step, MoveStep)]
        earlier = [move for move in moves if move[0] <= self.session.index]
        return earlier[-1] if earlier else next(iter(moves), None)

    def refresh(self) -> None:
        if self._shown == (key := (self.session.run, self.session.index)):
            return
        self._shown, target = key, self.target()
        if target is None or self._typing:
            return
        at, step = target
        keys = self.session.run.expanded.steps[at]
        given = formula_keys(keys)
        self.subject.setText(f"{step.form.short_name} on {step.tile.name}")
        self.unit.view().setRowHidden(2, self.session.document.instruction is not None)  # type: ignore[attr-defined]
        style.choose(self.unit, given[0])
        style.choose(self.dtype, step.tile.dtype.name)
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

    def _typed(self) -> None:
        if target := self.target():
            unit = self.unit.currentData()
            texts = {unit: self.formula.text(), "column": self.column.text() if unit == "row" else None}
            document = with_formulas(
                self.session.document, target[0], **_NO_FORMULAS | texts, active=self.active.text().strip() or None
            )
            document = with_view(document, step=target[0] + 1)
            self._typing = True
            try:
                good = self.session.edit(f"formula of step {target[0] + 1}", document, typing=True)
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
        if target and not self.session.problem:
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
