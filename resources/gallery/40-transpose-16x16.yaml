format: 1
title: Transpose 16×16 in registers
about: Four movmatrix transpose the 8×8 blocks in place; swapping registers 1 and 2 moves the blocks.
tiles:
  A: {shape: [16, 16], dtype: f16, layout: "(16,16):(24,1)"}
  T: {shape: [16, 16], dtype: f16, layout: "(16,16):(24,1)"}
steps:
  - {run: ldmatrix.x4, tile: A, row: lane % 16, column: lane / 16 * 8, into: fa}
  - {run: movmatrix, from: "fa[0]", into: "t[0]"}
  - {run: movmatrix, from: "fa[1]", into: "t[1]"}
  - {run: movmatrix, from: "fa[2]", into: "t[2]"}
  - {run: movmatrix, from: "fa[3]", into: "t[3]"}
  - {run: stmatrix.x4, tile: T, row: lane % 16, column: lane / 16 * 8, from: ["t[0]", "t[2]", "t[1]", "t[3]"], caption: "Four movmatrix transpose the blocks; storing registers 1 and 2 swapped completes the transpose."}
view: {step: 6, label: element}
