"""The four hot loops, each in isolation.

`KernelUpdate` and `MirrorDescent` call private classes, so they cannot be compared across a commit that
changes those classes.
"""

import numpy as np

import fastbandit as fb
from fastbandit._core.engines.selection.log_barrier import LogBarrier
from fastbandit._core.gp.posterior import Posterior


class ShermanMorrison:
    """Rank-one updates of the least-squares confidence ellipsoid."""

    params = (8, 32, 128)
    param_names = ("dim",)

    def setup(self, dim):
        self.features = np.random.default_rng(0).normal(size=(2000, dim))
        self.rewards = np.zeros(2000)
        self.sequence = fb.ConfidenceSequence(dim, tail=fb.tails.SubGaussian(1), norm_bound=1, history=0)

    def time_2000_updates(self, dim):
        self.sequence.update(self.features, self.rewards)


class MisspecificationSum:
    """The misspecification term of the UCB index: a sum over all pulled arms, for each candidate arm."""

    params = (32, 256)
    param_names = ("arms",)

    def setup(self, arm_count):
        self.features = np.random.default_rng(0).normal(size=(arm_count, 8))
        self.policy = fb.MisspecifiedLinUCB(fb.Arms(self.features), epsilon=0.1, noise=1, norm_bound=1, rng=0)
        for x in self.features:
            self.policy.observe(x, 0.0)

    def time_observe_and_ask_per_arm(self, arm_count):
        for x in self.features:
            self.policy.observe(x, 0.0)
            # `observe` only invalidates the indices. `ask` recomputes them, which evaluates the sum.
            self.policy.cancel(self.policy.ask())


class KernelUpdate:
    """Updates of a Gaussian-process posterior that is evaluated at 1,024 test points."""

    params = (64, 512)
    param_names = ("points",)

    def setup(self, point_count):
        rng = np.random.default_rng(0)
        self.points = rng.random((point_count, 2))
        self.one = np.ones(1)
        self.posterior = Posterior(fb.kernels.Matern(2.5, 0.2)._compile(2), 0.01)
        self.posterior.add_observations(self.points, np.ones(point_count), np.zeros(point_count))
        self.posterior.refactorize(rng.random((1024, 2)))

    def time_64_repeats(self, point_count):
        for point in self.points[:: point_count // 64]:
            self.posterior.add_observations(point[None], self.one, self.one)
            self.posterior.sync()

    def time_refresh(self, point_count):
        self.posterior.refactorize()


class MirrorDescent:
    """Steps of Corral's log-barrier mirror descent."""

    params = (10, 100, 1000)
    param_names = ("bases",)

    def setup(self, base_count):
        self.barrier = LogBarrier(np.full(base_count, 1 / base_count), np.full(base_count, 1e-3))
        self.base_indices = np.arange(10_000) % base_count

    def time_10000_steps(self, base_count):
        self.barrier.update(self.base_indices, np.full(10_000, base_count / 2))
