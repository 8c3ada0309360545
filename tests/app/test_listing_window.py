import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import mmaviz
from mmaviz.files import RESOURCES
from mmaviz.scene.opening import open_target

LOADS = (RESOURCES / "listings/sixteen_loads.sm_86.sass").read_text()
PASTE = "1\t00007fc0 26faf700\t LDG.E R4, [R2.64] \n2\t00007fc0 26faf710\t IMAD.SHL.U32 R0, R4, 0x10, RZ \n"


@pytest.fixture
def loads(start):
    return start("scoreboard-wait")


def address(user):
    return user.session.run.shown.instruction.address


def tab(user, text):
    views = user.window.listing.bar.views
    at = next(at for at in range(views.count()) if views.tabText(at) == text)
    user.click(views, views.tabRect(at).center())


def line(user, wanted):
    return user.line(user.window.listing.pane, wanted // 16 + 1)


def test_it_opens_with_the_verdict_and_the_decoded_line(loads):
    assert "It needs one load and waits for twelve." in loads.verdict
    assert "scoreboard 5" in loads.inspector
    assert len(loads.window.listing.pane.marks) == 12
    assert not loads.window.bars.address.isVisible()


def test_a_click_and_the_keys_move_through_the_listing(loads):
    loads.click(loads.window.listing.pane.viewport(), line(loads, 0x220))
    assert (address(loads), "waits for one load, which it needs" in loads.verdict) == (0x220, True)
    loads.window.listing.pane.setFocus()
    loads.press("Down", "Down", "Up")
    assert address(loads) == 0x230
    assert not loads.session.unsaved


def test_a_double_click_in_the_picture_goes_to_that_line(loads):
    QTest.mouseDClick(loads.canvas, Qt.MouseButton.LeftButton, pos=loads.cell("lines", -1, 0))
    assert 0x2A0 < address(loads) <= 0x2E0


def test_the_latency_moves_the_timeline_of_a_span(loads):
    bar = loads.window.listing.bar
    bar.place.setFocus()
    loads.type("160 2a0")
    loads.press("Return")
    cycles = []
    for latency in (300, 400):
        bar.latency.setValue(latency)
        cycles.append(loads.session.run.shown.issues[-1].cycle)
        assert f"answer in {latency} cycles" in loads.verdict
    assert cycles[1] - cycles[0] == 100


def test_a_bad_address_is_refused_and_the_picture_stays(loads):
    loads.window.listing.bar.place.setFocus()
    loads.type("2a1")
    loads.press("Return")
    assert "No instruction is at 0x02a1" in loads.verdict
    assert address(loads) == 0x2A0


def test_the_chart_leads_to_the_instruction_that_waits(loads):
    chart = loads.window.listing.chart
    loads.qtbot.waitUntil(lambda: bool(chart._bars) and chart.plot.isVisible(), timeout=20_000)
    loads.click(chart.plot.viewport(), QPoint(chart.plot.width() * 7 // 10, 20))
    assert address(loads) == 0x220  # the first user of the second batch of loads


def test_the_banks_play_cycle_by_cycle(start):
    user = start("register-banks")
    assert "Bank conflicts cost" in user.verdict
    user.session.look(caption=None)
    user.press("Home", ".")
    assert user.caption.startswith("Cycle 0: FFMA issues")
    user.press("N")
    assert "No cycle of this run is lost" in user.verdict


def test_a_matrix_line_opens_its_fragments_and_its_ptx(start):
    user = start(RESOURCES / "listings/gemm_swizzled.sm_90.sass")
    multiply = next(each for each in user.session.run.listing.listing.instructions if each.name == "HMMA")
    user.window.listing.go(multiply)
    tab(user, "Fragments")
    assert user.session.step.registers["d"].names == tuple(multiply.operands.written)
    tab(user, "PTX and targets")
    assert "mma.sync.aligned.m16n8k16" in user.session.run.shown.ptx
    user.window.listing.go(multiply.function.instructions[0])
    assert user.session.view.show == "waits"


def test_a_paste_opens_and_is_saved_with_its_scene(user, tmp_path):
    QApplication.clipboard().setText(PASTE)
    user.press("Ctrl+L", "Ctrl+V")
    assert "cuobjdump -sass" in user.verdict
    assert "Shifts R4 left by 4" in user.caption
    user.answering("Ctrl+S", tmp_path / "pasted.yaml")
    assert mmaviz.load_scene(tmp_path / "pasted.yaml").keys()["listing"]["text"] == PASTE


def test_a_paste_with_no_sass_changes_nothing(user):
    QApplication.clipboard().setText("hello")
    user.press("Ctrl+Shift+V")
    assert "has no SASS" in user.verdict
    assert user.session.document.listing is None


def test_an_instruction_shows_its_sass(start):
    user = start("ldmatrix.x4")
    user.press("Ctrl+J")
    assert any("LDSM.16.M88.4" in row[1] for row in user.session.run.shown.rows)


def test_a_long_file_is_read_aside_and_again_when_it_changes(user, tmp_path):
    path = tmp_path / "long.sass"
    path.write_text(LOADS * 20)
    user.open(path)
    assert user.session.run.listing is None
    user.qtbot.waitUntil(lambda: user.session.run.listing is not None, timeout=20_000)
    assert user.window.listing.bar.functions.count() == 20
    path.write_text(PASTE)
    user.qtbot.waitUntil(lambda: "cuobjdump -sass" in user.verdict, timeout=20_000)
    user.search("m16n8k16")
    assert not user.window.listing.pane.isVisible()


def test_a_picture_with_no_cells_can_be_zoomed(user):
    user.session.open(open_target("bug-race", wait=False))
    assert not user.canvas.sheet.grids
    user.canvas.zoom_by(2)
    user.canvas.keep_zoom()
    assert user.session.view.zoom is None
