"""Select a quantity of food for a random household in each round, and learn a quantile from the losses.

The data is Engel's 1857 survey of Belgian households (public domain), as shipped with statsmodels. A
shortfall costs 0.8 per franc and a surplus 0.2, so the optimal quantity is the 0.8 quantile of food
spending. The policy observes only the loss of each round, and never the household.
"""

import numpy as np
from numba import njit
from statsmodels.datasets import engel

import fastbandit as fb

QUANTILE_LEVEL = 0.8
MIN_QUANTITY = 200
MAX_QUANTITY = 1500
HORIZON = 10**7
spending = np.array(engel.load_pandas().data["foodexp"])


@njit
def seed_numba(seed):
    np.random.seed(seed)  # noqa: NPY002  (inside Numba, this seeds Numba's own generator)


@njit
def sample_negative_pinball_loss(quantity):
    shortfall = np.random.choice(spending) - quantity[0]  # noqa: NPY002
    return -max(QUANTILE_LEVEL * shortfall, (QUANTILE_LEVEL - 1) * shortfall)


box = fb.Box([(MIN_QUANTITY, MAX_QUANTITY)])
max_loss = QUANTILE_LEVEL * (spending.max() - MIN_QUANTITY)
policy = fb.UCBMeta(
    box,
    alpha=1,
    holder_constant=QUANTILE_LEVEL * (MAX_QUANTITY - MIN_QUANTITY),  # the maximum slope on the unit interval
    noise=max_loss / 2,  # a bounded reward is sub-Gaussian with half its range as the scale
    reward_range=(-max_loss, 0),
    horizon=HORIZON,
    rng=0,
)
seed_numba(0)
fb.simulate(policy, fb.Environment(box, mean=sample_negative_pinball_loss), HORIZON)
quantity = policy.recommend().x[0]
quantile = np.quantile(spending, QUANTILE_LEVEL)
print(f"recommended {quantity:.0f} francs; the {QUANTILE_LEVEL} quantile is {quantile:.0f}")
