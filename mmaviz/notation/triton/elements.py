"""MLIR's names for element types."""

from mmaviz.isa.types import ALIASES, TYPES, ElementType

_SPECIAL = {
    "f8E4M3FN": "e4m3",
    "f8E5M2": "e5m2",
    "f6E3M2FN": "e3m2",
    "f6E2M3FN": "e2m3",
    "f4E2M1FN": "e2m1",
    "f8E8M0FNU": "ue8m0",
    "i1": "b1",
}


def element_named(name: str | None) -> ElementType | None:
    """None for a pointer, or another type that no tensor core takes."""
    return None if name is None else TYPES.get(_SPECIAL.get(name) or ALIASES.get(name, name))


def element_name(dtype: ElementType) -> str:
    """Triton's integers have no sign, and it keeps the types that it lacks in integers."""
    if dtype.name in ("f16", "bf16", "f32", "f64", "tf32"):
        return dtype.name.removeprefix("t")
    return next((name for name, ours in _SPECIAL.items() if ours == dtype.name), f"i{dtype.bits}")
