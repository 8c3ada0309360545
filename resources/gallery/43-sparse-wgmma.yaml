format: 1
title: Sparse wgmma
about: Each of the four warps supplies the metadata of its own sixteen rows.
instruction: wgmma.sp.m64n16k32.f32.f16.f16
