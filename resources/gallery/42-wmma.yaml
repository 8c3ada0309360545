format: 1
title: A wmma fragment
about: NVIDIA leaves these layouts unspecified. This one was recorded on hardware; it holds every element twice.
instruction: wmma.load.a.row.m16n16k16.f16
