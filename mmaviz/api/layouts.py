"""Layouts pasted from CuTe, Triton or C."""

from mmaviz.notation.read import Ambiguous, Layout
from mmaviz.notation.reading import read_layout

__all__ = ["Ambiguous", "Layout", "read_layout"]
