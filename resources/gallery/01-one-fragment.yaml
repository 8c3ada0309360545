format: 1
title: What is a fragment?
about: A tile is dealt out over the 32 lanes of a warp. The elements in one lane's registers are its fragment; here, lane 5's.
instruction: mma.m16n8k16.f32.f16.f16.f32
view: {operand: a, select: lane 5}
