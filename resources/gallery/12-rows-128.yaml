format: 1
title: ldmatrix.x4 on 128-byte rows
about: Every row starts in bank 0, so the eight rows of a matrix take turns.
tiles:
  A: {dtype: f16, layout: "(32,64):(64,1)"}
steps:
  - {run: ldmatrix.x4, tile: A, row: lane, column: 0, into: fa}
view: {panels: [memory, banks, registers]}
