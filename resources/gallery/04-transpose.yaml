format: 1
title: movmatrix transposes between lanes
about: An 8×8 matrix changes hands without touching shared memory.
instruction: movmatrix
