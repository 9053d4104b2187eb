"""Mean regret over fixed seeds. Uses only the public API, so it runs against any release."""

import fastbandit as fb

from .cases import CASES, get_case

REPLICATE_COUNT = 200  # enough that a different random stream moves the mean by only a few percent


class Regret:
    params = tuple(CASES)
    param_names = ("policy",)
    unit = "regret"

    def track_mean_at_30000(self, name):
        make_policy, env = get_case(name)
        comparison = fb.compare({name: make_policy}, env, 30_000, replicates=REPLICATE_COUNT, rng=0)
        mean_regret, _ = comparison.band(name)
        return mean_regret[-1]
