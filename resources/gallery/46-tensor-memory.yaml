format: 1
title: tcgen05.mma into tensor memory, and out again
about: With M = 64, each warp's quarter of tensor memory holds sixteen rows of D.
tiles:
  A: {shape: [64, 16], layout: K-major 32B}
  B: {shape: [16, 32], layout: K-major 32B}
steps:
  - {run: tcgen05.mma.m64n32k16.f32.f16.f16, a: A, b: B, c: 0}
  - {run: tcgen05.ld.16x256b.x4, at: [32, 0], into: d}
