"""Chooses what the scene is compared with."""

from msgspec.structs import replace
from PySide6.QtWidgets import QWidget

from mmaviz.app import style
from mmaviz.app.search import arch_names
from mmaviz.app.session import Session
from mmaviz.layout.fragment import WARP
from mmaviz.machine.trace import MultiplyStep
from mmaviz.scene.schema import Comparison
lazy from mmaviz.analysis.outcomes import warp_level


class CompareBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.instruction = style.code_field(
            "The instruction to compare with: press Enter to apply", "the same instruction, or type another"
        )
        self.arch = style.choice("The architecture to compare with", arch_names())
        close = style.button("Stop comparing")
        style.boxed(
            self, style.label("Compare with", "note"), self.instruction, 1, self.arch, close, margins=(0, 0, 0, 0)
        )
        self.instruction.returnPressed.connect(lambda: self._apply(None))
        self.arch.activated.connect(lambda: self._apply(f"sm_{self.arch.currentData()}"))
        close.clicked.connect(self.toggle)

    def toggle(self) -> None:
        """Starts on the nearest architecture of another generation, or failing that on the like mma.sync."""
        session = self.session
        if session.document.is_of_code:
            return
        if session.document.compare:
            session.edit("comparison", replace(session.document, compare=None))
            return
        arch = session.trace.arch
        common = frozenset.intersection(*(step.form.targets for step in session.trace.steps))
        other = next((each for each in (80, 90, 70, 100, 120, 89) if each in common and each != arch), arch)
        wanted = Comparison(arch=f"sm_{other}")
        if other == arch and isinstance(session.step, MultiplyStep) and session.step.threads > WARP:
            wanted = Comparison(instruction=form.short_name) if (form := warp_level(session.step.mma)) else wanted
        session.edit("comparison", replace(session.document, compare=wanted))
        self.instruction.setFocus()

    def refresh(self) -> None:
        other, wanted = self.session.run.other, self.session.document.compare
        self.setVisible(wanted is not None and not self.session.run.before)
        if other and wanted:
            style.choose(self.arch, str(other.trace.arch))
            if not self.session.problem:
                self.instruction.setText(wanted.instruction or "")

    def _apply(self, arch: str | None) -> None:
        instruction = self.instruction.text().strip() or None
        wanted = Comparison(
            instruction=instruction, arch=arch or (None if instruction else f"sm_{self.arch.currentData()}")
        )
        self.session.edit("comparison", replace(self.session.document, compare=wanted))
