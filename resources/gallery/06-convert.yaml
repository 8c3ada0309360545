format: 1
title: An f32 accumulator becomes the next A
about: Two 16×8 results, rounded to f16 and packed, already lie as the 16×16 A needs. No element changes lane.
tiles: {Q: {}, K0: {}, K1: {}, V: {}}
steps:
  - {run: mma.m16n8k16.f32.f16.f16.f32, a: Q, b: K0, c: 0, into: left}
  - {run: mma.m16n8k16.f32.f16.f16.f32, a: Q, b: K1, c: 0, into: right}
  - {run: cvt.f16x2.f32, from: [left, right], into: p}
  - {run: mma.m16n8k16.f32.f16.f16.f32, a: p, b: V, c: 0, into: out}
view: {step: 3}
