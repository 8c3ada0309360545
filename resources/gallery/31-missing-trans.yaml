format: 1
title: A missing .trans, on data that hides it
about: Every value is 1, so the product looks right. The identities of the elements show that it is not.
tiles:
  A: {values: ones}
  B: {shape: [16, 8], dtype: f16, values: ones}
steps:
  - {run: ldmatrix.x2, tile: B, row: lane % 16, column: 0, into: fb}
  - {run: mma.m16n8k16.f32.f16.f16.f32, a: A, b: fb, c: 0, into: acc}
