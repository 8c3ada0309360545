"""Every text on a page is measured with the real fonts: none touches another, leaves the page or is too small."""

from functools import cache

import numpy as np
import pytest
from msgspec.structs import replace
from PySide6.QtGui import QFontMetricsF

from mmaviz.figure.page import page
from mmaviz.figure.shapes import ANCHOR_SHIFT, CAP_HEIGHT, Boxes, Font, Labels, Picture, Text
from mmaviz.figure.theme import load_theme
from mmaviz.isa.catalogue import catalogue
from mmaviz.render import fonts, svg
from mmaviz.scene.build import build
from mmaviz.scene.gallery import gallery
from mmaviz.scene.opening import open_target
from tests.scenes import document_of

pytestmark = pytest.mark.usefixtures("qapp")

SMALLEST = 8
CLEARANCE = 1.5
FAMILIES = {form.family: form.short_name for form in reversed(catalogue())}
LARGEST = [
    "wgmma.m64n256k16.f32.f16.f16",
    "wgmma.m64n256k256.s32.b1.b1.and.popc",
    "tcgen05.mma.m128n256k16.f32.f16.f16",
    "mma.m16n8k256.s32.b1.b1.s32.xor.popc",
]
MMA = "mma.m16n8k16.f32.f16.f16.f32"


@cache
def ink(text, bold, mono):
    """Left, top, right, bottom and advance, at size 1 with the origin on the baseline."""
    metrics = QFontMetricsF(fonts.qt_font(64, bold, mono))
    return np.array([*metrics.tightBoundingRect(text).getCoords(), metrics.horizontalAdvance(text)]) / 64


def written(picture):
    """Each text, its size, and the box of its ink."""
    found = []
    for shape in picture.shapes:
        if isinstance(shape, Text):
            found.append((shape.text, shape.font, shape.x, shape.y, shape.anchor))
        elif isinstance(shape, Labels):
            font, drop = Font(shape.size, mono=True), shape.size * CAP_HEIGHT / 2
            pairs = zip(shape.texts, shape.points.tolist(), strict=True)
            found += [(text, font, x, y + drop, shape.anchor) for text, (x, y) in pairs]
    found = [each for each in found if each[0].strip()]
    size, x, y, shift = np.array([(font.size, x, y, ANCHOR_SHIFT[anchor]) for _, font, x, y, anchor in found]).T
    inks = np.array([ink(text, font.bold, font.mono) for text, font, *_ in found]) * size[:, None]
    x -= inks[:, 4] * shift
    return [each[0] for each in found], size, inks[:, :4] + np.stack([x, y, x, y], axis=1)


def faults(picture):
    texts, sizes, boxes = written(picture)
    left, top, right, bottom = boxes.T
    found = [f"{texts[at]!r} is {sizes[at]:.1f} px" for at in np.flatnonzero(sizes < SMALLEST)]
    outside = (left < 0) | (top < 0) | (right > picture.width) | (bottom > picture.height)
    found += [f"{texts[at]!r} is clipped" for at in np.flatnonzero(outside)]
    order = np.argsort(top)
    reach = np.searchsorted(top[order], bottom[order] + CLEARANCE)
    for place, at in enumerate(order):
        near = order[place + 1 : reach[place]]
        near = near[(left[near] < right[at] + CLEARANCE) & (right[near] > left[at] - CLEARANCE)]
        found += [f"{texts[at]!r} touches {texts[other]!r}" for other in near]
    return found


def pictured(document, run=None, **view):
    return page(document, run or build(document), replace(document.view, **view), load_theme("light"), fonts.measure)


def check(picture):
    assert not faults(picture)[:6]
    assert 800 <= picture.width <= 1600
    assert len(svg.svg(picture)) < 1_000_000


def test_each_kind_of_fault_is_found():
    font = Font(12)
    shapes = [
        Text(10, 20, "under", font, 0),
        Labels(np.array([[30.0, 16.0]]), ["over"], 12, 0),
        Text(90, 50, "edge", font, 0),
        Text(10, 80, "tiny", Font(6), 0),
        Text(10, 50, "fine", font, 0),
    ]
    assert sorted(faults(Picture(100, 100, 0, shapes))) == [
        "'edge' is clipped",
        "'tiny' is 6.0 px",
        "'under' touches 'over'",
    ]


@pytest.mark.parametrize("name", gallery())
def test_every_step_of_the_gallery(name):
    opened = open_target(name)
    for step in range(len(opened.run.trace.steps)):
        check(pictured(opened.document, opened.run, step=step + 1))


@pytest.mark.parametrize("instruction", [*FAMILIES.values(), *LARGEST])
def test_every_family_and_the_largest_forms(instruction):
    check(pictured(document_of({"instruction": instruction})))


@pytest.mark.parametrize("instruction", ["mma.m8n8k4.f32.f16.f16.f16", "mma.sp.m16n8k64.f32.e4m3.e5m2.f32"])
def test_cells_widened_for_their_values(instruction):
    check(pictured(document_of({"instruction": instruction}), label="value"))


@pytest.mark.parametrize("instruction", [MMA, "mma.m8n8k4.f64.f64.f64.f64"])
def test_a_comparison_with_its_rounding(instruction):
    document = document_of({"instruction": instruction, "arch": "sm_80", "compare": {"arch": "sm_90"}})
    picture = pictured(document, explain=True)
    check(picture)
    assert sum("has these bits" in text for text in written(picture)[0]) == 2


@pytest.mark.parametrize("name, promised", [("fragments", True), ("wgmma", False), ("block-tile", False)])
def test_a_subtitle_speaks_only_of_labels_that_are_drawn(name, promised):
    opened = open_target(name)
    texts = written(pictured(opened.document, opened.run))[0]
    assert any("numbers: the lane" in text for text in texts) == promised


@pytest.mark.parametrize("step, plated", [(1, False), (2, True)])
def test_labels_over_the_stripes_of_a_transposing_load_lie_on_a_plain_patch(step, plated):
    opened = open_target("load-multiply-store")
    picture = pictured(opened.document, opened.run, step=step, panels=("memory",))
    texts, _, boxes = written(picture)
    box = boxes[texts.index("T15")]
    under = [
        color
        for shape in picture.shapes
        if isinstance(shape, Boxes)
        for rect, color in zip(shape.rects, shape.colors, strict=True)
        if (rect[:2] <= box[:2]).all() and (rect[:2] + rect[2:] >= box[2:]).all()
    ]
    assert (picture.background in under) == plated
