"""Which new layouts the copies of a tile can follow."""

from functools import partial

from mmaviz.analysis.fix_search import Limit
from mmaviz.analysis.fixes import Fix, users_of
from mmaviz.errors import Error
from mmaviz.isa.copies import AsyncCopy, TensorCopy
from mmaviz.isa.descriptor import PIECE
from mmaviz.isa.form import Form
from mmaviz.isa.wmma import WmmaMove
from mmaviz.machine.trace import Tile, Trace


def limits_of(trace: Trace, tile: Tile) -> list[Limit]:
    """Raises where a step can follow none."""
    limits = []
    for at, step in users_of(trace, tile).items():
        name = f"step {at + 1}, {step.form.short_name},"
        if not isinstance(step.form, AsyncCopy | WmmaMove | TensorCopy):
            raise Error(f"No fix is searched for: {name} finds tile {tile.name} through a descriptor.")
        limits.append(limit_of(step.form, name))
    return limits


def limit_of(form: Form | None, name: str) -> Limit:
    """Of cp.async, of wmma, or else of TMA or a descriptor."""
    match form:
        case AsyncCopy(width=width):
            return Limit(partial(_keeps_whole, width), f"{name} copies whole {width}-byte pieces", width)
        case WmmaMove():
            return Limit(_is_stride, f"{name} takes only a stride, in multiples of {PIECE} bytes")
    return Limit(_is_mode, f"{name} has no padding, and swizzles only rows of 32, 64 or 128 bytes")


def _keeps_whole(width: int, fix: Fix) -> bool:
    vector = width * 8 // fix.tile.dtype.bits
    return not fix.padding % vector and (not fix.swizzle or 1 << fix.swizzle.base >= vector)


def _is_stride(fix: Fix) -> bool:
    return not fix.swizzle and _keeps_whole(PIECE, fix)


def _is_mode(fix: Fix) -> bool:
    return fix.hardware_width is not None
