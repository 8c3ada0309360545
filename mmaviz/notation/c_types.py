"""The types of 64-bit CUDA C++: their names, sizes, literals and conversions."""

import re
from functools import lru_cache
from typing import NamedTuple

from mmaviz.errors import Error, quoted


class Integer(NamedTuple):
    bits: int
    signed: bool = True

    @property
    def lowest(self) -> int:
        return -(self.signed << (self.bits - 1))

    @property
    def highest(self) -> int:
        return (1 << (self.bits - self.signed)) - 1

    @property
    def promoted(self) -> Integer:
        return self if self.bits >= 32 else INT

    @property
    def name(self) -> str:
        return {INT: "int", UNSIGNED: "unsigned", BOOL: "bool"}.get(self, f"{'u' * (not self.signed)}int{self.bits}_t")

    def holds(self, low: int, high: int) -> bool:
        return self.lowest <= low and high <= self.highest


INT, UNSIGNED, SIZE, BOOL = Integer(32), Integer(32, False), Integer(64, False), Integer(1, False)
INTEGER_WORDS = frozenset(("signed", "unsigned", "char", "short", "int", "long"))
LANE_NAMES = frozenset(("lane", "lane_id", "laneid", "laneId", "LANE_ID", "tid", "threadIdx.x"))
_TYPEDEFS = {f"{u}int{bits}_t": Integer(bits, not u) for u in ("", "u") for bits in (8, 16, 32, 64)}
_TYPEDEFS |= {"uint": UNSIGNED, "ushort": Integer(16, False), "size_t": SIZE, "uintptr_t": SIZE, "bool": BOOL}
_TYPEDEFS |= {"ptrdiff_t": Integer(64), "intptr_t": Integer(64)}
_SIZES = {"char": 1, "short": 2, "half": 2, "bfloat16": 2, "int": 4, "float": 4, "long": 8, "longlong": 8, "double": 8}
_VECTOR = re.compile(rf"(?:__)?(?:nv_|u)?({'|'.join(_SIZES)})([1-4]|_t)?")
_OTHER_SIZES = {"uint128_t": 16, "tfloat32_t": 4, "__nv_fp8_e4m3": 1, "__nv_fp8_e5m2": 1, "byte": 1, "void": 1}


@lru_cache(256)
def integer_type(name: str) -> Integer | None:
    words = set(name.split())
    if not words or not words <= INTEGER_WORDS:
        return _TYPEDEFS.get(name)
    return Integer(
        64 if "long" in words else 16 if "short" in words else 8 if "char" in words else 32, "unsigned" not in words
    )


@lru_cache(2048)
def size_of(name: str) -> int | None:
    """In bytes; None for a name that is not a known type."""
    if kind := integer_type(name):
        return (kind.bits + 7) // 8
    if match := _VECTOR.fullmatch(name):
        return _SIZES[match[1]] * int((match[2] or "").strip("_t") or 1)
    return _OTHER_SIZES.get(name)


def variable_type(name: str) -> Integer:
    """CUDA's built-in indices are unsigned."""
    return UNSIGNED if re.fullmatch(r"(thread|block|grid)(Idx|Dim)[._][xyz]", name) else INT


def common(left: Integer, right: Integer) -> Integer:
    """C's usual arithmetic conversions."""
    return left if (left.bits, right.signed) >= (right.bits, left.signed) else right


@lru_cache(1024)
def literal(text: str) -> tuple[int, Integer]:
    match = re.fullmatch(r"(0x[0-9a-f]+|0b[01]+|0[0-7]*|[1-9]\d*)([ul]*)", text.lower().replace("'", ""))
    if not match:
        raise Error(f"{quoted(text)} in the formula is not an integer.")
    digits, suffix = match.groups()
    number = int(digits[:99], 8 if digits[0] == "0" and digits.isdigit() else 0)
    for bits in (64,) if "l" in suffix else (32, 64):
        for signed in (False,) if "u" in suffix else (True, False) if digits[0] == "0" else (True,):
            if number < 1 << (bits - signed) and len(digits) < 99:
                return number, Integer(bits, signed)
    raise Error(f"{quoted(text)} in the formula does not fit in 64 bits.")
