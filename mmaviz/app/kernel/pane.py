"""Beside a kernel's picture: its source, its PTX, and the tables that lead into them."""

import re
from contextlib import suppress
from pathlib import Path
from typing import cast

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QHeaderView,
    QListWidget,
    QListWidgetItem,
    QSplitter,
    QTabWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from mmaviz.analysis.kernel import navigation
from mmaviz.analysis.kernel.report import Line
from mmaviz.app import style
from mmaviz.app.code_view import CodeView
from mmaviz.app.kernel.driver import Driver
from mmaviz.errors import Error
from mmaviz.figure.theme import Theme
from mmaviz.ptx.loading import read_text
from mmaviz.render.fonts import qt_font
from mmaviz.scene.kernels.kernel_run import KernelRun
from mmaviz.scene.paths import located
from mmaviz.words import count

_COLUMNS = {
    "Line": "Of the source, or else of the PTX",
    "Instruction": "",
    "Excess": "Shared-memory wavefronts beyond the ideal, over the whole launch. For a load or store, its conflicts",
    "Wavefronts": "Of shared memory, over the whole launch",
    "Sectors": "32-byte sectors of global memory for each request",
}
_MOST_ROWS = 500


class KernelPane(QSplitter):
    access_chosen = Signal()

    def __init__(self, driver: Driver, theme: Theme) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=5)
        self.driver, self.session = driver, driver.session
        self._shown: object = None
        self.source = CodeView("Source", "Click a line to run to it", theme)
        self.ptx = CodeView("PTX", "Click a line to run to it", theme)
        self.source_name = style.label(bold=True, size=12)
        self.lines = QTreeWidget()
        self.lines.setRootIsDecorated(False)
        self.lines.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.lines.setHeaderLabels(list(_COLUMNS))
        self.lines.setAccessibleName("Lines by excess wavefronts")
        self.lines.setFont(qt_font(12, False, False))
        self.lines.header().setStretchLastSection(False)
        for column, help_text in enumerate(_COLUMNS.values()):
            self.lines.headerItem().setToolTip(column, style.tip(help_text))
            mode = QHeaderView.ResizeMode.Stretch if column == 1 else QHeaderView.ResizeMode.ResizeToContents
            self.lines.header().setSectionResizeMode(column, mode)
        self.findings = QListWidget()
        self.findings.setWordWrap(True)
        self.findings.setAccessibleName("Findings")
        self.findings.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.lines, "Lines")
        self.tabs.addTab(self.findings, "Findings")
        source_part = style.strip("", self.source_name, self.source, 1, vertical=True, spacing=2)
        ptx_part = style.strip("", style.label("PTX", bold=True, size=12), self.ptx, 1, vertical=True, spacing=2)
        for part in (source_part, ptx_part, self.tabs):
            self.addWidget(part)
        self.setSizes([320, 220, 220])
        self.setContentsMargins(12, 2, 4, 4)
        self.setObjectName("code-pane")
        self.setMinimumWidth(260)
        self.source.chosen.connect(lambda line: driver.to_line(line, False))
        self.ptx.chosen.connect(lambda line: driver.to_line(line, True))
        for signal in (self.lines.itemClicked, self.lines.itemActivated):
            signal.connect(lambda item: self._show_line(self.lines.indexOfTopLevelItem(item)))
        for signal in (self.findings.itemClicked, self.findings.itemActivated):
            signal.connect(lambda item: self._show_finding(self.findings.row(item)))

    def show_run(self, theme: Theme) -> None:
        kernel, at = self.session.run.kernel, self.session.run.moment
        if self._shown != (key := (kernel, self.driver.failure, theme)):
            self._shown = key
            self.source.theme = self.ptx.theme = theme
            self._fill(kernel, theme)
        if at and (self.ptx.current != (instruction := at.run.instruction(at.index)).line or not self.source.current):
            own = {each.line for each in at.run.program.instructions if each.source_line == instruction.source_line}
            self.ptx.is_related = own.__contains__ if instruction.source_line else lambda line: False
            self.source.show_line(instruction.source_line or 0)
            self.ptx.show_line(instruction.line)

    def _fill(self, kernel: KernelRun | None, theme: Theme) -> None:
        loaded, keys = kernel.loaded if kernel else None, self.session.document.kernel
        path = loaded.source_path if loaded else located(keys.file) if keys else None
        texts = (loaded.source, loaded.program.lines) if loaded else _texts(path if self.driver.failure else None)
        for view, text in zip((self.source, self.ptx), texts, strict=True):
            view.show_text(text)
            view.show_line(0)
            cast(QWidget, view.parentWidget()).setVisible(bool(text))
        self.source_name.setText(path.name if path else "")
        if path and (
            named := re.search(
                rf"(?:source line |{re.escape(path.name)}[(:])(\d+)|PTX line (\d+)(?! \()", self.driver.failure
            )
        ):
            (self.source if named[1] else self.ptx).show_line(int(named[1] or named[2]))
        lines, findings = (kernel.lines, kernel.outcome.findings) if kernel else ([], [])
        self.lines.clear()
        self.lines.addTopLevelItems([_row(each, theme) for each in lines[:_MOST_ROWS]])
        self.findings.clear()
        for each in findings:
            item = QListWidgetItem(
                f"{each.place[0].upper()}{each.place[1:]} · {each.severity} · {each.kind}\n{each.message}",
                self.findings,
            )
            item.setForeground(QColor(theme.bad if each.severity == "error" else theme.ink))
        if not findings:
            nothing = f"No findings. {kernel.checked.summary}" if kernel else self.driver.failure
            QListWidgetItem(nothing, self.findings).setForeground(QColor(theme.muted if kernel else theme.bad))
        self.tabs.setTabText(1, count(len(findings), "finding") if findings else "Findings")
        self.tabs.setCurrentIndex(int(bool(findings or self.driver.failure)))
        costs = kernel.outcome.tally.costs.items() if kernel else ()
        slow = [
            loaded.program.instructions[at] for at, cost in costs if loaded and cost.excess and cost.kind != "async"
        ]
        marked = [(each.source_line, each.ptx_line) for each in findings] + [
            (each.source_line, each.line) for each in slow
        ]
        marked += [(each.other_source_line, each.other_ptx_line) for each in findings if each.other_ptx_line]
        self.source.marks = {source: theme.bad for source, _ in marked if source}
        self.ptx.marks = {ptx: theme.bad for _, ptx in marked}

    def _show_line(self, row: int) -> None:
        if kernel := self.session.run.kernel:
            line = kernel.lines[row]
            otherwise = "The block's recording does not reach that line."
            self.driver.go(
                lambda run, _: navigation.of_instructions(run, line.instructions),
                otherwise,
                line.block,
                self.access_chosen.emit,
            )

    def _show_finding(self, row: int) -> None:
        if (kernel := self.session.run.kernel) and kernel.outcome.findings:
            finding = kernel.outcome.findings[row]
            self.driver.go(lambda run, _: navigation.of_finding(run, finding), finding.message, finding.block)


def _texts(path: Path | None) -> tuple[list[str], list[str]]:
    """The source and the PTX of a kernel that has not run, as far as its file has them."""
    with suppress(Error):
        lines = read_text(path).split("\n") if path else []
        return (lines, []) if path and path.suffix.lower() == ".cu" else ([], lines)
    return [], []


def _row(line: Line, theme: Theme) -> QTreeWidgetItem:
    shared = [f"{number:,}" * bool(line.accesses) for number in (line.excess, line.wavefronts)]
    sectors = f"{line.sectors_per_request:.1f}" if line.requests else ""
    item = QTreeWidgetItem([str(line.source_line or f"PTX {line.ptx_line}"), line.instruction, *shared, sectors])
    for column in (2, 3, 4):
        item.setTextAlignment(column, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    item.setForeground(2, QColor(theme.bad if line.excess else theme.muted))
    item.setToolTip(1, style.tip(line.instruction))
    if line.requests:
        item.setToolTip(4, style.tip(f"{line.ideal_sectors / line.requests:.1f} would do"))
    return item
