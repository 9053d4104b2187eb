"""Type aliases that all layers share."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

type FloatArray = NDArray[np.float64]
type Seed = int | np.random.Generator | np.random.SeedSequence | np.random.BitGenerator | None
type Action = Any  # a float64 array, or a dict on a box with named axes
type PathLike = str | os.PathLike[str]
