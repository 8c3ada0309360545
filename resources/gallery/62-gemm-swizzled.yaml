format: 1
title: The GEMM with a swizzle
about: An XOR of the row into the column removes the conflicts and wastes no memory.
kernel:
  file: mmaviz:ladder/gemm_swizzled.ptx
  grid: [2, 2]
  block: 128
  args:
    a: {shape: [128, 128], dtype: f16}
    b: {shape: [128, 128], dtype: f16}
    c: {shape: [128, 128], dtype: f32, values: zeros}
    n: 128
    k: 128
view: {line: 38}
