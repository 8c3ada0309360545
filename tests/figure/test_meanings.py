"""A colour, a word or a panel means the same in every picture."""

import numpy as np
import pytest

from mmaviz.analysis import rounding
from mmaviz.analysis.journey import value_of
from mmaviz.figure.page import Page
from mmaviz.figure.shapes import Labels, Outlines, Text
from mmaviz.figure.sides import side_sheet
from mmaviz.figure.theme import load_theme
from mmaviz.render import fonts
from mmaviz.scene.build import build
from mmaviz.scene.code_scenes import waiting
from mmaviz.scene.opening import open_target
from tests.figure.test_legibility import check, pictured, written
from tests.scenes import document_of, manual_a, names

pytestmark = pytest.mark.usefixtures("qapp")

THEME = load_theme("light")


def page_of(name):
    opened = open_target(name)
    return Page(opened.document, opened.run, opened.document.view, THEME, fonts.measure)


def test_a_kernels_tile_is_the_array_and_not_its_swizzled_storage():
    [sheet] = [side.sheet for side in page_of("gemm-swizzled").sides]
    [cells] = [grid.cells for grid in sheet.grids if grid.place == "tile"]
    assert cells.shape == (16, 16)
    for lane, i in np.ndindex(32, 8):
        row, column = manual_a(lane, i)
        assert (cells["lane"][row, column], *names(sheet.trace, cells["element"][row, column])) == (
            lane,
            f"a[{row}, {column}]",
        )


@pytest.mark.parametrize("name", ["bug-race", "bug-pipeline"])
def test_both_halves_of_a_race_name_lanes_alike_and_ring_nothing(name):
    picture = page_of(name).picture(None)
    assert sum(shape.texts.count("T5") for shape in picture.shapes if isinstance(shape, Labels)) == 2
    assert not [shape for shape in picture.shapes if isinstance(shape, Outlines) and shape.color == THEME.bad]
    assert not [text for text in written(picture)[0] if "tile tile" in text]


@pytest.mark.parametrize("name, title", [("descriptor", "Warp"), ("bug-wgmma", "16-byte piece of a line")])
def test_a_legend_names_warps_only_where_there_are_any(name, title):
    assert {"Warp", "16-byte piece of a line"} & set(written(page_of(name).picture(None))[0]) == {title}


def test_tf32_shows_the_bits_that_it_does_not_read():
    tiles = {"A": {"shape": [16, 8], "values": 1 + 3 / 4096}, "B": {"shape": [8, 8], "values": "identity"}}
    step = {"run": "mma.m16n8k8.f32.tf32.tf32.f32", "a": "A", "b": "B", "c": 0}
    document = document_of({"tiles": tiles, "steps": [step]})
    trace = build(document).trace
    [step], a = trace.steps, trace.matrices.named("A").first
    told = rounding.explanation(step, trace, step.result.first)
    first = rounding.workings(step, trace, step.result.first, told)[0].terms[0]
    assert (first.label, first.text, first.lost_below) == ("A[0, 0]", "1.000732421875", -10)
    assert np.float32(value_of(trace, a)) == 1 + 3 / 4096
    picture = pictured(document, explain=True)
    assert not [shape for shape in picture.shapes if isinstance(shape, Text) and shape.color == THEME.bad]


@pytest.mark.parametrize("value, text", [(1, "1"), (1 + 2**-10, "1.0009765625"), (1 + 2**-40, "1.00000000")])
def test_only_one_reads_as_one(value, text):
    assert rounding.decimal(value) == text


def test_the_longest_sums_stay_legible_side_by_side():
    other = {"instruction": "mma.sp.m16n8k64.f32.e4m3.e4m3.f32"}
    check(pictured(document_of({"instruction": "wgmma.m64n8k32.f32.e4m3.e4m3", "compare": other}), explain=True))


def test_a_kernel_that_has_not_run_yet_shows_its_name():
    document = open_target("bug-layout").document
    sheet = side_sheet(waiting(document), document.view, 0, THEME, fonts.measure, (900, 620))
    assert [item.text for item in sheet.items] == ["tile_product.ptx"]


@pytest.mark.parametrize("instruction", ["wgmma.sp.m64n32k64.f32.e4m3.e4m3", "mma.m8n8k4.f32.f16.f16.f16"])
def test_the_working_is_that_of_the_element_asked_for(instruction):
    trace = build(document_of({"instruction": instruction})).trace
    result = trace.steps[-1].result
    for at in np.random.default_rng(0).integers(result.patterns.size, size=4):
        assert rounding.explanation(trace.steps[-1], trace, result.first + at).pattern == result.patterns.flat[at]
