"""Shows how a pasted layout was understood, as controls that change the reading."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace
from PySide6.QtWidgets import QWidget

from mmaviz.app import style
from mmaviz.app.session import Session
from mmaviz.errors import Error
from mmaviz.isa.types import TYPES
from mmaviz.machine.trace import LayoutStep
from mmaviz.scene.accesses import ACCESSES, with_access
from mmaviz.scene.layouts import layout_keys
from mmaviz.scene.schema import Document
from mmaviz.scene.typed import read_base, read_shape


class LayoutBar(QWidget):
    def __init__(self, session: Session, settle: Callable[[Document], Document | None]) -> None:
        """`settle` asks the user whatever a reading leaves open."""
        super().__init__()
        self.session, self.settle = session, settle
        self.kind = style.choice(
            "How to read it", {"memory": "Offsets in memory", "thread-value": "Threads and values"}
        )
        self.unit = style.choice(
            "What the swizzle acts on", {"elements": "Swizzle on elements", "bytes": "Swizzle on bytes"}
        )
        self.dtype = style.choice("Element type", {name: name for name in TYPES})
        self.shape, self.base = (
            style.code_field("Rows × columns: press Enter"),
            style.code_field("Base address in bytes: press Enter"),
        )
        self.shape.setFixedWidth(100)
        self.base.setFixedWidth(80)
        self.access = style.choice("Try an access on this tile", {name: name for name in ACCESSES})
        self.access.setPlaceholderText("Try an access…")
        self.to = style.code_field("The layout to convert to: press Enter", "another layout, or: A of m16n8k16")
        self._memory_only = style.label("at byte", "note"), self.base, self.access
        self._threads_only = style.label("convert to", "note"), self.to
        parts = (
            self.kind,
            self.unit,
            self.dtype,
            style.label("tile", "note"),
            self.shape,
            *self._memory_only,
            *self._threads_only,
        )
        style.boxed(self, style.label("Read as", "note"), *parts, 4, QWidget(), 1, margins=(0, 0, 0, 0), spacing=6)
        self.kind.activated.connect(
            lambda: self._change("reading", lambda: {"kind": self.kind.currentData(), "shape": None, "to": None})
        )
        self.unit.activated.connect(lambda: self._change("unit", lambda: {"unit": self.unit.currentData()}))
        self.dtype.activated.connect(lambda: self._change("element type", lambda: {"dtype": self.dtype.currentData()}))
        self.shape.returnPressed.connect(
            lambda: self._change("shape", lambda: {"shape": read_shape(self.shape.text())})
        )
        self.base.returnPressed.connect(lambda: self._change("base", lambda: {"base": read_base(self.base.text())}))
        self.to.returnPressed.connect(
            lambda: self._change("conversion", lambda: {"to": self.to.text().strip() or None})
        )
        self.access.activated.connect(self._try_access)

    def refresh(self) -> None:
        step = self.session.step
        self.setVisible(isinstance(step, LayoutStep))
        if not isinstance(step, LayoutStep):
            return
        layout, keys = step.layouts[0], layout_keys(self.session.document)
        style.choose(self.kind, layout.kind)
        self.kind.setEnabled(layout.other_kind)
        style.choose(self.unit, layout.unit or "")
        self.unit.setVisible(layout.unit is not None)
        style.choose(self.dtype, step.dtype("a").name)
        style.choose(self.access, "")
        for widget in (*self._memory_only, *self._threads_only):
            widget.setVisible((widget in self._memory_only) == (layout.kind == "memory"))
        if not self.session.problem:
            for field, text in (
                (self.shape, f"{layout.shape[0]}×{layout.shape[1]}"),
                (self.base, str(keys.base)),
                (self.to, keys.to or ""),
            ):
                field.setText(text)

    def _change(self, what: str, changes: Callable[[], dict[str, Any]]) -> None:
        document = self.session.document
        try:
            settled = self.settle(replace(document, layout=replace(layout_keys(document), **changes())))
        except Error as error:
            self.session.refuse(str(error))
            return
        self.session.edit(what, settled or document)
        self.refresh()

    def _try_access(self) -> None:
        with self.session.refusing():
            self.session.edit("scene", with_access(self.session.document, self.session.run, self.access.currentData()))
