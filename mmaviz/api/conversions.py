"""Conversions between register layouts, from Python."""

from mmaviz.analysis.conversion import Conversion, conversion
from mmaviz.errors import Error
from mmaviz.scene.layouts import read_both
from mmaviz.scene.schema import LayoutKeys


def convert(source: str, target: str, shape: tuple[int, int] | None = None) -> Conversion:
    """What it takes to get from one layout to the other. Either may be an operand, as in "A of m16n8k16"."""
    if not isinstance(source, str) or not isinstance(target, str):
        raise Error('Give each layout as text, such as "D of m16n8k16".')
    first, second = (
        each.fragment for each in read_both(LayoutKeys(text=source, to=target, shape=shape and (shape[0], shape[1])))
    )
    if first is None or second is None:
        raise Error("A conversion is between two layouts over threads, and one of these is a layout in memory.")
    return conversion(first, second)
