format: 1
title: A swizzled tile at the wrong base
about: TMA swizzles absolute addresses. An XOR that counts from the tile's start agrees only at a multiple of 1,024.
tiles:
  A: {shape: [16, 64], dtype: f16}
  S: {base: 128}
  B: {}
steps:
  - {run: tma.load.2d, global: A, tile: S, box: [16, 64], swizzle: 128}
  - {run: ldmatrix.x4, tile: S, index: lane % 16 * 64 + (lane / 16 ^ lane % 8) * 8, into: fa}
  - {run: mma.m16n8k16.f32.f16.f16.f32, a: fa, b: B, c: 0, into: acc}
view: {step: 2}
