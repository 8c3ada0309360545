format: 1
title: The GEMM with padded rows
about: Sixteen spare bytes after each row move the next one four banks along.
kernel:
  file: mmaviz:ladder/gemm_padded.ptx
  grid: [2, 2]
  block: 128
  args:
    a: {shape: [128, 128], dtype: f16}
    b: {shape: [128, 128], dtype: f16}
    c: {shape: [128, 128], dtype: f32, values: zeros}
    n: 128
    k: 128
view: {line: 37}
