"""Which registers an instruction reads and writes. A listing names only the first register of a vector."""

import re
from functools import lru_cache
from itertools import chain, repeat

from msgspec import Struct

from mmaviz.sass.opcodes import OPCODES

WIDEST_VECTOR = 8
"""Registers of a result, unless it is a warpgroup's or comes from tensor memory."""
_SEPARATOR = re.compile(r",(?![^\[{]*[\]}])|(?<=\d) (?=-?0x|`)")
_REGISTER = re.compile(r"(?<![\w.])(U?[RP])(\d{1,3})\b((?:\.\w+)*)")
_PREDICATE = re.compile(r"!?U?P(?:\d|T)$")
_SHAPE = re.compile(r"(16|8)8(\d{1,3})|64x(\d{1,3})x(\d{1,3})")
_DOUBLE_SHAPE = re.compile(r"(16|8)x8x(\d\d?)")
_WIDE_TYPES = {"F64", "S64", "U64"}
_PREDICATE_FIRST = ("SHFL", "ATOMG", "ATOM", "LOP3", "ULOP3", "MATCH", "R2UR", "USETMAXREG", "IMNMX", "UIMNMX")
"""These may write a predicate, or IMNMX two, which they name before any other result."""
_MOVERS = {"shared", "global", "constant", "uniform"}


class Operand(Struct, frozen=True, gc=False, cache_hash=True):
    text: str
    registers: tuple[str, ...]
    """All of a vector's, and of an address."""
    reuse: bool = False


class Operands(Struct, frozen=True, gc=False):
    results: tuple[Operand, ...]
    sources: tuple[Operand, ...]
    guard: tuple[str, ...]

    @property
    def written(self) -> list[str]:
        return [name for each in self.results for name in each.registers]

    @property
    def read(self) -> list[str]:
        return [*self.guard, *(name for each in self.sources for name in each.registers)]


def read_operands(guard: str, opcode: str, text: str) -> Operands:
    texts = [stripped for each in _SEPARATOR.split(text) if (stripped := each.strip())]
    count, widths = _plan(opcode, "".join(map(_kind, texts)))
    operands = tuple(map(_operand, texts, widths, strict=True))
    return Operands(operands[:count], operands[count:], _operand(guard, 1).registers)


@lru_cache(4096)
def _kind(text: str) -> str:
    """A letter: a descriptor, any other address, a predicate or a value."""
    return "d" if text.startswith("gdesc[") else "a" if "[" in text else "p" if _PREDICATE.match(text) else "v"


@lru_cache(4096)
def _plan(opcode: str, kinds: str) -> tuple[int, list[int]]:
    """How many operands are results, and the registers of each operand."""
    name, *modifiers = opcode.split(".")
    count = _result_count(name, kinds)
    written, read = _widths(name, modifiers, kinds[count:])
    widths, addresses = [written] * count + read, [at for at, kind in enumerate(kinds) if kind in "ad"]
    for at, width in zip(addresses, chain(_address_widths(name, modifiers), repeat(1)), strict=False):
        widths[at] = width
    return count, widths


def _result_count(name: str, kinds: str) -> int:
    """Of an unknown opcode, a first register is taken to be its result."""
    wanted, count = OPCODES[name].results if name in OPCODES else 1, 0
    if kinds.startswith("p") and name in _PREDICATE_FIRST:
        wanted += 1 + name.endswith("IMNMX")
    while count < len(kinds) and kinds[count] in "pv":
        if count >= wanted and (wanted != 1 or not _is_carry(name, kinds, count)):
            break
        count += 1
    return count


def _is_carry(name: str, kinds: str, at: int) -> bool:
    """A predicate straight after the result, and before a source that is none."""
    is_last = not kinds[at:].strip("p")
    return 0 < at < 3 and kinds[at] == "p" and (not is_last or (name.startswith("VOTE") and at == 1 < len(kinds) - 1))


@lru_cache(8192)
def _operand(text: str, width: int) -> Operand:
    names = []
    for found in _REGISTER.finditer(text):
        if "[" in text:
            is_pair = ".64" in found[3] or text.endswith("desc[", 0, found.start())
            size = 4 if text.startswith("gdesc") else 2 if is_pair else 1 if ".64" in text or found[3] else width
        else:
            size = 1 if found[1][-1] == "P" else max(width, 2 if re.search(r"\.(64|F32x2)", found[3]) else 1)
        names += [f"{found[1]}{int(found[2]) + step}" for step in range(size)]
    return Operand(text, tuple(names), ".reuse" in text)


def _address_widths(name: str, modifiers: list[str]) -> list[int]:
    """In registers, of each operand in brackets, where the listing does not mark it with .64."""
    if name in ("UTMALDG", "UTMASTG", "UTMAREDG"):  # shared memory, a load's mbarrier, and coordinates; then the map
        dimensions = next((int(each[0]) for each in modifiers if re.fullmatch(r"[1-5]D", each)), 1)
        return [1 + (name == "UTMALDG") + dimensions, 2]
    if name == "UBLKCP":
        return [2, 1 + (modifiers[1:2] == ["G"])]
    return [1] * (name == "LDGSTS") + [2] * ("E" in modifiers or name == "UTMACCTL")


def _widths(name: str, modifiers: list[str], kinds: str) -> tuple[int, list[int]]:
    """In registers, of a result and of each source, given the sources' kinds."""
    unit, sources = OPCODES[name].unit if name in OPCODES else "", len(kinds)
    written, read = 1, [1] * sources
    if unit == "tensor":
        written, *own = _matrix_widths(name, modifiers, kinds)
        read = [*own, *read][:sources]
    elif name in ("LDSM", "STSM"):
        written = int(modifiers[-1]) if modifiers and modifiers[-1] in ("2", "4") else 1
        written *= 1 + ("MT1616" in modifiers)
        read = [written] * sources
    elif name in ("LDTM", "STTM"):
        written = next((int(each[1:]) for each in modifiers if re.fullmatch(r"x\d{1,3}", each)), 1)
        read = [written] * sources
    elif (name.endswith("IMAD") and "WIDE" in modifiers) or (name == "IMAD" and "HI" in modifiers):
        written, read = 1 + ("WIDE" in modifiers), [1, 1, 2, *read][:sources]
    elif name in ("F2F", "F2I", "I2F", "FRND"):
        wide = [each for each in modifiers if each in _WIDE_TYPES]
        types = [each for each in modifiers if re.fullmatch(r"B?[FSU]\d+", each)]
        into = types[:1] == ["F64"] if name == "F2F" else any((each == "F64") == (name != "F2I") for each in wide)
        origin = types[1:] == ["F64"] if name == "F2F" else any((each == "F64") == (name != "I2F") for each in wide)
        written, read = 1 + into, [1 + origin] * sources
    elif unit == "double" or (name in ("CS2R", "CS2UR", "LEPC") and "32" not in modifiers):
        written, read = 2, [2] * sources
    elif (name == "SYNCS" and "ARRIVE" in modifiers) or (name == "MOVM" and "U4TO8" in modifiers):
        written = 2
    elif name.endswith(("ISETP", "IMNMX")) and _WIDE_TYPES & set(modifiers):
        written, read = 2, [2] * sources
    elif name in ("BRX", "BRXU") or (name == "MATCH" and "U64" in modifiers):
        read = [2] * sources
    elif unit in _MOVERS or name in ("MOV", "IADD", "SEL"):
        is_pair = bool({"64", *_WIDE_TYPES} & set(modifiers)) and name != "USHF"
        written = 8 if "256" in modifiers else 4 if "128" in modifiers else 1 + is_pair
        read = [written] * sources
    return written, read


def _matrix_widths(name: str, modifiers: list[str], kinds: str) -> list[int]:
    """Of D, then of the sources: A, B and C, or for a warpgroup perhaps A, then the descriptors and C."""
    shape = next(filter(None, map(_SHAPE.fullmatch, modifiers)), None)
    types = [each for each in modifiers if re.fullmatch(r"B?F16|T?F32|[SU][48]|E\dM\d", each)]
    total = 64 if name == "DMMA" else 16 if name[0] in "HQ" and types[:1] == ["F16"] else 32
    if name.endswith("GMMA") and shape:
        d = int(shape[3] or 8) * total // 64
        return [d, *[4] * (not kinds.startswith("d")), 1, d]
    if name == "DMMA":
        shape = shape or next(filter(None, map(_DOUBLE_SHAPE.fullmatch, modifiers)), None)
    if not shape:
        return [1]
    m, k = int(shape[1] or 64), int(shape[2] or shape[4])
    if name == "HMMA" and m == 8:  # each of Volta's steps takes two registers of every operand
        return [2, 2, 2, 2]
    bits = {"DMMA": 64, "BMMA": 1, "QMMA": 8, "OMMA": 4}.get(name) or (
        32 if "TF32" in types else 16 if name == "HMMA" else 4 if {"S4", "U4"} & set(types) else 8
    )
    d = m * 8 * total // 1024
    side = 1 + ("SP" in modifiers and "SF" in modifiers)  # metadata and scale factors share a pair
    return [d, max(1, m * k * bits // 1024 >> ("SP" in modifiers)), max(1, 8 * k * bits // 1024), d, side]
