"""The menu bar and its shortcuts."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QLineEdit, QMenu, QMessageBox

from mmaviz.app import style
from mmaviz.app.documents import message
from mmaviz.figure.theme import THEMES
from mmaviz.scene.gallery import sections
from mmaviz.scene.schema import COLOR_MODES, LABEL_MODES, PANELS
from mmaviz.version import __version__
lazy from mmaviz.scene.storage import read_scene

if TYPE_CHECKING:
    from mmaviz.app.window import Window

_KEYS_HELP = """In the picture
Point: light the same data everywhere.  Click: keep it selected.
Wheel or pinch: zoom.  Drag or Shift+arrows: pan.  Double-click the background: fit.
Arrows: move from cell to cell.  [ and ]: the previous or next grid.
L, R, B, W: select the cell's lane, register, bank or wavefront.
Enter or double-click: edit the cell's value.  Click or X on a sparse A: move a non-zero.

The menus show the other shortcuts. Tab reaches every control."""


def _add(menu: QMenu, text: str, run: Callable[[], object], *shortcuts: str) -> QAction:
    action = menu.addAction(text)
    action.setShortcuts([QKeySequence(each) for each in shortcuts])
    action.triggered.connect(lambda: run())
    return action


def _one_of(
    menu: QMenu, title: str, names: Iterable[str], current: Callable[[], str], choose: Callable[[str], None]
) -> None:
    submenu, group = menu.addMenu(title), QActionGroup(menu)
    actions = {name: group.addAction(_add(submenu, name.capitalize(), partial(choose, name))) for name in names}
    for action in actions.values():
        action.setCheckable(True)
    submenu.aboutToShow.connect(lambda: actions[current()].setChecked(True))


def _focus(field: QLineEdit) -> None:
    field.setFocus()
    field.selectAll()


def fill_menus(window: Window) -> None:
    fillers = _fill_file, _fill_edit, _fill_view, _fill_play, _fill_kernel, _fill_gallery, _fill_help
    for fill, menu in zip(fillers, window.menus.values(), strict=True):
        fill(window, menu)


def _fill_file(window: Window, file: QMenu) -> None:
    documents = window.documents
    _add(file, "&Open…", documents.open, "Ctrl+O")
    recent = file.addMenu("Open &recent")
    recent.aboutToShow.connect(partial(_list_recent, window, recent))
    _add(file, "&Save", documents.save, "Ctrl+S")
    _add(file, "Save &as…", documents.save_as, "Ctrl+Shift+S")
    _add(file, "&Export figure…", documents.export, "Ctrl+E")
    _add(file, "&Copy figure", documents.copy_figure, "Ctrl+Shift+C")
    _add(file, "Re&load", window.reloader.reload, "F5")
    file.addSeparator()
    _add(file, "&Quit", window.close, "Ctrl+Q")


def _fill_edit(window: Window, edit: QMenu) -> None:
    session, touring, tour = window.session, window.touring, window.touring.tour
    undo, redo = session.history.createUndoAction(edit, "&Undo"), session.history.createRedoAction(edit, "&Redo")
    undo.setShortcut(QKeySequence("Ctrl+Z"))
    redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
    edit.addActions([undo, redo])
    edit.addSeparator()
    _add(edit, "&Search", partial(_focus, window.toolbar.search), "Ctrl+L", "Ctrl+F")
    _add(edit, "&Browse the catalogue…", lambda: window.requests.browse(), "Ctrl+B")
    _add(edit, "Address &formula", partial(_focus, window.bars.address.formula), "Ctrl+I")
    _add(edit, "Steps as &text", window.toggle_editor, "Ctrl+U")
    _add(edit, "&Write as code…", window.side.write_as_code, "Ctrl+K")
    _add(edit, "&Clear the selection", window.escape, "Esc")
    edit.addSeparator()
    _add(edit, "Ca&ption and call-outs…", touring.edit, "F2")
    _add(edit, "&Add as shot", touring.add, "Ctrl+T")
    _add(edit, "Re&move shot", tour.remove, "Ctrl+Shift+T")
    _add(edit, "Move shot ear&lier", partial(tour.shift, -1), "Ctrl+Shift+P")
    _add(edit, "Move shot late&r", partial(tour.shift, 1), "Ctrl+Shift+N")


def _fill_view(window: Window, view: QMenu) -> None:
    session = window.session
    _add(view, "Zoom &in", partial(window.canvas.zoom_by, 1.5), "Ctrl++", "Ctrl+=", "+", "=")
    _add(view, "Zoom &out", partial(window.canvas.zoom_by, 1 / 1.5), "Ctrl+-", "-")
    _add(view, "&Fit", window.canvas.fit, "Ctrl+0", "0")
    view.addSeparator()
    _one_of(
        view,
        "&Colour",
        COLOR_MODES,
        lambda: session.view.color,
        lambda name: session.restyle("colours", color=name),
    )
    _one_of(
        view,
        "&Label",
        LABEL_MODES,
        lambda: session.view.label,
        lambda name: session.restyle("labels", label=name),
    )
    _add(view, "&Why these bits?", window.toggle_explanation, "Ctrl+D")
    _add(view, "Co&mpare", window.bars.compare.toggle, "Ctrl+M")
    panels = view.addMenu("&Panels")
    panels.aboutToShow.connect(partial(_list_panels, window, panels))
    _one_of(view, "&Theme", ("system", *THEMES), lambda: window.theme_choice, window.choose_theme)
    _add(view, "&Side panel", lambda: window.side.setVisible(not window.side.isVisible()), "F9")
    _add(view, "F&ull screen", window.touring.present, "F11")


def _fill_play(window: Window, play: QMenu) -> None:
    session, player, tour = window.session, window.player, window.touring.tour
    _add(play, "&Play or pause", player.toggle, "Space")
    _add(play, "&Forward one beat", player.forward, ".")
    _add(play, "&Back one beat", player.back, ",")
    _add(play, "&Next step", lambda: player.seek(session.index + 1, None), "PgDown")
    _add(play, "P&revious step", lambda: player.seek(session.index - 1, None), "PgUp")
    _add(play, "To the &start", partial(player.seek, 0, 0.0), "Home")
    _add(play, "To the step's &end", lambda: player.seek(session.index, None), "End")
    play.addSeparator()
    _add(play, "Play the &tour", tour.toggle, "Shift+Space")
    _add(play, "Next s&hot", partial(tour.move, 1), "N")
    _add(play, "Previous sh&ot", partial(tour.move, -1), "P")


def _fill_gallery(window: Window, scenes: QMenu) -> None:
    _add(scenes, "&Show with pictures…", lambda: window.requests.show_gallery(), "Ctrl+G")
    scenes.addSeparator()
    for title, paths in sections().items():
        section = scenes.addMenu(title)
        section.setToolTipsVisible(True)
        section.aboutToShow.connect(partial(_list_gallery, window, section, paths))


def _fill_help(window: Window, help_menu: QMenu) -> None:
    about = (
        f"mmaviz {__version__}\n\nWhere every element of a tensor-core "
        "instruction is, how it got there, and what that cost."
    )
    _add(help_menu, "&Mouse and keys", partial(message, window, _KEYS_HELP, QMessageBox.Icon.NoIcon), "F1")
    _add(help_menu, "&About mmaviz", partial(message, window, about, QMessageBox.Icon.NoIcon))


def _fill_kernel(window: Window, menu: QMenu) -> None:
    def command(name: str, direction: int) -> None:
        if window.kernel:
            window.player.pause()
            window.kernel.commands[name](direction)

    _add(menu, "&Open a .cu, .ptx or SASS file…", window.documents.open)
    _add(menu, "Paste a SASS &listing", lambda: window.requests.paste_listing(), "Ctrl+Shift+V")
    sass = _add(menu, "Show as &SASS", lambda: window.requests.show_sass(), "Ctrl+J")
    menu.addSeparator()
    actions = [
        _add(menu, text, partial(command, name, direction), shortcut)
        for text, name, direction, shortcut in (
            ("&Launch…", "launch", 0, "Ctrl+R"),
            ("&Next line", "line", 1, "F10"),
            ("&Previous line", "line", -1, "Shift+F10"),
            ("Next &mma", "multiply", 1, "M"),
            ("Previous mm&a", "multiply", -1, "Shift+M"),
            ("Next &conflict", "conflict", 1, "C"),
            ("Previous con&flict", "conflict", -1, "Shift+C"),
        )
    ]

    def enable() -> None:
        sass.setEnabled(window.session.document.listing is None)
        for action in actions:
            action.setEnabled(window.session.document.kernel is not None)

    window.session.changed.connect(enable)
    enable()


def _list_recent(window: Window, menu: QMenu) -> None:
    menu.clear()
    for path in window.documents.recent:
        _add(menu, str(path).replace("&", "&&"), partial(window.documents.open, path))
    if menu.isEmpty():
        menu.addAction("No recent scenes").setEnabled(False)


def _list_panels(window: Window, menu: QMenu) -> None:
    menu.clear()
    shown = window.session.view.panels or PANELS
    for name in PANELS:
        toggled = tuple(each for each in PANELS if (each in shown) != (each == name))
        action = _add(
            menu, name.capitalize(), partial(window.session.restyle, "panels", panels=toggled or None, operand=None)
        )
        action.setCheckable(True)
        action.setChecked(name in shown)
    _add(menu, "As many as fit", partial(window.session.restyle, "panels", panels=None, operand=None))


def _list_gallery(window: Window, menu: QMenu, paths: Iterable[Path]) -> None:
    for path in paths if menu.isEmpty() else ():
        document = read_scene(path).document
        action = _add(menu, document.title or path.stem, partial(window.documents.open, path))
        action.setToolTip(style.tip(document.about or ""))
