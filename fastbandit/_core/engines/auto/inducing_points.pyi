import numpy as np
from numpy.typing import NDArray

from fastbandit._typing import FloatArray

def select_farthest_points(
    points: FloatArray, priorities: FloatArray, first: int | np.intp, count: int
) -> NDArray[np.intp]: ...
