format: 1
title: The second matrix belongs below the first
about: These addresses suit a B stored N×K. For A of m16n8k8, lanes 8 to 15 must point at the next eight rows.
instruction: ldmatrix.x2
index: lane % 8 * 24 + lane / 8 * 8
