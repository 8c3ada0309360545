# Never edit this file: every later mmaviz must open it as it stands.
format: 1
title: One k step
about: Most keys of format 1.
arch: sm_80
variables:
  k: {from: 0, to: 16, step: 16, value: 0}
  HALF: 16
tiles:
  A: {shape: [16, 32], dtype: f16, layout: "Sw<2,3,3> o (16,32):(32,1)", base: 1024, values: ones, edits: {"1,3": 2.5}}
  B: {shape: [16, 8], dtype: f16, values: 2}
  Out: {shape: [16, 8], dtype: f32, seed: 7}
steps:
  - {run: ldmatrix.x4, tile: A, row: lane % HALF, column: k + lane / 16 * 8, into: fa, caption: Load A.}
  - {run: ldmatrix.x2.trans, tile: B, index: lane % 16 * 8, into: fb}
  - {run: mma.m16n8k16.f32.f16.f16.f32, a: ["fa[0]", "fa[1]", "fa[2]", "fa[3]"], b: fb, c: 0, into: acc}
  - {run: st.shared.v2.f32, tile: Out, address: lane * 8, active: lane < 16, from: "acc[0:2]"}
compare: {arch: sm_90}
view: {step: 3, time: 1.5, select: "D[1,2]", color: register, label: value, panels: [registers, tiles]}
shots:
  - {play: true, caption: The load.}
  - {step: 3, operand: a, zoom: "A[0:8,0:8] in tiles", callouts: [{select: "A[1,3]", text: Edited.}]}
  - {step: 3, zoom: ["A[0,0]", "D[7,7]"]}
  - {step: 3, select: "D[1,2]", explain: true}
