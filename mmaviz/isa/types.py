"""Element types: their widths and bit fields. `machine.formats` gives them values."""

from dataclasses import dataclass
from typing import Literal

from mmaviz.errors import unknown


@dataclass(frozen=True)
class ElementType:
    name: str
    bits: int
    """Bits taken in a register or in memory."""
    signed: bool = True
    exponent: int = 0
    """Exponent bits; 0 for an integer."""
    fraction: int = 0
    unused: int = 0
    """Low bits that a tensor core ignores."""
    specials: Literal["ieee", "nan", "none"] = "ieee"

    def __str__(self) -> str:
        return self.name

    @property
    def is_float(self) -> bool:
        return self.exponent > 0

    @property
    def min_exponent(self) -> int:
        return 2 - (1 << (self.exponent - 1))


F64 = ElementType("f64", 64, exponent=11, fraction=52)
F32 = ElementType("f32", 32, exponent=8, fraction=23)
TF32 = ElementType("tf32", 32, exponent=8, fraction=10, unused=13)
F16 = ElementType("f16", 16, exponent=5, fraction=10)
BF16 = ElementType("bf16", 16, exponent=8, fraction=7)
E4M3 = ElementType("e4m3", 8, exponent=4, fraction=3, specials="nan")
E5M2 = ElementType("e5m2", 8, exponent=5, fraction=2)
S32, S16, S8, S4 = (ElementType(f"s{bits}", bits) for bits in (32, 16, 8, 4))
U32, U16, U8, U4 = (ElementType(f"u{bits}", bits, signed=False) for bits in (32, 16, 8, 4))
B1 = ElementType("b1", 1, signed=False)

FP8 = (E4M3, E5M2)
TYPES = {each.name: each for each in (F16, BF16, TF32, F32, F64, *FP8, S32, U32, S16, U16, S8, U8, S4, U4, B1)}

ALIASES = {
    alias: name
    for name, aliases in {
        "f16": "half fp16 float16 half_t",
        "bf16": "bfloat16 nv_bfloat16 bfloat16_t",
        "tf32": "tfloat32 tfloat32_t",
        "f32": "float fp32 float32",
        "f64": "double fp64 float64",
        "e4m3": "fp8 nv_fp8_e4m3 float8_e4m3fn",
        "e5m2": "nv_fp8_e5m2 float8_e5m2",
        "s32": "int i32 int32 int32_t",
        "u32": "unsigned uint32 uint32_t",
        "s16": "short i16 int16 int16_t",
        "u16": "uint16 uint16_t",
        "s8": "char i8 int8 int8_t",
        "u8": "uint8 uint8_t",
        "s4": "i4 int4b_t",
        "u4": "uint4b_t",
    }.items()
    for alias in aliases.split()
}
UNTYPED = {"b8": U8, "b16": U16, "b32": U32}


def element_type(text: str) -> ElementType:
    """A type by its PTX, C or numpy name."""
    name = text.strip().lower().lstrip("_.")
    found = TYPES.get(ALIASES.get(name, name)) or UNTYPED.get(name)
    if found is None:
        raise unknown("element type", text, TYPES)
    return found
