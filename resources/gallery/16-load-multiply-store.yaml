format: 1
title: Load A and B, multiply, store
about: One k step of a GEMM, from two tiles in shared memory to a third, with no bank conflict.
arch: sm_80
tiles:
  A: {shape: [16, 32], dtype: f16, layout: "Sw<2,3,3> o (16,32):(32,1)"}
  B: {shape: [16, 8], dtype: f16}
  Out: {shape: [16, 8], dtype: f32}
steps:
  - {run: ldmatrix.x4, tile: A, row: lane % 16, column: lane / 16 * 8, into: fa}
  - {run: ldmatrix.x2.trans, tile: B, row: lane % 16, column: 0, into: fb}
  - {run: mma.m16n8k16.f32.f16.f16.f32, a: fa, b: fb, c: 0, into: acc}
  - {run: st.shared.v2.f32, tile: Out, row: lane / 4, column: lane % 4 * 2, from: "acc[0:2]"}
  - {run: st.shared.v2.f32, tile: Out, row: lane / 4 + 8, column: lane % 4 * 2, from: "acc[2:4]"}
