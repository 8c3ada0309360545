format: 1
title: cp.async, with zeros past the edge
about: Each lane copies 16 bytes from global to shared memory. The last lanes read fewer, and the rest becomes zero.
tiles:
  G: {shape: [8, 64], dtype: f16}
  S: {shape: [8, 32]}
steps:
  - {run: cp.async.cg.16, global: G, global_index: lane / 4 * 64 + lane % 4 * 8, tile: S, row: lane / 4, column: lane % 4 * 8, size: "lane < 28 ? 16 : 8"}
