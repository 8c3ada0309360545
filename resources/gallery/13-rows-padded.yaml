format: 1
title: The same rows, padded
about: Sixteen bytes of padding start each row four banks after the one before.
tiles:
  A: {dtype: f16, layout: "(32,64):(72,1)"}
steps:
  - {run: ldmatrix.x4, tile: A, row: lane, column: 0, into: fa}
view: {panels: [memory, banks, registers]}
