"""`cvt` from f32 to packed pairs, over a whole accumulator. It is a step of scenes, not part of the catalogue."""

from dataclasses import dataclass
from functools import cached_property

from mmaviz.errors import Error, quoted
from mmaviz.isa.form import Form, RegisterOperand
from mmaviz.isa.mma import accumulator_fragment
from mmaviz.isa.targets import since
from mmaviz.isa.types import BF16, F16, F32, FP8, ElementType
from mmaviz.words import listed


@dataclass(frozen=True, kw_only=True)
class Pack(Form):
    """Neighbouring registers become one, the first in the low bits."""

    dtype: ElementType
    sources: int = 4

    @property
    def saturates(self) -> bool:
        return self.dtype.bits == 8

    @property
    def name(self) -> str:
        return f"cvt.rn{'.satfinite' * self.saturates}.{self.dtype.name}x2.f32"

    @property
    def family(self) -> str:
        return "cvt"

    @property
    def summary(self) -> str:
        return f"rounds f32 to the nearest {self.dtype} and packs it, within each lane"

    @property
    def layout_evidence(self) -> str:
        return "and rounding documented"

    @cached_property
    def operands(self) -> dict[str, RegisterOperand]:
        fragment = accumulator_fragment(16, 2 * self.sources)
        return {"a": RegisterOperand(F32, fragment), "d": RegisterOperand(self.dtype, fragment)}


def find_pack(text: str, arch: int | None) -> Pack:
    forms = [Pack(dtype=dtype, targets=since(89 if dtype.bits == 8 else 80)) for dtype in (F16, BF16, *FP8)]
    words = text.strip().lower().split(".")
    for form in forms:
        if set(words) <= set(form.name.split(".")) and words[-2:] == form.name.split(".")[-2:]:
            if arch is not None and arch not in form.targets:
                raise Error(f"sm_{arch} does not have {form.name}: it needs sm_{min(form.targets)}.")
            return form
    raise Error(f"A scene has no {quoted(text)}, only {listed([form.name for form in forms])}.")
