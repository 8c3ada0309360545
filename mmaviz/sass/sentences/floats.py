"""Floating-point arithmetic, functions and conversions."""

import re

from mmaviz.sass.phrases import total
from mmaviz.sass.sentences.line import Line, Sentences

_FUNCTIONS = {
    "RCP": "1 / {}",
    "RSQ": "1 / sqrt({})",
    "SQRT": "sqrt({})",
    "EX2": "2 to the power of {}",
    "LG2": "log2({})",
    "SIN": "sin(2π × {})",
    "COS": "cos(2π × {})",
    "TANH": "tanh({})",
    "RCP64H": "the upper word of 1 / x, for the f64 x whose upper word is {},",
    "RSQ64H": "the upper word of 1 / sqrt(x), for the f64 x whose upper word is {},",
}
_ROUNDINGS = {"TRUNC": "toward zero", "RZ": "toward zero", "FLOOR": "down", "RM": "down", "CEIL": "up", "RP": "up"}
_TYPE = re.compile(r"[BT]?[FSU]\d\d?|E\dM\d")


def _float_arithmetic(line: Line) -> str:
    kind = {"F": "f32", "D": "f64", "H": f"pairs of {'bf16' if line.has('BF16_V2') else 'f16'}"}[line.name[0]]
    kind = "f32" if line.has("F32") else kind
    sources, is_fused = list(line.sources), "FMA" in line.name
    if line.name[0] == "H" and len(sources) == 3 + is_fused:  # a constant pair is listed as two operands
        at = [each.text.lstrip("-|")[:1] in ("R", "U") for each in line.operands.sources].index(False)
        sources[at : at + 2] = [f"({', '.join(sources[at : at + 2])})"]
    if line.has("D2", "D4", "D8", "M2", "M4", "M8", "RELU"):  # these go on to change the result
        raise ValueError
    a, b, *addend = sources
    terms = [a, b] if "ADD" in line.name else [f"{a} × {b}", *addend]
    return line.sets(
        total(terms), f", in {kind}{' with one rounding' * is_fused}{', clamped to 0…1' * line.has('SAT')}"
    )


def _function(line: Line) -> str:
    (source,) = line.sources
    return (
        f"approximates {_FUNCTIONS[line.modifiers[0]].format(source)} into {line.target}, on the special function unit"
    )


def _convert(line: Line) -> str:
    types = [each.lower() for each in line.modifiers if _TYPE.fullmatch(each)]
    floats, integers = ([each for each in types if (each[0] in "su") == wanted] for wanted in (False, True))
    real, whole = [*floats, "f32"][0], [*integers, "s32"][0]
    way = "".join(f", rounding {_ROUNDINGS[each]}" for each in line.modifiers if each in _ROUNDINGS)
    if line.name == "F2FP" and line.has("PACK_AB", "PACK_AB_MERGE_C"):
        upper, lower = line.sources[:2]
        into = [*floats, "f16"][0]
        return f"converts {upper} and {lower} to {into} and packs them into {line.target}, {lower} lowest{way}"
    into, origin = types if line.name.startswith("F2F") else (whole, real) if line.name == "F2I" else (real, whole)
    return f"converts {line.sources[0]} from {origin} to {into} into {line.target}{way}"


SENTENCES: Sentences = {
    "FFMA FMUL FADD DFMA DMUL DADD HFMA2 HMUL2 HADD2": _float_arithmetic,
    "MUFU": _function,
    "F2F F2I I2F I2FP F2FP": _convert,
}
