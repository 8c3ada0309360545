format: 1
title: fp4 with block scaling
about: Every 16 elements of a row of A, or a column of B, share a scale factor that only some lanes supply.
instruction: mma.m16n8k64.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3
