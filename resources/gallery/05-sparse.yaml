format: 1
title: A sparse A and its metadata
about: Two of every four elements are kept. Click the non-zeros of A to see each lane's metadata word change.
instruction: mma.sp.m16n8k16.f32.f16.f16.f32
