"""The directive, in real Sphinx builds."""

import io
import os
import re
import time

import pytest
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace

from tests.test_docs import blocks

SCENE = "format: 1\ntitle: {}\ninstruction: ldmatrix.x1\n"


@pytest.fixture
def build(qapp, tmp_path):
    """Builds the page, and returns the warnings."""
    (tmp_path / "source/scenes").mkdir(parents=True)
    (tmp_path / "source/conf.py").write_text(blocks("doc-builds.md", "python")[0])
    (tmp_path / "source/scenes/load.yaml").write_text(SCENE.format("First"))

    def run(page=None, builder="html"):
        source, warnings = tmp_path / "source", io.StringIO()
        if page:
            (source / "index.rst").write_text(f"Title\n=====\n\n{page}", "utf-8")
        with docutils_namespace():
            Sphinx(source, source, tmp_path / builder, tmp_path / "doctrees", builder, None, None, warnings).build()
        return warnings.getvalue()

    return run


def pictures(tmp_path):
    page = (tmp_path / "html/index.html").read_text("utf-8")
    return [(tmp_path / "html" / name).read_text("utf-8") for name in re.findall(r'src="(_images/[^"]+\.svg)"', page)]


def test_the_manual_builds_as_html_and_as_latex(build, tmp_path):
    assert build(blocks("doc-builds.md", "rst")[0]) == ""
    file, gallery, instruction, inline = pictures(tmp_path)
    assert "First" in file
    assert "<text" in gallery
    assert "m16n8k16" in instruction
    assert "Padded rows" in inline
    assert "<figcaption>" in (tmp_path / "html/index.html").read_text("utf-8")
    assert build(builder="latex") == ""
    (tex,) = (tmp_path / "latex").glob("*.tex")
    names = re.findall(r"\\sphinxincludegraphics\{\{(.*?)\}\.pdf\}", tex.read_text("utf-8"))
    assert [(tmp_path / f"latex/{name}.pdf").read_bytes()[:4] for name in names] == [b"%PDF"] * 4


def test_a_shot_of_a_tour(build, tmp_path):
    page = ".. mmaviz::\n   :shot: 2\n\n   instruction: movmatrix\n   shots: [{caption: Early}, {caption: Late}]\n"
    assert build(page) == ""
    assert re.findall(r">(Early|Late)<", pictures(tmp_path)[0]) == ["Late"]


def test_a_changed_scene_is_drawn_again_even_after_an_error(build, tmp_path):
    def change(text):
        path, later = tmp_path / "source/scenes/load.yaml", time.time() + 5
        path.write_text(text)
        os.utime(path, (later, later))

    change("format: 1\ninstruction: nonsense\n")
    assert "load.yaml, line 2" in build(".. mmaviz:: scenes/load.yaml\n")
    for title in ("Second", "Third"):
        change(SCENE.format(title))
        assert build() == ""
        assert title in pictures(tmp_path)[0]


def test_bad_scenes_are_warnings_with_their_lines(build, tmp_path):
    page = """\
.. mmaviz:: missing.yaml

.. mmaviz::

   instruction: m16n8k16
   view: {color: mauve}

.. mmaviz:: movmatrix
   :step: two

.. mmaviz:: movmatrix
   :scale: huge

.. mmaviz::

.. mmaviz:: movmatrix
"""
    warnings = build(page).splitlines()
    expected = {4: "missing.yaml", 6: "line 9: Unknown color", 11: "whole number", 14: "scale", 17: "either"}
    for warning, (line, mention) in zip(warnings, expected.items(), strict=True):
        assert f"index.rst:{line}: WARNING" in warning
        assert mention in warning
    assert len(pictures(tmp_path)) == 1


def test_a_width_in_percent_sizes_the_image_on_the_page(build, tmp_path):
    assert build(".. mmaviz:: movmatrix\n   :width: 80%\n") == ""
    assert "width: 80%" in (tmp_path / "html/index.html").read_text("utf-8")
