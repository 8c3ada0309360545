"""Element types: their widths and bit fields. `machine.formats` gives them values."""

from dataclasses import dataclass
from typing import Literal

from mmaviz.errors import unknown


@dataclass(frozen=True, eq=False)
class ElementType:
    """Each exists once, so they compare by identity."""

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
    def ptx_name(self) -> str:
        """PTX has one name for a type, packed or in a container."""
        return self.name.removesuffix("_b8")

    @property
    def value_bits(self) -> int:
        """Fewer than `bits` for a type that sits in a wider container."""
        return self.signed + self.exponent + self.fraction if self.is_float else self.bits

    @property
    def is_padded(self) -> bool:
        """fp6 and fp4 that count as bytes lie in shared memory packed, with the padding after every 16."""
        return self.value_bits < 8 == self.bits

    @property
    def min_exponent(self) -> int:
        """With no fraction there are no subnormals, so the lowest field is one more power of two."""
        return 1 + bool(self.fraction) - (1 << (self.exponent - 1))


F64 = ElementType("f64", 64, exponent=11, fraction=52)
F32 = ElementType("f32", 32, exponent=8, fraction=23)
TF32 = ElementType("tf32", 32, exponent=8, fraction=10, unused=13)
F16 = ElementType("f16", 16, exponent=5, fraction=10)
BF16 = ElementType("bf16", 16, exponent=8, fraction=7)
E4M3 = ElementType("e4m3", 8, exponent=4, fraction=3, specials="nan")
E5M2 = ElementType("e5m2", 8, exponent=5, fraction=2)
E3M2 = ElementType("e3m2", 8, exponent=3, fraction=2, specials="none")
E2M3 = ElementType("e2m3", 8, exponent=2, fraction=3, specials="none")
E2M1 = ElementType("e2m1", 4, exponent=2, fraction=1, specials="none")
E2M1_B8 = ElementType("e2m1_b8", 8, exponent=2, fraction=1, unused=2, specials="none")
UE8M0 = ElementType("ue8m0", 8, signed=False, exponent=8, specials="nan")
UE4M3 = ElementType("ue4m3", 8, signed=False, exponent=4, fraction=3, specials="nan")
S32, S16, S8, S4 = (ElementType(f"s{bits}", bits) for bits in (32, 16, 8, 4))
U32, U16, U8, U4 = (ElementType(f"u{bits}", bits, signed=False) for bits in (32, 16, 8, 4))
S64, U64 = ElementType("s64", 64), ElementType("u64", 64, signed=False)
"""Only in kernels' arrays and registers."""
B1 = ElementType("b1", 1, signed=False)

FP8 = (E4M3, E5M2)
F8F6F4 = (*FP8, E3M2, E2M3, E2M1_B8)
_FLOATS = (F16, BF16, TF32, F32, F64, *F8F6F4, E2M1, UE8M0, UE4M3)
TYPES = {each.name: each for each in (*_FLOATS, S32, U32, S16, U16, S8, U8, S4, U4, B1)}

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
        "e3m2": "nv_fp6_e3m2 float6_e3m2fn",
        "e2m3": "nv_fp6_e2m3 float6_e2m3fn",
        "e2m1": "fp4 nv_fp4_e2m1 float4_e2m1fn",
        "ue8m0": "e8m0 nv_fp8_e8m0 float8_e8m0fnu",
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
