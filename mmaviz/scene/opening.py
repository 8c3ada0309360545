"""Opens whatever a user names: a file, a gallery scene or an instruction."""

import os
import re
from pathlib import Path

from msgspec import Struct

from mmaviz.notation.c_index import LANE
from mmaviz.scene.blocks import split_block
from mmaviz.scene.build import Run, build
from mmaviz.scene.gallery import gallery
from mmaviz.scene.schema import FORMAT, Document, StepKeys, TileKeys

SUFFIXES = (".yaml", ".yml", ".json")
DESCRIPTOR = re.compile(r"0x[0-9a-f]{1,16}[ul]*", re.IGNORECASE)


class Opened(Struct, frozen=True, eq=False):
    document: Document
    run: Run
    path: Path | None = None
    """Where Save writes. A gallery scene has none."""
    original: bytes | None = None


def open_file(path: Path) -> Opened:
    from mmaviz.scene.storage import read_scene

    file = read_scene(path)
    with file.naming_lines():
        return Opened(file.document, build(file.document), None if path in gallery().values() else path, file.content)


def split_formula(text: str) -> tuple[str, str | None]:
    """An instruction may have an index formula after it; either may be missing."""
    if "asm" in text or not LANE.search(text):
        return text.strip(), None
    match = re.match(
        r"\s*(?!threadIdx)([a-z]\w*\.[\w.:]+|ldmatrix|stmatrix|SM\d+_\w+|LD[SG]\w*|STS\w*|(?:float|u?int|half|double)[24](?=\s+[(\w][^=]*$))[\s,]+(?:at\s+|index\s*=?\s*)?",
        text,
        re.IGNORECASE,
    )
    return (match[1], text[match.end() :].strip()) if match else ("", text.strip())


def open_target(target: str, arch: str | None = None) -> Opened:
    """`arch` applies to an instruction; a scene has its own."""
    if (name := target.strip().lower()) in gallery():
        return open_file(gallery()[name])
    if name.endswith(SUFFIXES) or os.path.isfile(target):
        return open_file(Path(target))
    if DESCRIPTOR.fullmatch(name):
        run = f"{'tcgen05.mma' if int(name.rstrip('ul'), 16) >> 46 & 1 else 'wgmma'}.m64n64k16.f32.f16.f16"
        step = StepKeys(run=run, a="A", b="B", c=0, b_descriptor=name)
        document = Document(format=FORMAT, tiles={"A": TileKeys(), "B": TileKeys()}, steps=(step,))
        return Opened(document, build(document))
    instruction, formula = split_formula(target)
    instruction, block = split_block(instruction)
    document = Document(format=FORMAT, instruction=instruction, block=block, index=formula, arch=arch)
    return Opened(document, build(document))
