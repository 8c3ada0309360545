"""The cycles that global memory takes to answer, which the user sets."""

LATENCY = 500
MAX_LATENCY = 10_000
