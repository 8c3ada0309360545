format: 1
title: From shared memory to the product
about: A tour in six shots, which follows one element of A. N and P go through it; F11 presents it.
arch: sm_80
tiles:
  A: {shape: [16, 32], dtype: f16, layout: "Sw<2,3,3> o (16,32):(32,1)"}
  B: {shape: [16, 8], dtype: f16}
steps:
  - {run: ldmatrix.x4, tile: A, row: lane % 16, column: lane / 16 * 8, into: fa}
  - {run: ldmatrix.x2.trans, tile: B, row: lane % 16, column: 0, into: fb}
  - {run: mma.m16n8k16.f32.f16.f16.f32, a: fa, b: fb, c: 0, into: acc}
shots:
  - caption: ldmatrix.x4 moves a 16×16 piece of A from shared memory into the warp's registers.
    play: true
  - select: "A[1,3]"
    panels: [memory, banks, registers]
    caption: The lane that gives an address is not the lane that gets the data.
    callouts:
      - {select: "A[1,3] in memory", text: "Lane 1 gives the address of row 1."}
      - {select: "A[1,3] in registers", text: "Lane 5 receives A[1,3]."}
  - zoom: "A[0:8,0:8] in tiles"
    caption: Each 8×8 matrix is dealt out two elements to a lane, four lanes to a row.
    callouts:
      - {select: "A[1,2:4]", text: "These two share lane 5's first register."}
  - step: 2
    play: true
    caption: B comes in with .trans, so that each lane gets neighbours along k.
  - step: 3
    play: true
    caption: The mma multiplies the fragments where they lie.
  - step: 3
    select: "D[1,2]"
    panels: [registers, tiles]
    caption: One element of D needs data from eight lanes' registers, and lands in lane 5.
    callouts:
      - {select: "A[1,0:16]", text: "Row 1 of A is in lanes 4 to 7."}
      - {select: "B[:,2]", text: "Column 2 of B is in lanes 8 to 11."}
      - {select: "D[1,2]", text: "Their dot product."}
