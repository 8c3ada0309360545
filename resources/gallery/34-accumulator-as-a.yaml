format: 1
title: Two accumulators as the next A
about: Registers 1 and 2 are swapped. With uniform values the result is the same, and the mistake goes unseen.
tiles:
  Q: {values: ones}
  K0: {values: ones}
  K1: {values: ones}
  V: {values: ones}
steps:
  - {run: mma.m16n8k16.f16.f16.f16.f16, a: Q, b: K0, c: 0, into: left}
  - {run: mma.m16n8k16.f16.f16.f16.f16, a: Q, b: K1, c: 0, into: right}
  - {run: mma.m16n8k16.f32.f16.f16.f32, a: ["left[0]", "right[0]", "left[1]", "right[1]"], b: V, c: 0, into: out}
view: {step: 3}
