format: 1
title: The same rows, swizzled
about: An XOR of the row into the column spreads the rows over the banks, with no memory spent.
tiles:
  A: {dtype: f16, layout: "Sw<3,3,3> o (32,64):(64,1)"}
steps:
  - {run: ldmatrix.x4, tile: A, row: lane, column: 0, into: fa}
view: {panels: [memory, banks, registers]}
