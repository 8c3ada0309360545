format: 1
title: wgmma m64n256k16
about: Four warps hold sixteen rows of D each. Zoom in for lanes, and further for registers.
instruction: wgmma.m64n256k16.f32.f16.f16
