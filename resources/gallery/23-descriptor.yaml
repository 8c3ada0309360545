format: 1
title: A wgmma descriptor
about: B is K-major with the 128-byte swizzle. Each k step adds 2 to the descriptor, and reads the next two pieces of every line.
tiles:
  A: {}
  B: {shape: [64, 32], layout: K-major 128B, base: 1024}
steps:
  - {run: wgmma.m64n32k16.f32.f16.f16, a: A, b: B, c: 0, k: 0, into: d}
