format: 1
title: ldmatrix reads one 8×8 matrix
about: Lanes 0 to 7 each point at a row of 16 bytes. Four lanes receive each row, two elements apiece.
tiles:
  A: {shape: [8, 8], dtype: f16}
steps:
  - {run: ldmatrix.x1, tile: A, row: lane % 8, column: 0, into: fa}
