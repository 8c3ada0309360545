format: 1
title: .trans is no transpose of bytes
about: ldmatrix.trans moves 16-bit units, so it cannot turn a row-major int8 B into the operand.
tiles:
  A: {}
  B: {shape: [16, 16], dtype: s8}
steps:
  - {run: ldmatrix.x2.trans, tile: B, row: lane % 16, column: 0, into: fb}
  - {run: mma.m16n8k16.s32.s8.s8.s32, a: A, b: "fb[0]", c: 0, into: acc}
