"""Scenes and facts that several tests share."""

import numpy as np

from mmaviz.scene.build import build
from mmaviz.scene.validate import read_keys

GEMM = """\
format: 1
title: One k step of a GEMM
arch: sm_80
tiles:
  A: {shape: [16, 32], dtype: f16, layout: "Sw<2,3,3> o (16,32):(32,1)", values: random}
  B: {shape: [16, 8], dtype: f16, values: ones}
steps:
  - {run: ldmatrix.x4, tile: A, row: "lane % 16", column: "lane / 16 * 8", into: fa}
  - {run: ldmatrix.x2.trans, tile: B, index: "lane % 16 * 8", into: fb}
  - {run: mma.m16n8k16.f32.f16.f16.f32, a: fa, b: fb, c: 0, into: acc}   # registers may be permuted
view: {step: 1, select: "A[1,3]", color: lane}
"""


def document_of(keys):
    return read_keys({"format": 1, **keys})


def trace_of(**keys):
    return build(document_of(keys)).trace


def names(trace, elements):
    return [trace.matrices.name_of(each) if each >= 0 else None for each in np.ravel(elements)]


def floats(matrix):
    return np.ascontiguousarray(matrix.patterns).view(f"f{matrix.patterns.itemsize}").astype(float)


def manual_a(lane, i):
    """The PTX manual's row and column of element i of A, for m16n8k16 with f16."""
    return lane // 4 + 8 * (i // 2 % 2), lane % 4 * 2 + i % 2 + 8 * (i // 4)


def manual_b(lane, i):
    return lane % 4 * 2 + i % 2 + 8 * (i // 2), lane // 4


def manual_d(lane, i):
    return lane // 4 + 8 * (i // 2), lane % 4 * 2 + i % 2
