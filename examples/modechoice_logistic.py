"""Learn which travel mode to suggest, from whether each suggestion is accepted.

The data is Greene and Hensher's survey of 210 trips between Sydney and Melbourne (public domain), as
shipped with statsmodels, converted to a bandit problem: each round samples a traveller, the four modes are
the arms, and the reward is 1 if the traveller chose the suggested mode. The logistic model is misspecified
here, so its guarantee does not apply.
"""

import numpy as np
from statsmodels.datasets import modechoice

import fastbandit as fb

trips = modechoice.load_pandas().data
is_chosen = trips["choice"].to_numpy().reshape(-1, 4)
costs = trips[["ttme", "invc", "invt"]].to_numpy().reshape(-1, 4, 3)  # waiting time, fare, travel time
costs = (costs - costs.mean(axis=1, keepdims=True)) / costs.std(axis=(0, 1))
features = np.concatenate([costs, np.broadcast_to(np.eye(4), (len(costs), 4, 4))], axis=2)

arms = fb.Arms(dim=7, max_norm=np.linalg.norm(features, axis=2).max())
policy = fb.GLMUCB(arms, family="logistic", norm_bound=8, rng=0)
rewards = []
for traveler in np.random.default_rng(0).integers(len(features), size=20_000):
    trial = policy.ask(features[traveler])
    rewards.append(is_chosen[traveler, trial.arm])
    policy.tell(trial, rewards[-1])

acceptance_rate = np.mean(rewards[-5000:])
baseline_rate = is_chosen.mean(axis=0).max()
print(f"suggestions accepted: {acceptance_rate:.0%}, against {baseline_rate:.0%} for the most popular mode")
