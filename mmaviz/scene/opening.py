"""Opens whatever a user names: a file, a gallery scene, or any text that the search box takes."""

import os
from pathlib import Path

from msgspec import Struct

from mmaviz.errors import Error
from mmaviz.scene.build import Run, build
from mmaviz.scene.gallery import gallery
from mmaviz.scene.paths import found_from
from mmaviz.scene.schema import FORMAT, Document, KernelKeys, ListingKeys
lazy from mmaviz.scene.embedded import read_embedded
lazy from mmaviz.scene.reading import document_for
lazy from mmaviz.scene.storage import read_scene

SUFFIXES = (".yaml", ".yml", ".json")
KERNELS = (".cu", ".ptx")
LISTINGS = (".sass", ".cubin", ".cuasm", ".txt", ".csv")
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


def open_file(path: Path, wait: bool = True) -> Opened:
    """Without `wait`, a kernel is left to be run."""
    if path.suffix.lower() in KERNELS + LISTINGS:
        kernel = KernelKeys(file=str(path)) if path.suffix.lower() in KERNELS else None
        listing = None if kernel else ListingKeys(file=str(path))
        document = found_from(Document(format=FORMAT, kernel=kernel, listing=listing), Path())
        return Opened(document, build(document, wait))
    if path.suffix.lower() in PICTURES:
        document = found_from(read_embedded(path), path.parent)
        return Opened(document, build(document, wait))

    file = read_scene(path)
    with file.naming_lines():
        document = found_from(file.document, path.parent)
        return Opened(document, build(document, wait), None if path in gallery().values() else path, file.content)


def open_target(target: str, arch: str | None = None, wait: bool = True) -> Opened:
    """`arch` applies to an instruction; a scene has its own."""
    if (name := target.strip().lower()) in gallery():
        return open_file(gallery()[name], wait)
    if name.endswith(SUFFIXES + PICTURES + KERNELS + LISTINGS) or os.path.isfile(target):
        return open_file(Path(target), wait)
    document = document_for(target, arch)
    return Opened(document, build(document))
