"""The Sphinx extension: the `mmaviz` directive. docs/doc-builds.md describes it."""

import os
import re
from collections.abc import Callable, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any, ClassVar

import msgspec
from docutils import nodes
from docutils.parsers.rst import directives
from msgspec.structs import FieldInfo, fields
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective

from mmaviz.api.scenes import Scene, open_scene
from mmaviz.errors import Error
from mmaviz.render.options import Options
from mmaviz.render.qt import painting
from mmaviz.scene.opening import PICTURES, SUFFIXES
from mmaviz.scene.schema import FORMAT, View
from mmaviz.scene.storage import parse_scene
from mmaviz.scene.validate import write_keys
from mmaviz.version import __version__

# `caption` is the document's, as in Sphinx's own directives, and call-outs do not fit on an option's line.
_VIEW = [each for each in fields(View) if each.name not in ("caption", "callouts")]
_EXPORT = fields(Options)


def _reader(field: FieldInfo) -> Callable[[str | None], Any]:
    def read(text: str | None) -> Any:
        if text is None and field.type is bool:
            return True
        given = (text or "").replace(",", " ").split() if field.name == "panels" else text
        try:
            return msgspec.convert(given, field.type, strict=False)
        except msgspec.ValidationError:
            return given  # the scene refuses it in better words

    return read


class Figure(SphinxDirective):
    has_content = True
    optional_arguments = 1
    final_argument_whitespace = True
    option_spec: ClassVar[dict[str, Callable[[str], Any]]] = {
        **{each.name: _reader(each) for each in (*_VIEW, *_EXPORT)},
        **dict.fromkeys(("arch", "alt", "caption", "name"), directives.unchanged_required),
        "align": lambda text: directives.choice(text, ("left", "center", "right")),
        "shot": directives.positive_int,
        "class": directives.class_option,
    }

    def run(self) -> list[nodes.Node]:
        percent = re.fullmatch(r"\d+(\.\d+)?%", str(self.options.get("width")))
        shown = {"width": self.options.pop("width")} if percent else {}
        try:
            scene = self._scene()
            scene = scene.shot(self.options["shot"]) if "shot" in self.options else scene
            scene = scene.changed(self.options.get("arch"), **self._given(_VIEW))
            stem = self._draw(scene)
        except Error as error:
            logging.getLogger(__name__).warning("%s", error, location=self.get_location(), type="mmaviz")
            return []
        keys = scene.keys()
        alt = self.options.get("alt") or keys.get("title") or keys.get("instruction") or "A tensor-core figure"
        # With the ending "*", each builder takes the format that suits it.
        image = nodes.image(uri=f"/{Path(os.path.relpath(stem, self.env.srcdir)).as_posix()}.*", alt=alt, **shown)
        figure = nodes.figure("", image, classes=["mmaviz", *self.options.get("class", [])])
        if "align" in self.options:
            figure["align"] = self.options["align"]
        if caption := self.options.get("caption"):
            text, messages = self.state.inline_text(caption, self.lineno)
            figure += nodes.caption(caption, "", *text, *messages)
        for node in figure.findall(nodes.Element):
            self.set_source_info(node)
        self.add_name(figure)
        return [figure]

    def _given(self, known: Sequence[FieldInfo]) -> dict[str, Any]:
        return {each.name: self.options[each.name] for each in known if each.name in self.options}

    def _scene(self) -> Scene:
        if bool(self.arguments) == bool(self.content):
            raise Error("Give either a target after 'mmaviz::', or a scene below it after a blank line.")
        if self.content:
            text = "\n".join(self.content)
            source, above = self.content.info(0)
            # Padded, so that an error names the line of the document.
            first = "" if re.search(r"^format\s*:", text, re.MULTILINE) else f"format: {FORMAT}"
            padded = first + "\n" * max(1, above or 0) + text
            file = parse_scene(padded.encode(), Path(Path(source).name))
            with file.naming_lines():
                return Scene(**write_keys(file.document))
        target = self.arguments[0]
        if target.lower().endswith(SUFFIXES + PICTURES):
            target = self.env.relfn2path(target)[1]
            self.env.note_dependency(target)  # first, so that mending a bad scene rebuilds the page too
        return open_scene(target, self.options.get("arch"))

    def _draw(self, scene: Scene) -> Path:
        """Both formats at once, because builders share what has been read."""
        options = self._given(_EXPORT)
        digest = sha256(repr((__version__, scene, options)).encode()).hexdigest()[:16]
        stem = Path(self.env.doctreedir, "mmaviz", f"mmaviz-{digest}")
        with painting():
            for path in (stem.with_suffix(".svg"), stem.with_suffix(".pdf")):
                if not path.exists():
                    scene.export(path, **options)
        return stem


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_directive("mmaviz", Figure)
    # A new version draws differently, so every page is read again.
    app.add_config_value("mmaviz_version", __version__, "env")
    return {"version": __version__, "parallel_read_safe": True, "parallel_write_safe": True}
