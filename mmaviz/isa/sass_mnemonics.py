"""The PTX that a SASS mnemonic comes from. A modifier that is not known passes through, to be refused by name."""

import re
from collections.abc import Callable, Iterator

_MULTIPLY_TYPES = re.compile(r"b?f16|t?f32|[su][48]|e\dm\d")
_MULTIPLY_WORDS = {"sat": "satfinite", "e8": "ue8m0", "sf": "block_scale", "4x": "scale_vec::4X"}
_MATRIX_WORDS = {
    "m88": "m8n8",
    "mt88": "m8n8.trans",
    "m816": "m8n16",
    "mt1616": "m16n16.trans",
    "mt168": "m16n8.trans",
    "16": "b16",
    "8": "b8",
    "u4x16p64to8": "b8x16.b4x16_p64",
    "u6x16p32to8": "b8x16.b6x16_p32",
}
_WIDTHS = {"32": "b32", "64": "v2.b32", "128": "v4.b32"}


def mentions(code: str) -> Iterator[tuple[str, dict[str, object]]]:
    for opcode, modifiers, operands in _LINE.findall(code.lower()):
        words = _TRANSLATORS[opcode](opcode, modifiers.split(".")[1:], operands)
        yield ".".join(filter(None, words)), _hints(opcode, operands)


def _hints(opcode: str, operands: str) -> dict[str, object]:
    if "gdesc" not in operands:
        return {}
    if opcode.startswith("utc"):
        return {"a_in": "shared" if operands.lstrip().startswith("gdesc") else "tensor"}
    in_shared = operands.partition("gdesc")[0].count(",") < 2
    transposed = {f"transpose_{role}": 1 for role in "ab" if f".tnsp{role}" in operands}
    return {"a_in": "shared" if in_shared else "registers", **transposed}


def _multiply(opcode: str, modifiers: list[str], operands: str) -> list[str]:
    warpgroup = opcode.endswith("gmma")
    types = list(filter(_MULTIPLY_TYPES.fullmatch, modifiers))
    words = [
        _MULTIPLY_WORDS.get(word) or re.sub(r"^(16|8)8(\d+)$", r"m\1n8k\2", word)
        for word in modifiers
        if word not in types and not word.startswith("step")
    ]
    if "sp" in words and not warpgroup:  # both sparse spellings assemble alike, and every type has this one
        words[words.index("sp")] = "sp::ordered_metadata"
    if opcode[0] in "ib":
        types = ["s32", *(types or ["b1" if opcode[0] == "b" else "s8"] * 2)]
    elif opcode[0] == "d":
        types = ["f64"] * 3
    elif opcode[0] != "h" and len(types) < 3:
        types = [*(types or ["f32"]), *["e4m3" if opcode[0] == "q" else "e2m1"] * 2]
    d, *rest = types or ["f32"]
    if opcode == "hmma" and "m8n8k4" in words:  # the second type is C's
        return ["mma", *words, *re.findall(r"\.(row|col)", operands), d, "f16", "f16", *(rest or [d])]
    inputs = (rest or ["f16"]) * 2 if opcode[0] == "h" else rest
    return ["wgmma", *words, d, *inputs] if warpgroup else ["mma", d, *inputs, d, *words]


def _matrix_move(opcode: str, modifiers: list[str], _: str) -> list[str]:
    words = [_MATRIX_WORDS.get(word, f"x{word}" if word.isdigit() else word) for word in modifiers]
    single = opcode != "movm" and not any(word.startswith("x") for word in words)
    return [f"{opcode.removesuffix('sm').replace('movm', 'mov')}matrix", *words, "x1" * single]


def _lane_move(opcode: str, modifiers: list[str], _: str) -> list[str]:
    return [opcode[:2], "shared", *([_WIDTHS.get(word, word) for word in modifiers if word != "u"] or ["b32"])]


def _async_copy(_: str, modifiers: list[str], __: str) -> list[str]:
    width = "16" if "128" in modifiers else "8" if "64" in modifiers else "4"
    return ["cp.async", "cg" if "bypass" in modifiers else "ca", width]


def _tensor_copy(opcode: str, modifiers: list[str], _: str) -> list[str]:
    spaces = "shared::cluster.global" if opcode == "utmaldg" else "global.shared::cta"
    return ["cp.async.bulk.tensor", *(word for word in modifiers if word != "multicast"), spaces]


def _tensor_memory_move(opcode: str, modifiers: list[str], _: str) -> list[str]:
    packing = {"pack16bit": "pack::16b", "expand16bit": "unpack::16b"}
    words = [re.sub(r"16dp(\d+)bit", r"16x\1b", packing.get(word, word)) for word in modifiers]
    words = [re.sub(r"_t\d+_t\d+$", "x2", word) for word in words]
    defaults = [word for start, word in (("16x", "32x32b"), ("x", "x1")) if not any(w.startswith(start) for w in words)]
    return ["tcgen05", opcode[:2], *words, *defaults]


def _tensor_memory_multiply(opcode: str, modifiers: list[str], _: str) -> list[str]:
    kind = {"h": "f16", "i": "i8", "q": "f8f6f4", "o": "mxf4"}[opcode[3]]
    return ["tcgen05.mma", f"kind::{kind}", *(word.replace("2cta", "cta_group::2") for word in modifiers)]


_TRANSLATORS: dict[str, Callable[[str, list[str], str], list[str]]] = {
    opcode: translator
    for opcodes, translator in (
        ("hmma imma bmma dmma qmma omma hgmma igmma bgmma qgmma", _multiply),
        ("ldsm stsm movm", _matrix_move),
        ("lds sts", _lane_move),
        ("ldgsts", _async_copy),
        ("utmaldg utmastg", _tensor_copy),
        ("ldtm sttm", _tensor_memory_move),
        ("utchmma utcimma utcqmma utcomma", _tensor_memory_multiply),
    )
    for opcode in opcodes.split()
}
_LINE = re.compile(rf"\b({'|'.join(_TRANSLATORS)})\b((?:\.\w+)*)([^;\n]*)")
