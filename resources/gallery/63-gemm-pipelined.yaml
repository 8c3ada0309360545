format: 1
title: The GEMM with cp.async stages
about: The next tiles are copied while the last ones are multiplied.
kernel:
  file: mmaviz:ladder/gemm_pipelined.ptx
  grid: [2, 2]
  block: 128
  args:
    a: {shape: [128, 128], dtype: f16}
    b: {shape: [128, 128], dtype: f16}
    c: {shape: [128, 128], dtype: f32, values: zeros}
    n: 128
    k: 128
view: {line: 37}
