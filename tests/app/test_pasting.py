"""Code and layouts pasted into the search box."""

import numpy as np
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication

from mmaviz.app.write_dialog import WriteDialog

KERNEL = """
#define BK 64
__shared__ half tile[16][BK + 8];  // padded
int lane_id = threadIdx.x % 32;
for (int k = 0; k < BK; k += 16) {
    uint32_t addr = __cvta_generic_to_shared(&tile[lane_id % 16][k + lane_id / 16 * 8]);
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(a0), "=r"(a1), "=r"(a2), "=r"(a3) : "r"(addr));
}
"""


def paste(user, text):
    QGuiApplication.clipboard().setText(text)
    user.press("Ctrl+L")
    user.press("Ctrl+V")
    user.press("Return")
    user.activate()


def answer_with(label):
    def click():
        if box := QApplication.activeModalWidget():
            next(each for each in box.buttons() if each.text().startswith(label)).click()
        else:
            QTimer.singleShot(10, click)

    QTimer.singleShot(0, click)


def test_a_kernels_own_code_gives_the_tile_and_the_loop(user):
    paste(user, KERNEL)
    lane = np.arange(32)
    assert user.session.step.access.addresses.tolist() == (2 * (lane % 16 * 72 + lane // 16 * 8)).tolist()
    assert "For every k: no conflicts" in user.verdict
    control = user.window.bars.variables.controls["k"]
    assert control.span.text() == "0 to 48 by 16"
    control.slider.setFocus()
    user.press("Right")
    assert user.session.step.access.addresses[0] == 32


@pytest.mark.parametrize(("pitch", "wavefronts"), [(32, 16), (40, 4), (48, 8)])
def test_a_named_pitch_can_be_set(user, pitch, wavefronts):
    paste(user, "ldmatrix.x4 (lane % 16) * P + (lane / 16) * 8")
    user.window.bars.variables.controls["P"].span.setFocus()
    user.press("Ctrl+A")
    user.type(str(pitch))
    user.press("Return")
    assert user.session.step.access.wavefronts == wavefronts


def test_the_verdict_finds_a_conflict_that_only_some_values_have(user):
    paste(user, "ld.shared.b32 lane * (k + 1)")
    assert user.session.step.access.conflicts == 0
    assert "At k = 3: 4 wavefronts" in user.verdict


def test_a_pointer_swizzle_acts_on_bytes_and_can_be_tried(user):
    paste(user, "Sw<3,4,3> o smem_ptr[16b](unset) o (_8,_64):(_64,_1)")
    assert user.session.step.stored["a"].slots[1, 0] == 72
    assert "Swizzle&lt;3,3,3&gt;" in user.verdict
    user.choose(user.window.bars.reading.access, "ldmatrix.x4")
    assert "No conflicts: 4 wavefronts" in user.verdict


@pytest.mark.parametrize(("bits", "wavefronts"), [(0, 32), (1, 16), (2, 8), (3, 4)])
def test_each_swizzle_bit_halves_the_wavefronts(user, bits, wavefronts):
    paste(user, f"Sw<{bits},3,3> o (16,64):(64,1)")
    user.choose(user.window.bars.reading.access, "ldmatrix.x4")
    assert user.session.step.access.wavefronts == wavefronts


def test_the_other_reading_asks_for_the_shape_and_names_the_fragment(user):
    answer_with("Offsets")
    paste(user, "((4,8),(2,2,2)):((32,1),(16,8,128))")
    assert "32×8 tile in memory" in user.verdict
    answer_with("16")
    user.choose(user.window.bars.reading.kind, "thread-value")
    assert "A of mma.m16n8k16" in user.verdict
    assert len(user.session.step.registers["a"].names) == 4
    held = {tuple(each) for each in user.session.step.layouts[0].coords[5].tolist()}
    assert held == {(row, column) for row in (1, 9) for column in (2, 3, 10, 11)}


def test_an_accumulator_changes_lanes_to_become_an_fp8_operand(user):
    paste(user, "D of m16n8k16 -> A of m16n8k32 e4m3")
    assert "384 of 512 elements change lane, all within groups of 4" in user.verdict


def test_a_plain_array_access_is_a_load_of_its_type(user):
    paste(user, "__shared__ float tile[32][32]; float v = tile[threadIdx.x][threadIdx.y];")
    assert (user.session.step.form.name, user.session.step.access.wavefronts) == ("ld.shared.b32", 32)


def test_an_architecture_may_follow_the_instruction(user):
    paste(user, "ldmatrix.x2 sm_75")
    assert user.session.trace.arch == 75


def test_lane_5_of_the_accumulator(user):
    paste(user, "D of m16n8k16")
    paste(user, "lane 5")
    assert all(f"T[{row}, {column}]" in user.inspector for row in (1, 9) for column in (2, 3))


def test_a_fragment_is_copied_as_cute(user):
    paste(user, "A of m16n8k16")
    user.press("Ctrl+K")
    user.window.findChild(WriteDialog).copies["CuTe"].click()
    assert QGuiApplication.clipboard().text() == "((4,8),(2,2,2)):((32,1),(16,8,128))"


def test_a_syntax_error_points_at_its_column_and_keeps_the_picture(user):
    before = user.session.run
    paste(user, "ldmatrix.x4 lane * * 8")
    assert "column 8" in user.verdict
    assert user.session.run is before
