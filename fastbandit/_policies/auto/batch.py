"""Actions to play, each for a number of rounds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastbandit._typing import FloatArray


class Batch(NamedTuple):
    actions: FloatArray  # shape (k, d), in the user's coordinates
    counts: NDArray[np.int64]  # rounds for each

    @property
    def size(self) -> int:
        return int(self.counts.sum())

    @staticmethod
    def repeat(actions: FloatArray, count: int = 1) -> Batch:
        return Batch(actions, np.full(len(actions), count, np.int64))

    @staticmethod
    def concatenate(*batches: Batch) -> Batch:
        actions, counts = map(np.concatenate, zip(*batches, strict=True))
        return Batch(actions[counts > 0], counts[counts > 0])
