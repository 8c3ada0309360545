format: 1
title: The fragments of m16n8k16
about: No lane holds a whole row or column. Each has eight elements of A, four of B and four of the result.
instruction: mma.m16n8k16.f32.f16.f16.f32
arch: sm_80
