format: 1
title: The same inputs on Ampere and Hopper
about: One instruction and one layout, but not the same bits.
instruction: mma.m16n8k16.f32.f16.f16.f32
arch: sm_80
compare: {arch: sm_90}
