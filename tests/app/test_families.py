"""Questions about sparse mma, wgmma, copies, Blackwell and rounding, answered with the mouse and the keyboard."""

from fractions import Fraction

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from mmaviz.render.export import figure_bytes
from tests.scenes import floats

SPARSE = "mma.sp.m16n8k16.f32.f16.f16.f32"
WGMMA = "wgmma.m64n64k16.f32.f16.f16"


def enter(user, field, text):
    user.click(field)
    user.press("Ctrl+A")
    user.type(text)
    user.press("Return")


def option(user, name, value):
    control = user.window.bars.options.controls[name]
    if hasattr(control, "findData"):
        assert control.findData(value) >= 0
        user.choose(control, value)
        user.activate()
    else:
        enter(user, control, value)


def fill(user, tile, preset):
    values = user.window.side.values
    user.click(values.tile)
    for key in (Qt.Key.Key_Home, *[Qt.Key.Key_Down] * values.tile.findText(tile), Qt.Key.Key_Return):
        QTest.keyClick(values.tile.view(), key)
    user.activate()
    assert values.tile.currentText() == tile
    user.choose(values.preset, preset)
    user.activate()


def set_cell(user, name, text):
    user.search(name)
    enter(user, user.window.side.values.cell, text)
    assert user.session.problem is None


def matrices(user, names):
    return [floats(user.session.trace.matrices.named(name)) for name in names]


def words(user):
    return user.session.step.registers["metadata"].data.raw.copy().view(np.uint32)[:, 0].tolist()


def descriptor(user):
    return int(user.window.bars.options.controls["B descriptor"].text(), 16)


def figure_text(user):
    return figure_bytes(user.session.document, user.session.run, "svg").decode()


def test_a_swizzled_tile_gives_its_descriptor_and_a_k_step_adds_two(user):
    user.search(WGMMA)
    option(user, "B", "K-major 128B")
    option(user, "B at byte", "1024")
    assert descriptor(user) == 0x4000004000010040
    option(user, "k step", "1")
    assert descriptor(user) == 0x4000004000010042


@pytest.mark.parametrize("layout", ["row-major", "column-major"])
def test_no_descriptor_fits_plain_128_byte_rows(start, layout):
    user = start(WGMMA)
    before = descriptor(user)
    option(user, "B", layout)
    assert "No descriptor" in user.verdict
    assert "core matri" in user.verdict
    assert descriptor(user) == before


@pytest.mark.parametrize("into_search", [True, False])
def test_a_pasted_descriptor_reads_swizzled_rows(start, into_search):
    user = start(WGMMA)
    if into_search:
        user.search("0x4000004000010040")
    else:
        option(user, "B descriptor", "0x4000004000010040")
    assert descriptor(user) == 0x4000004000010040
    k, n = np.indices((16, 64))
    np.testing.assert_array_equal(user.session.step.stored["b"].slots * 2, 1024 + n * 128 + (k * 2 ^ n % 8 * 16))
    option(user, "B descriptor", "0xnope")
    assert "not a descriptor" in user.verdict


@pytest.mark.parametrize("major", ["K", "MN"])
def test_each_swizzle_sets_the_manuals_mode_and_keeps_the_product(start, major):
    user = start(WGMMA)
    option(user, "A in", "shared")
    a, b = matrices(user, "AB")
    for mode, swizzle in enumerate(("none", "128B", "64B", "32B")):
        for role in "AB":
            option(user, role, f"{major}-major {swizzle}")
            stored = user.session.step.stored[role.lower()]
            assert (int(str(stored.descriptor), 16) >> 62, stored.mn_major) == (mode, major == "MN")
        np.testing.assert_allclose(*matrices(user, "D"), a[:, :16] @ b[:16], atol=1e-4)


def test_a_moves_to_shared_memory_and_back(start):
    user = start(WGMMA)
    option(user, "A in", "shared")
    option(user, "A", "K-major 64B")
    option(user, "k step", "2")
    option(user, "A in", "registers")
    assert "a" in user.session.step.registers
    a, b, d = matrices(user, "ABD")
    np.testing.assert_allclose(d, a @ b[32:48], atol=1e-4)


def test_the_equation_negates_and_adds_c(start):
    user = start(WGMMA)
    for text, sign, adds in (("−A × B + C", -1, 1), ("A × −B", -1, 0), ("A × B + C", 1, 1)):
        option(user, "D =", text)
        a, b, c, d = matrices(user, "ABCD")
        assert c.std() > 0
        np.testing.assert_allclose(d, sign * a @ b[:16] + adds * c, atol=1e-4)


def test_fp8_wgmma_clears_low_bits_of_c_that_mma_sync_keeps(user):
    user.search("wgmma.m64n8k32.f32.e4m3.e4m3")
    option(user, "D =", "A × B + C")
    for tile in "AB":
        fill(user, tile, "zeros")
    set_cell(user, "C[0,0]", "0x40403017")
    user.search("D[0,0]")
    assert "0x40403000" in user.inspector
    user.press("Ctrl+M")
    enter(user, user.window.bars.compare.instruction, "mma.m16n8k32.f32.e4m3.e4m3.f32")
    left, right = user.inspector.split("at right")
    assert ("0x40403000" in left, "0x40403017" in right) == (True, True)


def test_tf32_truncates_unless_it_is_rounded_first(user):
    user.search("m16n8k8 tf32")
    for tile, preset in (("A", "zeros"), ("B", "ones")):
        fill(user, tile, preset)
    set_cell(user, "A[0,0]", "1+3/4096")
    set_cell(user, "C[0,0]", "0")
    user.search("D[0,0]")
    assert "0x3f800000" in user.inspector
    assert "cvt.rna" not in figure_text(user)
    user.click(user.window.side.why)
    assert "0x3f802000" in figure_text(user).partition("cvt.rna")[2]  # 1.0009765625


@pytest.mark.parametrize("k, selector, suppliers", [(16, 0, [4]), (16, 3, [7]), (32, 0, [4, 5]), (32, 1, [6, 7])])
def test_which_lanes_supply_metadata(start, k, selector, suppliers):
    user = start(f"mma.sp.m16n8k{k}.f32.f16.f16.f32")
    option(user, "selector", str(selector))
    option(user, "metadata", "0x44444444")
    for lane in range(4, 8):
        user.search(f"lane {lane}")
        assert ("0x44444444" if lane in suppliers else "not read") in user.inspector
    assert set(np.nonzero(*matrices(user, "A"))[1] % 4) == {0, 1}


def test_clicking_a_non_zero_changes_one_lanes_word_and_undoes(start):
    user = start(SPARSE)
    option(user, "selector", "2")
    option(user, "metadata", "0x44444444")
    before = words(user)
    user.click(user.canvas, user.cell("tile a", 9, 7))
    # Rows 1 and 9 belong to lanes 4 to 7, row 9 in the upper half. Positions 1 and 3 are 0b1101.
    assert words(user) == [0x44D44444 if lane == 6 else word for lane, word in enumerate(before)]
    a, b, d = matrices(user, "ABD")
    assert (a[9, 4:8] != 0).tolist() == [False, True, False, True]
    np.testing.assert_allclose(d, a @ b, atol=1e-4)
    user.press("Ctrl+Z")
    assert words(user) == before


@pytest.mark.parametrize("row", [15, 16, 37, 63])
def test_rows_of_m64_lie_sixteen_to_a_quarter_of_tensor_memory(user, row):
    user.search("tcgen05.mma.m64n32k16.f32.f16.f16")
    user.click(user.canvas, user.cell("tile d", row, 3))
    assert user.inspector.startswith(f"D[{row}, 3]")
    assert f"lane {32 * (row // 16) + row % 16}, column 3" in user.inspector


def test_scale_ids_choose_the_lanes_and_bytes_that_are_read(start):
    user = start("mma.m16n8k32.kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e4m3.e4m3.f32.ue8m0")
    for name, value in (("byte id a", "2"), ("thread id a", "1"), ("byte id b", "3"), ("thread id b", "1")):
        option(user, name, value)
    for role, lanes, byte in (("sfa", {2, 3}, 2), ("sfb", {1}, 3)):
        read = np.nonzero(user.session.step.registers[role].elements >= 0)
        assert (set(read[0] % 4), set(read[1])) == (lanes, {byte})


def test_tma_options(start):
    user = start("tma.load.2d")
    changes = {"box": "8x32", "at": "28, 16", "swizzle": "64", "S at byte": "128", "outside": "nan"}
    for name, value in changes.items():
        option(user, name, value)
    address = 128 + 2 * np.arange(8 * 32).reshape(8, 32)
    box = user.session.trace.shared_after(0).raw.view(np.float16)[(address ^ (address >> 7 & 3) << 4) // 2]
    np.testing.assert_array_equal(box[:4], matrices(user, "G")[0][28:, 16:48])
    assert np.isnan(box[4:]).all()


def test_cp_async_options(start):
    user = start("cp.async.cg.16")
    for name, value in {"global index": "lane * 16", "shared index": "(31 - lane) * 8", "bytes read": "4"}.items():
        option(user, name, value)
    copied = user.session.trace.shared_after(0).raw[:512].view(np.float16).reshape(32, 8)
    np.testing.assert_array_equal(copied, matrices(user, "G")[0].reshape(32, 16)[::-1, :8] * (np.arange(8) < 2))


def test_a_tensor_memory_load_goes_where_it_is_told(start):
    user = start("tcgen05.ld.32x32b.x1")
    option(user, "at", "64, 8")
    user.search("T[5,0]")
    assert "lane 69, column 8" in user.inspector
    option(user, "at", "5, 0")
    assert "multiple of 32" in user.verdict


def test_compare_links_pointing_and_selection(start):
    user = start("mma.m16n8k16.f32.f16.f16.f32")
    user.press("Ctrl+M")
    user.activate()
    left, right = user.canvas, user.window.canvases.other
    for here, there, row in ((left, right, 2), (right, left, 9)):
        user.press("Esc")
        user.canvas, before = here, there.grab().toImage()
        QTest.mouseMove(here, user.cell("tile d", row, 3))
        assert there.hover.replace(" ", "") == f"D[{row},3]"
        assert there.grab().toImage() != before
        user.click(here, user.cell("tile d", row, 3))
        assert user.session.view.select == there.hover
        assert f"D[{row}, 3]" in user.inspector.partition("at right")[2]
    user.press("Ctrl+M")
    assert not right.isVisible()


def test_compare_finds_no_difference_in_exact_sums(start):
    user = start("compare")
    assert "results differ" in user.verdict
    for tile in user.session.run.inputs.values():
        fill(user, tile, "integers")
    assert "All 128 results agree" in user.verdict


def test_the_error_chart_shows_ulps_and_selects(start, qtbot):
    user = start("mma.m16n8k16.f32.f16.f16.f32")
    chart = user.window.side.error_chart
    qtbot.waitUntil(lambda: chart.plot is not None, timeout=30_000)
    a, b, c, d = (np.vectorize(Fraction, [object])(each) for each in matrices(user, "ABCD"))
    exact = a[:, :16] @ b + c
    ulps = (d - exact).astype(float) / np.spacing(np.abs(exact).astype(np.float32))
    assert ulps.any()
    np.testing.assert_allclose(chart.image.image, ulps, atol=1e-4)
    user.activate()
    at = chart.plot.mapFromScene(chart.plot.getViewBox().mapViewToScene(QPointF(5.5, 9.5)))
    QTest.mouseMove(chart.plot.viewport(), at)
    user.click(chart.plot.viewport(), at)
    assert user.inspector.startswith("D[9, 5]")


def test_options_survive_saving_and_opening(start, tmp_path):
    user = start(WGMMA)
    for name, value in {"B": "MN-major 64B", "B at byte": "2048", "k step": "3", "D =": "−A × B + C"}.items():
        option(user, name, value)
    user.answering("Ctrl+S", tmp_path / "mine.yaml")
    later = start(tmp_path / "mine.yaml")
    assert descriptor(later) == descriptor(user)
    a, b, c, d = matrices(later, "ABCD")
    np.testing.assert_allclose(d, c - a @ b[48:], atol=1e-4)


def test_a_wmma_fragment_goes_where_it_is_told(start, tmp_path):
    (path := tmp_path / "wmma.yaml").write_text(
        "format: 1\ninstruction: wmma.load.c.row.m16n16k16.f32\ntiles: {C: {shape: [32, 32]}}\n"
    )
    user = start(path)
    option(user, "at", "16, 8")
    held = user.session.step.registers["d"].data.raw.copy().view(np.float32)
    assert sorted(held.ravel()) == sorted(matrices(user, "C")[0][16:, 8:24].ravel())
