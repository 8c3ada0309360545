format: 1
title: Why is this bit different?
about: The products are exact, but alignment cuts them, and each generation cuts in its own place.
instruction: mma.m16n8k16.f32.f16.f16.f32
arch: sm_80
view: {select: "D[2,3]", explain: true}
