import numpy as np
from numpy.typing import NDArray

from fastbandit._typing import FloatArray

def allocate_greedily(
    covariance: FloatArray,
    target_covariances: FloatArray,
    noise_variances: FloatArray,
    pending_counts: FloatArray,
    costs: FloatArray,
    min_information: FloatArray,
    budget: int,
    max_selections: int,
) -> NDArray[np.int64]: ...
