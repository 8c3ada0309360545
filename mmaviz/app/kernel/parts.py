"""Puts a kernel's controls into the window, and shows them while the scene is a kernel."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from mmaviz.app import style
from mmaviz.app.kernel.bar import KernelBar
from mmaviz.app.kernel.driver import Driver
from mmaviz.app.kernel.journey_view import JourneyView
from mmaviz.app.kernel.pane import KernelPane
from mmaviz.app.kernel.warp_chart import WarpChart
lazy from mmaviz.app.kernel.launch_dialog import LaunchDialog

if TYPE_CHECKING:
    from mmaviz.app.window import Window


class KernelParts(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.window = window
        self.driver = driver = Driver(window.session)
        self.bar, self.pane = KernelBar(driver), KernelPane(driver, window.theme)
        self.journey, self.chart = JourneyView(driver), WarpChart(driver)
        window.bars.column.insertWidget(0, self.bar)
        window.side.column.insertWidget(1, self.journey, 2)
        style.layout_around(window.split).addWidget(self.chart)
        window.add_pane(self.pane, 0.26)
        self.bar.launch_wanted.connect(self.edit_launch)
        driver.needs_launch.connect(self.edit_launch)
        driver.background.changed.connect(self._show_pane)
        self.pane.access_chosen.connect(window.player.play_step)
        window.player.overrun.connect(driver.step)
        self.commands: dict[str, Callable[[int], None]] = {
            "line": driver.step_line,
            "multiply": driver.to_multiply,
            "conflict": driver.to_conflict,
            "launch": lambda _: self.edit_launch(),
        }
        driver.follow()

    def refresh(self) -> None:
        is_kernel, theme = self.window.session.document.kernel is not None, self.window.theme
        for part in (self.bar, self.pane, self.journey):
            part.setVisible(is_kernel)
        self.chart.refresh(theme)
        if is_kernel and not self.window.player.playing:
            self.bar.refresh()
            self.journey.refresh(theme)
        self._show_pane()

    def _show_pane(self) -> None:
        self.pane.show_run(self.window.theme)

    def edit_launch(self) -> None:
        LaunchDialog(self.window, self.window.session).open()
