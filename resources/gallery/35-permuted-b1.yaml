format: 1
title: b1 with permuted registers and one zero as C
about: Any register order is legal, but the hardware goes by position.
arch: sm_80
tiles:
  A: {shape: [16, 256], dtype: b1, layout: "Sw<1,7,3> o (16,256):(256,1)"}
  B: {shape: [256, 8], dtype: b1, layout: "Sw<1,7,3> o (256,8):(1,256)"}
steps:
  - {run: ldmatrix.x4, tile: A, row: lane % 16, column: lane / 16 * 128, into: fa}
  - {run: ldmatrix.x2, tile: B, row: lane / 8 % 2 * 128, column: lane % 8, into: fb}
  - run: mma.m16n8k256.s32.b1.b1.s32.xor.popc
    a: ["fa[3]", "fa[2]", "fa[1]", "fa[0]"]
    b: fb
    c: 0
    into: ["d[2]", "d[3]", "d[0]", "d[1]"]
view: {step: 3, color: register, panels: [registers, tiles]}
