import io
import random
from xml.etree import ElementTree

import pytest
from PIL import Image

from mmaviz.figure.story import story
from mmaviz.isa.catalogue import catalogue
from mmaviz.render.export import figure_bytes
from mmaviz.scene.build import build
from mmaviz.scene.edits import with_view
from tests.scenes import document_of, trace_of

FAMILIES = {}
for form in catalogue():
    FAMILIES.setdefault(form.family, []).append(form.name)


@pytest.mark.parametrize("name", [random.Random(family).choice(names) for family, names in FAMILIES.items()])
def test_every_family_draws_and_animates(qapp, name):
    document = document_of({"instruction": name})
    run = build(document)
    pictures = []
    for time in (0.3, 0.7, None):
        image = Image.open(io.BytesIO(figure_bytes(with_view(document, time=time), run, "png")))
        assert 800 <= image.width <= 1600
        pictures.append(image.tobytes())
    # The first two share a caption, so only movement can set them apart.
    assert len(set(pictures)) == 3
    assert list(ElementTree.fromstring(figure_bytes(document, run, "svg")).iterfind(".//{*}text"))


def test_a_conflicting_access_has_a_beat_for_each_wavefront():
    trace = trace_of(instruction="ldmatrix.x4", address="128 * lane")
    captions = story(trace.steps[0], trace).captions
    assert [each.partition(":")[0] for each in captions] == [f"Wavefront {n} of 32" for n in range(1, 33)]


@pytest.mark.parametrize(
    "key, modes",
    [("color", "lane register warp bank wavefront value"), ("label", "element value bits none")],
)
def test_each_mode_gives_its_own_picture(qapp, key, modes):
    document = document_of({"instruction": "ldmatrix.x2"})
    run = build(document)
    files = [figure_bytes(with_view(document, **{key: mode}), run, "svg") for mode in modes.split()]
    pictures = {each.partition(b"<metadata")[0] for each in files}  # the embedded scenes differ anyway
    assert len(pictures) == len(modes.split())
