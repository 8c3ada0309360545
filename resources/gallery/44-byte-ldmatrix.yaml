format: 1
title: ldmatrix of 8-bit elements
about: Blackwell transposes single bytes, which the 16-bit form cannot.
instruction: ldmatrix.m16n16.x1.trans.b8
