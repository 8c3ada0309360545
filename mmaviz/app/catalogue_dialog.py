"""Browses every instruction, by family."""

from itertools import groupby

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTreeWidget, QTreeWidgetItem, QWidget

from mmaviz.app import style
from mmaviz.app.search import arch_names
from mmaviz.isa import catalogue, targets
from mmaviz.render.fonts import qt_font


class CatalogueDialog(QDialog):
    chosen = Signal(str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Instruction catalogue")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.filter = style.code_field("Filter", "Filter, such as bf16 or m16n8k32")
        self.arch = style.choice("Architecture", {"": "All architectures"} | arch_names())
        self.tree = QTreeWidget()
        self.tree.setHeaderLabels(["Instruction", "Runs on", "What it does"])
        self.tree.setColumnWidth(0, 430)
        self.tree.setColumnWidth(1, 140)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Open | QDialogButtonBox.StandardButton.Cancel)
        style.boxed(
            self,
            style.strip("", self.filter, 1, self.arch),
            self.tree,
            1,
            buttons,
            margins=(12, 12, 12, 12),
            vertical=True,
        )
        self.filter.textChanged.connect(self._list)
        self.arch.currentIndexChanged.connect(self._list)
        self.tree.itemActivated.connect(self._open)
        buttons.accepted.connect(self._open)
        buttons.rejected.connect(self.reject)
        self.resize(960, 560)
        self._list()

    def _list(self) -> None:
        self.tree.clear()
        found = catalogue.search(self.filter.text(), int(self.arch.currentData() or 0) or None)
        families = list(dict.fromkeys(form.family for form in found))
        for family, forms in groupby(
            sorted(found, key=lambda form: families.index(form.family)), lambda form: form.family
        ):
            branch = QTreeWidgetItem(self.tree, [family])
            for form in forms:
                leaf = QTreeWidgetItem(branch, [form.short_name, targets.describe(form.targets), form.summary])
                leaf.setFont(0, qt_font(12, False, True))
            branch.setText(0, f"{family} ({branch.childCount()})")
            branch.setExpanded(bool(self.filter.text()))
        if first := self.tree.topLevelItem(0):
            self.tree.setCurrentItem((first.isExpanded() and first.child(0)) or first)

    def _open(self) -> None:
        item = self.tree.currentItem()
        if item and item.childCount():
            item.setExpanded(True)
        elif item and self.isVisible():
            self.accept()
            self.chosen.emit(item.text(0))
