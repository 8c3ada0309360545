"""Triton's layouts, read as TTGIR prints them and written back."""

from mmaviz.notation.triton.reader import looks_like_triton, read_triton
from mmaviz.notation.triton.writer import write_triton

__all__ = ["looks_like_triton", "read_triton", "write_triton"]
