"""The row at the top: the search box, and the choices that apply to any scene."""

from msgspec.structs import replace
from PySide6.QtWidgets import QWidget

from mmaviz.app import style
from mmaviz.app.search import SearchBox, arch_names
from mmaviz.app.session import Session
from mmaviz.machine.trace import ListingStep
from mmaviz.scene.schema import COLOR_MODES, LABEL_MODES


class Toolbar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.search = SearchBox()
        self.browse = style.button("Browse", "Browse the instruction catalogue (Ctrl+B)")
        self.arch = style.choice("Architecture", arch_names())
        self.colors = style.choice("What colours mean", {mode: f"Colour: {mode}" for mode in COLOR_MODES})
        self.labels = style.choice("What labels say", {mode: f"Label: {mode}" for mode in LABEL_MODES})
        self.compare = style.button("Compare", "Show another architecture or instruction beside this one (Ctrl+M)")
        self.gallery = style.button("Gallery", "Open an example scene (Ctrl+G)")
        self.export = style.button("Export", "Save the picture as a figure (Ctrl+E)")
        tools = self.browse, self.arch, self.colors, self.labels, self.compare, self.gallery, self.export
        style.boxed(self, self.search, 1, *tools, margins=(12, 2, 12, 6), spacing=6)
        self.arch.activated.connect(
            lambda: session.edit("architecture", replace(session.document, arch=f"sm_{self.arch.currentData()}"))
        )
        self.colors.activated.connect(lambda: session.restyle("colours", color=self.colors.currentData()))
        self.labels.activated.connect(lambda: session.restyle("labels", label=self.labels.currentData()))

    def refresh(self) -> None:
        session = self.session
        style.choose(self.arch, str(session.trace.arch))
        for combo, value in ((self.colors, session.view.color), (self.labels, session.view.label)):
            style.choose(combo, value)
            combo.setEnabled(not isinstance(session.step, ListingStep))
        self.compare.setEnabled(not session.document.is_of_code)

    def show_subject(self) -> None:
        """In the search box: what would find this scene."""
        document = self.session.document
        if layout := document.layout:
            text = layout if isinstance(layout, str) else " → ".join(filter(None, (layout.text, layout.to)))
        else:
            text = document.instruction or (document.steps[0].run if len(document.steps) == 1 else "")
        self.search.setText(text)
