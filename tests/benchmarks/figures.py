"""One figure from a cold process to a PNG file, beside tensor-layouts drawing the same one."""

import tempfile
from statistics import median

from tests.benchmarks import ms, process_seconds, row

PEER = """
import sys
from tensor_layouts import Layout, Swizzle, atoms_nv, compose, viz
small, large = atoms_nv.SM80_16x8x16_F32F16F16F32_TN, atoms_nv.SM90_64x256x16_F32F16F16_SS
viz.{}
"""
# What, our arguments, the peer's call, and the peer's runs: the large figures take it up to a minute each.
FIGURES = (
    (
        "m16n8k16",
        ["m16n8k16"],
        "draw_mma_layout(small.a_layout, small.b_layout, small.c_layout, sys.argv[1], tile_mnk=small.shape_mnk)",
        3,
    ),
    (
        "the m64n256k16 accumulator",
        ["wgmma.m64n256k16.f32.f16.f16", "--operand", "d"],
        "draw_tv_layout(large.c_layout, sys.argv[1], colorize=True, grid_shape=(64, 256))",
        1,
    ),
    (
        "a 128×64 swizzled tile, beside `draw_layout` (one grid)",
        ["Sw<3,3,3> o (128,64):(64,1)"],
        "draw_layout(compose(Swizzle(3, 3, 3), Layout((128, 64), (64, 1))), sys.argv[1], colorize=True)",
        1,
    ),
    (
        "the same tile, beside `draw_swizzle` (two grids, as ours has)",
        ["Sw<3,3,3> o (128,64):(64,1)"],
        "draw_swizzle(Layout((128, 64), (64, 1)), Swizzle(3, 3, 3), sys.argv[1], colorize=True)",
        1,
    ),
)

with tempfile.TemporaryDirectory() as folder:
    process_seconds(["-c", "import matplotlib.font_manager"])  # its first run builds a font cache
    for what, arguments, call, runs in FIGURES:
        mine = median(
            process_seconds(["-m", "mmaviz", "render", *arguments, "-o", f"{folder}/a.png"]) for _ in range(5)
        )
        theirs = median(process_seconds(["-c", PEER.format(call), f"{folder}/b.png"]) for _ in range(runs))
        row(f"PNG: {what}", ms(mine), f"tensor-layouts: {ms(theirs)} ({theirs / mine:.1f}× as long)")
