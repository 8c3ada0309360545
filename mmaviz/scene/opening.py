"""Opens whatever a user names: a file, a gallery scene, or any text that the search box takes."""

import os
from pathlib import Path

from msgspec import Struct

from mmaviz.errors import Error
from mmaviz.scene.build import Run, build
from mmaviz.scene.gallery import gallery
from mmaviz.scene.reading import document_for
from mmaviz.scene.schema import Document

SUFFIXES = (".yaml", ".yml", ".json")
PICTURES = (".png", ".svg")
"""Exported figures, which carry their scene."""


class Opened(Struct, frozen=True, eq=False):
    document: Document
    run: Run
    path: Path | None = None
    """Where Save writes. A gallery scene has none, nor has one read from a picture."""
    original: bytes | None = None

    def refuse_to_replace(self, output: Path) -> None:
        """A scene and a table may both end in .json."""
        if self.path and os.path.realpath(self.path) == os.path.realpath(output):
            raise Error(f"{output} is the scene itself. Export to another name.")


def open_file(path: Path) -> Opened:
    if path.suffix.lower() in PICTURES:
        from mmaviz.scene.embedded import read_embedded

        document = read_embedded(path)
        return Opened(document, build(document))

    from mmaviz.scene.storage import read_scene

    file = read_scene(path)
    with file.naming_lines():
        return Opened(file.document, build(file.document), None if path in gallery().values() else path, file.content)


def open_target(target: str, arch: str | None = None) -> Opened:
    """`arch` applies to an instruction; a scene has its own."""
    if (name := target.strip().lower()) in gallery():
        return open_file(gallery()[name])
    if name.endswith(SUFFIXES + PICTURES) or os.path.isfile(target):
        return open_file(Path(target))
    document = document_for(target, arch)
    return Opened(document, build(document))
