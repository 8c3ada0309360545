"""A block tile as people type it, such as `m16n8k16 128x128x32 2x4`."""

import re

from mmaviz.errors import Error, quoted
from mmaviz.scene.schema import BlockKeys

_BY = r"\s*[x×*]\s*"
_SIZE = r"([1-9]\d{0,5})"
_BLOCK = rf"(?i)\s{_SIZE}{_BY}{_SIZE}{_BY}{_SIZE}(?:[\s,]+(?:on\s+)?{_SIZE}{_BY}{_SIZE}(?:\s*warps)?)?(?=\s|$)"
_ATOM_SHAPE = r"(?i)m\d+n\d+k\d+|\dx\d+x\d|MMA\.\d"


def split_block(text: str) -> tuple[str, BlockKeys | None]:
    """The instruction and its block. In `s8 16x8x32` the one shape is the instruction's own."""
    for match in re.finditer(_BLOCK, text):
        if re.search(_ATOM_SHAPE, text[: match.start()]) and "asm" not in text:
            warps = (int(match[4]), int(match[5])) if match[4] else None
            block = BlockKeys(shape=(int(match[1]), int(match[2]), int(match[3])), warps=warps)
            return (text[: match.start()] + text[match.end() :]).strip(), block
    return text, None


def read_sizes(text: str, example: str) -> tuple[int, ...]:
    """As many as the example has."""
    parts = re.split(r"[\s,xX×*]+", text.strip(" []()"))
    if len(parts) != len(example.split("x")) or not all(re.fullmatch(_SIZE, part) for part in parts):
        raise Error(f"{quoted(text)} is not a size such as {example}.")
    return tuple(map(int, parts))
