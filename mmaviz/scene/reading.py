"""Turns a typed or pasted text into a document: an instruction, C code, a descriptor, a layout or a conversion."""

import re

from mmaviz.errors import Error
from mmaviz.isa.types import ElementType
from mmaviz.notation.c_index import LANE
from mmaviz.scene.blocks import split_block
from mmaviz.scene.pasting import with_code
from mmaviz.scene.schema import FORMAT, Document, LayoutKeys, StepKeys, TileKeys
lazy from mmaviz.notation.c_source import read_c
lazy from mmaviz.notation.reading import looks_like_layout
lazy from mmaviz.scene.layouts import OPERAND

DESCRIPTOR = re.compile(r"0x[0-9a-f]{1,16}[ul]*", re.IGNORECASE)

_OPCODE = r"(?:ld|st)(?:matrix)?\.[\w.:]+|ldmatrix|stmatrix|SM\d+_\w+|LDS[\w.]*|STS[\w.]*"
# A C type names the load only where no declaration follows.
_C_VECTOR = r"(?:float|u?int|half|double)[24](?=\s+[(\w][^=]*$)"
_PREFIX = rf"(?i)\s*({_OPCODE}|{_C_VECTOR})[\s,]+(?:at\s+|index\s*=?\s*)?"
_ASSIGNED = r"\]\s*=(?!=)"
_ARROW = r"\s*(?:→|=>|->(?!\s*\(\d+\s*[,)])|\sto\s)\s*"


def split_formula(text: str) -> tuple[str, str | None]:
    """An instruction and the code for its address; either may be missing."""
    if not LANE.search(text):
        return text.strip(), None
    if (match := re.match(_PREFIX, text)) and not text[match.end() :].startswith(("{", "[")):
        return match[1], text[match.end() :].strip()
    try:
        read = read_c(text.strip())
        return read.instruction or _scalar_access(text, read.dtype), text.strip()
    except Error:
        if "asm" in text:  # an instruction whose operands happen to name the lane
            return text.strip(), None
        raise


def _scalar_access(code: str, dtype: ElementType | None) -> str:
    """The load or store of code that ends by using an array's element, rather than its address."""
    last = [each for each in re.sub(r"//.*|[{}]", "", code).split(";") if each.strip()][-1]
    if dtype is None or dtype.bits < 8 or "[" not in last or re.search(r"(?:^|[=(,])\s*&|cvta", last):
        return ""
    return f"{'st' if re.search(_ASSIGNED, last) else 'ld'}.shared.b{dtype.bits}"


def split_arch(text: str) -> tuple[str, str | None]:
    """An instruction may end with its architecture."""
    match = re.fullmatch(r"(.*\S)\s+(?:on\s)?(sm_\d+[af]?)", text, re.IGNORECASE)
    return (match[1], match[2]) if match else (text, None)


def layout_document(text: str) -> Document | None:
    if re.match(_PREFIX, text):
        return None
    sides = re.split(_ARROW, text.strip())
    if len(sides) == 2 and all(OPERAND.fullmatch(side) or looks_like_layout(side) for side in sides):
        return Document(format=FORMAT, layout=LayoutKeys(text=sides[0], to=sides[1]))
    is_layout = OPERAND.fullmatch(text) or looks_like_layout(text) or _is_c_layout(text)
    return Document(format=FORMAT, layout=text.strip()) if is_layout else None


def _is_c_layout(text: str) -> bool:
    """An offset in `row` and `column`, or a row and a column for a lane's element `i`."""
    if not LANE.search(text):
        return (
            all(re.search(part, text) for part in (r"\b(row|r)\b", r"\b(col|column|c)\b", r"[*+^<|]"))
            and "asm" not in text
        )
    statements = [each for each in re.sub(r"//.*", "", text).split(";") if each.strip()][-2:]
    if len(statements) < 2 or not all(re.match(r"[\w\s]*?\b(row|col|column)\s*=", each) for each in statements):
        return False
    if not re.search(r"\bi\b", text):
        raise Error("The code ends with a row and a column. Add the index that they make, such as: row * 64 + col")
    return True


def descriptor_document(text: str) -> Document:
    run = f"{'tcgen05.mma' if int(text.rstrip('ulUL'), 16) >> 46 & 1 else 'wgmma'}.m64n64k16.f32.f16.f16"
    step = StepKeys(run=run, a="A", b="B", c=0, b_descriptor=text.lower())
    return Document(format=FORMAT, tiles={"A": TileKeys(), "B": TileKeys()}, steps=(step,))


def document_for(text: str, arch: str | None = None) -> Document:
    if DESCRIPTOR.fullmatch(text.strip()):
        return descriptor_document(text.strip())
    if not re.fullmatch(r"[\w.]+", text) and (document := layout_document(text)):
        return document
    instruction, code = split_formula(text)
    if code and not instruction:
        raise Error("Name the load or store before the formula, as in: ldmatrix.x4 lane % 16 * 32 + lane / 16 * 8")
    instruction, named = split_arch(instruction)
    instruction, block = split_block(instruction)
    document = Document(format=FORMAT, instruction=instruction, block=block, arch=arch or named)
    return with_code(document, 0, code) if code else document
