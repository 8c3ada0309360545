"""Block tiles in the window, and options that offer only what fits."""

import numpy as np
import pytest

from mmaviz.analysis.selection import read_selection
from mmaviz.app.options import options_of
from mmaviz.figure.highlight import highlight
from mmaviz.scene.build import build
from mmaviz.scene.opening import open_target


def test_an_atom_becomes_a_block_and_back(start):
    user = start("m16n8k16")
    user.enter("block", "64x64x32")
    user.enter("warps", "2x2")
    assert "Warp tile 32×32" in user.verdict
    user.click(user.canvas, user.cell("tile d", 1, 34))
    sheet = user.canvas.sheet
    lit = highlight(sheet, read_selection(user.session.view.select, sheet.trace)).lit
    lanes = {grid.place: np.flatnonzero(mask.any(axis=1)).tolist() for grid, mask in lit.items()}
    assert [lanes[f"registers {role}"] for role in "abd"] == [[36, 37, 38, 39], [40, 41, 42, 43], [37]]
    user.press("PgDown")
    assert user.caption.startswith("k = 16–31 of 32")
    sheet = user.canvas.sheet
    lit = highlight(sheet, read_selection(user.session.view.select, sheet.trace)).lit
    row = next(mask for grid, mask in lit.items() if grid.place == "tile a")
    assert np.argwhere(row).tolist() == [[1, k] for k in range(16, 32)]
    user.enter("warps", "3x2")
    assert "multiple of 48" in user.session.problem
    user.enter("block", "")
    assert user.session.step.threads == 32
    user.search("m16n8k16 128x128x32 2x4")
    assert "Warp tile 64×32" in user.verdict


def test_a_large_block_is_run_beside_the_window_and_can_be_undone(start):
    user = start("m16n8k16")
    user.window.requests.ask("m16n8k16 256x256x32 4x4")
    assert user.session.step.threads == 32
    user.wait_for_files()
    assert "Warp tile 64×64" in user.verdict
    user.enter("warps", "3x2")
    assert "multiple of 48" in user.session.problem
    user.enter("warps", "2x8")
    assert "Warp tile 128×32" in user.verdict
    user.session.history.undo()
    assert "Warp tile 64×64" in user.verdict


def test_a_later_request_overtakes_a_large_block(start):
    user = start("m16n8k16")
    user.window.requests.ask("m16n8k16 256x256x32 4x4")
    user.window.requests.ask("movmatrix")
    user.wait_for_files()
    assert user.session.step.form.family == "movmatrix"


@pytest.mark.parametrize("target", ["wgmma.sp.m64n24k32.f32.f16.f16", "tcgen05.mma.sp.m128n64k32", "tma.load.2d"])
def test_every_layout_on_offer_fits(target):
    opened = open_target(target)
    menus = [each for each in options_of(opened.document, opened.run, 0) if each.name in ("A", "B", "swizzle")]
    assert menus
    for option in menus:
        for choice in option.choices:
            build(option.change(choice))
