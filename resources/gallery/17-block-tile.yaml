format: 1
title: A whole block tile
about: >-
  m16n8k16 repeated over 2×4 warps to cover 128×128×32, in two k steps. Zoom from warps to lanes to registers, and
  select an element of D to see the lanes that feed it.
instruction: mma.m16n8k16.f32.f16.f16.f32
block: {shape: [128, 128, 32], warps: [2, 4]}
