from typing import Final

MAX_MAGNITUDE: Final[float]
MIN_DIVISOR: Final[float]
NORM_TOLERANCE: Final[float]
MAX_BYTES: Final[int]
MAX_GROWABLE_BYTES: Final[int]
MAX_ROUNDS: Final[int]
