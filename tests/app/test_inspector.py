import re

from PySide6.QtWidgets import QApplication

from mmaviz.machine.banks import PROFILER_FIGURES

NAMES = [figure.partition(";")[0] for figure in PROFILER_FIGURES.values() if figure.startswith("l1tex")]


def test_a_metric_wraps_only_between_its_words(user):
    assert "l1tex" in user.inspector
    block, ends = user.window.side.inspector.document().begin(), []
    while block.isValid():
        if "l1tex" in block.text():
            lines = [block.layout().lineAt(at) for at in range(1, block.layout().lineCount())]
            ends += [block.text()[: line.textStart()].rstrip("\u200b")[-1] for line in lines]
        block = block.next()
    assert "_" in ends
    assert not re.search("[a-z0-9]", "".join(ends))


def test_a_metric_is_copied_whole(user):
    assert "l1tex" in user.inspector
    user.window.side.inspector.selectAll()
    user.window.side.inspector.copy()
    assert len(NAMES) == 2
    assert all(name in QApplication.clipboard().text() for name in NAMES)
