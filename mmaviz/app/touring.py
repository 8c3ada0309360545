"""Adds tours to a window: the bar, the dialog and the full-screen view."""

from typing import TYPE_CHECKING, cast

from PySide6.QtWidgets import QBoxLayout

from mmaviz.app.tour import Tour
from mmaviz.app.tour_bar import TourBar
lazy from mmaviz.app.shot_dialog import ShotDialog
lazy from mmaviz.app.stage import Stage

if TYPE_CHECKING:
    from mmaviz.app.window import Window


class Touring:
    def __init__(self, window: Window) -> None:
        self.window = window
        self.tour = Tour(window.player)
        self.bar = TourBar(self.tour, self.add, self.edit, self.present)
        cast(QBoxLayout, window.transport.row.layout()).addWidget(self.bar)
        self.bar.refresh()

    def add(self) -> None:
        self.window.canvas.keep_zoom()
        self.tour.add(self.window.session.view)

    def edit(self) -> None:
        self.tour.stop()
        self.window.canvas.keep_zoom()
        ShotDialog(self.window, self.tour).open()

    def present(self) -> None:
        self.window.canvas.keep_zoom()
        stage = Stage(self.window, self.tour, self.window.theme)
        stage.showFullScreen()
        stage.activateWindow()
        stage.setFocus()
