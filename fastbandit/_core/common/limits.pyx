"""The constants of `limits.pxd`, for Python code."""

# An assignment would refer to the C constant of the same name.
globals().update(
    MAX_MAGNITUDE=MAX_MAGNITUDE,
    MIN_DIVISOR=MIN_DIVISOR,
    NORM_TOLERANCE=NORM_TOLERANCE,
    MAX_BYTES=MAX_BYTES,
    MAX_GROWABLE_BYTES=MAX_GROWABLE_BYTES,
    MAX_ROUNDS=MAX_ROUNDS,
)
