"""Copies, integer arithmetic, logic and comparisons."""

import re

from mmaviz.sass.phrases import special
from mmaviz.sass.sentences.line import Line, Sentences
from mmaviz.sass.truth_tables import formula
from mmaviz.words import listed

_ON_MULTIPLIER = ", on the multiplier, which leaves the ALU free"
_RELATIONS = {"LT": "<", "LE": "≤", "GT": ">", "GE": "≥", "EQ": "=", "NE": "≠"}


def _copy(line: Line, source: str | None = None) -> str:
    source, target = source or line.sources[0], line.results[-1]
    return f"copies {source} into {target}" if re.match(r"[-~]?U?R\d|c\[", source) else f"sets {target} to {source}"


def _multiply_add(line: Line) -> str:
    a, b, c, *carries = line.sources
    remark = _ON_MULTIPLIER * (line.name == "IMAD")
    if line.has("WIDE", "HI"):
        result = f"{line.sum([f'{a} × {b}', c], carries)}, in 64 bits, {'unsigned' if line.has('U32') else 'signed'}"
        return line.sets(result if line.has("WIDE") else f"the upper word of {result}")
    if "0" in (a, b):
        return line.sets(line.sum([c], carries), remark) if carries else _copy(line, c) + remark
    if b == "1":
        return (
            line.sets(line.sum([a, c], carries), remark) if carries else f"adds {a} and {c} into {line.target}{remark}"
        )
    if c == "0" and not carries and re.fullmatch(r"0x\w+|\d+", b) and int(b, 0).bit_count() == 1:
        return f"shifts {a} left by {int(b, 0).bit_length() - 1} into {line.target}{remark}"
    return line.sets(line.sum([f"{a} × {b}", c], carries))


def _add(line: Line) -> str:
    terms = 3 if line.name.endswith("3") else 2
    if len(line.sources) < terms or line.has("16x2"):
        raise ValueError
    return line.sets(line.sum(line.sources[:terms], line.sources[terms:]))


def _logic(line: Line) -> str:
    *operands, table = line.sources[:4]
    if "PLOP" in line.name:
        tables = zip(line.operands.results, line.sources[3:], strict=False)
        parts = [f"{each.text} to {formula(int(own, 0), operands, '!')}" for each, own in tables if each.registers]
        return f"sets {listed(parts) or 'no predicate'}"
    result = formula(int(table, 0), operands)
    if len(line.operands.results) == 1:
        return line.sets(result)
    predicate, register = line.operands.results
    stored = f"{register.text} to {result}, and " * bool(register.registers)
    return f"sets {stored}{predicate.text} to whether {'that' if stored else result} is not 0"


def _shift_add(line: Line) -> str:
    if not line.has("HI"):
        a, b, shift, *carries = line.sources
        return line.sets(line.sum([f"({a} << {shift})", b], carries))
    if line.has("SX32"):
        a, b, shift, *carries = line.sources
        wide = f"sign-extended {a}"
    else:
        a, b, upper, shift, *carries = line.sources
        wide = f"{upper}:{a}"
    return line.sets(line.sum([b, f"the upper word of ({wide} << {shift})"], carries))


def _shift(line: Line) -> str:
    lower, by, upper = line.sources
    way, word = "left" if line.has("L") else "right", "upper" if line.has("HI") else "lower"
    sign = ", keeping the sign" * (way == "right" and line.has("S32", "S64"))
    if (way == "right") == line.has("HI"):  # no bits of the other word reach the result
        return f"shifts {upper if line.has('HI') else lower} {way} by {by} into {line.target}{sign}"
    return f"shifts the 64 bits {upper}:{lower} {way} by {by}, and puts the {word} word in {line.target}"


def _compare(line: Line) -> str:
    a, b, other, *lower = line.sources
    test = line.modifiers[0]
    if test in ("NAN", "NUM"):
        condition = f"either of {a} and {b} is NaN" if test == "NAN" else f"neither {a} nor {b} is NaN"
    else:
        condition = f"{a} {_RELATIONS[test.removesuffix('U')]} {b}" + " (or either is NaN)" * test.endswith("U")
    condition += " (unsigned)" * line.has("U32", "U64")
    joiner = "or" if line.has("OR") else "xor" if line.has("XOR") else "and"
    if other != ("true" if joiner == "and" else "false"):
        condition += f" {joiner} {other}"
    second = "".join(
        f", and {each.text} likewise for the opposite test" for each in line.operands.results[1:] if each.registers
    )
    words = f", as the upper words of 64 bits whose lower words gave {lower[0]}" if lower else ""
    return f"sets {line.target} to whether {condition}{words}{second}"


def _select(line: Line) -> str:
    a, b, predicate = line.sources
    return line.sets(f"{a} where {predicate.lstrip('!')} is {'false' if predicate[0] == '!' else 'true'}, else to {b}")


def _extreme(line: Line) -> str:
    a, b, predicate = line.sources
    return line.sets(f"the {({'true': 'smaller', 'false': 'larger'})[predicate]} of {a} and {b}")


def _permute(line: Line) -> str:
    a, selector, b = line.sources
    if line.modifiers or not selector[0].isdigit():
        return f"fills {line.target} with the bytes of {b}:{a} that {selector} picks"
    parts = []
    for nibble in (int(selector, 0) >> shift & 15 for shift in (0, 4, 8, 12)):
        source = b if nibble & 4 else a
        parts.append("0" if source == "0" else f"{'the sign of ' * (nibble > 7)}{source}.b{nibble & 3}")
    return f"fills {line.target}, from its lowest byte, with {listed(parts)}"


def _special(line: Line) -> str:
    (source,) = line.sources
    return line.sets("0") if source == "0" else f"reads {special(source)} into {line.target}"


SENTENCES: Sentences = {
    "MOV R2UR": _copy,
    "IMAD": _multiply_add,
    "IADD3 IADD VIADD": _add,
    "LOP3 PLOP3": _logic,
    "LEA": _shift_add,
    "SHF": _shift,
    "ISETP FSETP DSETP": _compare,
    "SEL FSEL": _select,
    "IMNMX VIMNMX FMNMX": _extreme,
    "PRMT": _permute,
    "S2R S2UR CS2R": _special,
}
