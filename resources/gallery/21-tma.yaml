format: 1
title: A TMA load with the 128-byte swizzle
about: The box hangs over the tensor's last rows, which are filled with zero.
tiles:
  G: {shape: [24, 128], dtype: f16}
  S: {}
steps:
  - {run: tma.load.2d, global: G, tile: S, box: [16, 64], at: [12, 32], swizzle: 128}
