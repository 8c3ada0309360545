format: 1
title: From shared memory to an mma
about: ldmatrix.x4 reads a tile with 64-byte rows and feeds an mma. Edit the index, or apply a fix.
instruction: ldmatrix.x4
index: (lane % 16) * 32 + (lane / 16) * 8
