format: 1
title: An accumulator as the next fp8 A
about: With f16 the accumulator is already an A. With fp8 three elements in four must change lane.
layout: {text: D of m16n8k16, to: A of m16n8k32 e4m3, dtype: e4m3}
