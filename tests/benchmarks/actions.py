"""The longest that each action keeps the window from answering, the first time that it is used."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtWidgets import QDialog, QMenu

from mmaviz.app.export_dialog import ExportDialog
from mmaviz.app.exporting import run_with_progress
from mmaviz.render.options import Options
from mmaviz.scene.gallery import gallery
from tests.benchmarks import ms, row
from tests.benchmarks.driving import open_window, waits

window = open_window(settle=0.05)
folder = TemporaryDirectory()
session, figure = window.session, Path(folder.name, "figure.png")
search, ask = window.toolbar.search, lambda text: partial(window.requests.ask, text)


def typed(text):
    search.setText(text)
    search.textEdited.emit(text)


def close_dialogs():
    search.suggester.popup().hide()
    for each in window.findChildren(QDialog):
        each.close()


ACTIONS = {
    "loading the charts": lambda: None,
    "the first letter of a search": partial(typed, "m"),
    "Browse": lambda: window.requests.browse(),
    "the Gallery menu": lambda: window.menus["Gallery"].findChild(QMenu).aboutToShow.emit(),
    "Export": lambda: ExportDialog(window, window.session).open(),
    "saving a PNG at 2×": lambda: run_with_progress(window, session.document, session.run, figure, Options(scale=2)),
    "the dark theme": partial(window.choose_theme, "dark"),
    "Edit steps": window.toggle_editor,
    "hiding them": window.toggle_editor,
    "As code": window.side.write_as_code,
    "a CuTe layout": ask("Sw<3,3,3> o (128,64):(64,1)"),
    "a conversion": ask("D of m16n8k16 -> A of m16n8k32 e4m3"),
    "`wgmma.m64n256k16`": ask("wgmma.m64n256k16"),
    "Why these bits?": window.toggle_explanation,
    "Compare": window.bars.compare.toggle,
    "`tcgen05.mma.m128n256k16`": ask("tcgen05.mma.m128n256k16"),
    "a 128×128×32 block": ask("m16n8k16 128x128x32"),
    "a 256×256×256 block": ask("m16n8k16 256x256x256 4x4"),
    "the gallery's pictures": lambda: window.requests.show_gallery(),
    **{f"`{name}`": partial(window.documents.open, path) for name, path in gallery().items()},
}


def longest_turns(**keywords):
    turns = {}
    for name, action in ACTIONS.items():
        turns[name] = waits(window, action, linger=0.3 if turns else 1.5, **keywords)[1]
        close_dialogs()
    return sorted(turns.items(), key=lambda each: -each[1])


if __name__ == "__main__":
    turns = longest_turns()
    row(
        (
            f"The longest wait in {len(turns)} first uses of a dialog, a search or a gallery scene: median; the worst "
            "three"
        ),
        f"{ms(turns[len(turns) // 2][1])}; " + ", ".join(f"{ms(taken)} ({name})" for name, taken in turns[:3]),
        f"limit: 100 ms; {sum(taken > 0.1 for _, taken in turns)} are over",
    )
