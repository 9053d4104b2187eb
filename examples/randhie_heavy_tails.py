"""Find the group with the most doctor visits, when the counts are heavy-tailed.

The data is from the RAND Health Insurance Experiment (public domain), as shipped with statsmodels,
converted to a bandit problem: an arm is a group with one level of self-rated health, with or without a
deductible plan, and its reward is the number of visits of a random member.
"""

import numpy as np
from statsmodels.datasets import randhie

import fastbandit as fb

people = randhie.load_pandas().data
groups = [group["mdvis"].to_numpy(float) for _, group in people.groupby(["hlthg", "hlthf", "hlthp", "idp"])]
means = np.array([visits.mean() for visits in groups])
max_std = max(visits.std() for visits in groups)
# The sub-Gaussian scale of a bounded count is half its range, which here is five times max_std.
half_range = people["mdvis"].max() / 2

arms = fb.Arms(np.eye(len(groups)))
policies = {
    "RobustUCB": fb.RobustUCB(arms, noise=max_std, norm_bound=15, rng=0),
    "LinUCB": fb.LinUCB(arms, noise=half_range, norm_bound=15, rng=0),
}
regrets = dict.fromkeys(policies, 0.0)
for name, policy in policies.items():
    for draw in np.random.default_rng(0).random(100_000):
        trial = policy.ask()
        visits = groups[trial.arm]
        policy.tell(trial, visits[int(draw * len(visits))])
        regrets[name] += means.max() - means[trial.arm]
    best = policy.recommend()
    print(f"{name} with noise={policy.noise:.1f}: regret {regrets[name]:,.0f}")
    print(f"  group {best.arm} has {means[best.arm]:.2f} visits, within [{best.low:.2f}, {best.high:.2f}]")
