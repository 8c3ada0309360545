format: 1
title: m8n8k4 is four products
about: Each quad pair of eight lanes multiplies an A and a B of its own. With A at 1, 2, 3, 4 and B at 1, the results are 4, 8, 12, 16.
arch: sm_70
tiles:
  A: {values: row / 8 + 1}
  B: {values: ones}
steps:
  - {run: mma.m8n8k4.row.col.f16.f16.f16.f16, a: A, b: B, c: 0, into: d}
view: {label: value}
