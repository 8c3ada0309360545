"""Browses every instruction, by family."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTreeWidget, QTreeWidgetItem, QWidget

from mmaviz.app import style
from mmaviz.app.search import arch_names
from mmaviz.isa import catalogue, targets
from mmaviz.isa.form import Form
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
        self._families: dict[str, list[Form]] = {}
        self.tree.itemExpanded.connect(self._fill)
        self.tree.itemActivated.connect(self._open)
        buttons.accepted.connect(self._open)
        buttons.rejected.connect(self.reject)
        self.resize(960, 560)
        self._list()

    def _list(self) -> None:
        self.tree.clear()
        found = catalogue.search(self.filter.text(), int(self.arch.currentData() or 0) or None)
        self._families = {}
        for form in found:
            self._families.setdefault(form.family, []).append(form)
        for family, forms in self._families.items():
            branch = QTreeWidgetItem(self.tree, [f"{family} ({len(forms)})"])
            branch.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
            if self.filter.text():
                self._fill(branch)
                branch.setExpanded(True)
        if first := self.tree.topLevelItem(0):
            self.tree.setCurrentItem((first.isExpanded() and first.child(0)) or first)

    def _fill(self, branch: QTreeWidgetItem) -> None:
        """When it is first opened."""
        forms = list(self._families.values())[self.tree.indexOfTopLevelItem(branch)]
        for form in forms[branch.childCount() :]:
            leaf = QTreeWidgetItem(branch, [form.short_name, targets.describe(form.targets), form.summary])
            leaf.setFont(0, qt_font(12, False, True))

    def _open(self) -> None:
        item = self.tree.currentItem()
        if item and item.parent() is None:
            item.setExpanded(True)
        elif item and self.isVisible():
            self.accept()
            self.chosen.emit(item.text(0))
