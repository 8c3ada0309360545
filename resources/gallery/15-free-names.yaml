format: 1
title: A formula with a loop counter
about: The picture is of one value of k, and the verdict is of all of them.
instruction: ldmatrix.x4
index: (lane % 16) * 64 + k + (lane / 16) * 8
variables:
  k: {from: 0, to: 48, step: 16}
