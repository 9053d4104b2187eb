"""The simulations of the studies. They return numbers, and neither draw nor write files.

The lower bound and its hard instances are those of Liu (2025), "Advancing Bandit Optimization for Generalized
Structures", CMU-ML-25-113, section 3.9.1.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import fastbandit as fb
from fastbandit import theory
lazy from fastbandit import problems  # it imports Numba

type PolicyFactory = Callable[..., fb.Policy]
type EnvironmentFactory = Callable[..., fb.Environment]

UNIT_INTERVAL = fb.Box([(0, 1)])

RATES_NOISE = 0.5
RATES_ALPHAS = (0.5, 1, 2, 3)

TRADE_OFF_NOISE = 0.5  # the lower bound assumes a noise variance of 1/4
SOBOLEV_ORDER = 1
SOBOLEV_RADIUS = 8.0
SMOOTH_REGRET_TARGETS = np.geomspace(0.1, 100, 6)  # each selects one family of hard instances
BIN_COUNTS = np.geomspace(6, 1536, 5)
CORRAL_BIN_COUNTS = (6, 768)
LEARNING_RATES = np.geomspace(1e-5, 1, 6)

MASTERS_NOISE = 0.1
MASTERS_LENGTH_SCALE = 0.2
MASTERS_NUS = (0.5, 1.5, 2.5)
MASTER_NAMES = ("corral", "rbbe", "balancing")


@dataclass(frozen=True)
class StudyConfig:
    """The sizes of the experiments, and the number of replicates that run at a time."""

    rates_horizons: tuple[float, ...]
    rates_replicates: int  # for each bump width
    trade_off_horizon: int
    parameter_stride: int  # 1 uses all `BIN_COUNTS` and `LEARNING_RATES`, and 2 every second one
    masters_horizon: int
    replicates: int  # of the other two studies
    n_jobs: int = 1


FULL_CONFIG = StudyConfig(
    rates_horizons=tuple(np.logspace(5, 7.5, 6)),
    rates_replicates=4,
    trade_off_horizon=10**6,
    parameter_stride=1,
    masters_horizon=10**7,
    replicates=8,
)
QUICK_CONFIG = StudyConfig(
    rates_horizons=tuple(np.logspace(3, 5, 3)),
    rates_replicates=3,
    trade_off_horizon=10**5,
    parameter_stride=2,
    masters_horizon=10**5,
    replicates=3,
)


class RegretEstimate(NamedTuple):
    """A mean final regret, and the half-width of its 95% interval. Estimates are ordered by their means."""

    mean: float
    half_width: float


@dataclass(frozen=True)
class RateCurve:
    """The worst-case regret of one policy at each horizon, on functions of one Hölder exponent."""

    name: str
    alpha: float
    is_control: bool
    horizons: tuple[float, ...]
    regrets: list[RegretEstimate]

    @property
    def fitted_slope(self) -> float:
        """The least-squares slope of log regret against log horizon."""
        return np.polyfit(np.log(self.horizons), np.log([regret.mean for regret in self.regrets]), 1)[0]

    @property
    def minimax_slope(self) -> float:
        """The exponent of the minimax regret."""
        return theory.minimax_exponent(self.alpha)


class TradeOffPoint(NamedTuple):
    """The worst-case regret on the smooth functions and on the rough ones, for one parameter value."""

    parameter: float
    smooth: RegretEstimate
    rough: RegretEstimate


@dataclass(frozen=True)
class TradeOff:
    """One curve of points for each policy and the parameter that varies in it."""

    horizon: int
    curves: dict[str, list[TradeOffPoint]]

    def compute_lower_bound(self, smooth_regret: float) -> float:
        """Return the least regret on rough functions of any policy with this regret on smooth ones."""
        return theory.adaptation_lower_bound(SOBOLEV_ORDER, SOBOLEV_RADIUS, smooth_regret, self.horizon)


def _compare_policies(
    policies: Mapping[str, PolicyFactory],
    make_env: EnvironmentFactory,
    horizon: int,
    replicates: int,
    n_jobs: int,
) -> fb.Comparison:
    return fb.compare(
        policies, make_env, horizon, replicates=replicates, n_jobs=n_jobs, progress=False, rng=0
    )


def _estimate_regret(
    make_policy: PolicyFactory, make_env: EnvironmentFactory, horizon: int, replicates: int, n_jobs: int
) -> RegretEstimate:
    mean, half_width = _compare_policies({"": make_policy}, make_env, horizon, replicates, n_jobs).band("")
    return RegretEstimate(mean[-1], half_width[-1])


def measure_rates(config: StudyConfig) -> list[RateCurve]:
    """Measure the worst-case regret of UCB-Meta against the horizon, with two controls."""
    curves = [_measure_rate_curve(config, f"alpha = {alpha:g}", alpha, alpha) for alpha in RATES_ALPHAS]
    return [
        *curves,
        _measure_rate_curve(config, "alpha = 2 on alpha = 0.5 (control)", alpha=0.5, assumed_alpha=2),
        _measure_rate_curve(config, "uniform sampling (control)", alpha=2, assumed_alpha=None),
    ]


def _measure_rate_curve(
    config: StudyConfig, name: str, alpha: float, assumed_alpha: float | None
) -> RateCurve:
    """Measure UCB-Meta with `assumed_alpha`, or uniform sampling if that is None, on `alpha`-smooth bumps."""
    facts = problems.bump(alpha=alpha, width=1).facts  # they are the same for all widths
    options: dict[str, Any] = facts | {"alpha": assumed_alpha, "noise": RATES_NOISE}
    regrets = []
    for horizon in map(round, config.rates_horizons):
        make_policy = (
            partial(fb.Uniform, UNIT_INTERVAL)
            if assumed_alpha is None
            else partial(fb.UCBMeta, UNIT_INTERVAL, horizon=horizon, **options)
        )
        regrets.append(_find_worst_regret_over_widths(config, make_policy, alpha, horizon))
    return RateCurve(name, alpha, assumed_alpha != alpha, config.rates_horizons, regrets)


def _find_worst_regret_over_widths(
    config: StudyConfig, make_policy: PolicyFactory, alpha: float, horizon: int
) -> RegretEstimate:
    """Halve the bump's height until its largest possible regret, height * horizon, cannot be the worst."""
    worst = RegretEstimate(0, 0)
    height = 1.0
    while height * horizon > worst.mean:
        make_env = partial(problems.bump, alpha=alpha, width=height ** (1 / alpha), noise=RATES_NOISE)
        regret = _estimate_regret(make_policy, make_env, horizon, config.rates_replicates, config.n_jobs)
        worst = max(worst, regret)
        height /= 2
    return worst


def measure_trade_off(config: StudyConfig) -> TradeOff:
    """Measure regret on smooth functions against regret on rough ones, as one parameter varies."""
    horizon = config.trade_off_horizon
    families = [theory.hard_family(SOBOLEV_ORDER, SOBOLEV_RADIUS, regret) for regret in SMOOTH_REGRET_TARGETS]

    def find_worst_regret(make_policy: PolicyFactory, *, is_rough: bool) -> RegretEstimate:
        factories = (partial(_make_hard_instance, family, is_rough) for family in families)
        return max(
            _estimate_regret(make_policy, make_env, horizon, config.replicates, config.n_jobs)
            for make_env in factories
        )

    def measure_point(make_policy: PolicyFactory, parameter: float) -> TradeOffPoint:
        make_policy = partial(make_policy, horizon, parameter)
        smooth = find_worst_regret(make_policy, is_rough=False)
        rough = find_worst_regret(make_policy, is_rough=True)
        return TradeOffPoint(parameter, smooth, rough)

    corral_name = "Corral over {} and {} bins, by learning rate".format(*CORRAL_BIN_COUNTS)
    sweeps: list[tuple[str, PolicyFactory, Any]] = [
        ("UCB-Meta, by number of bins", _make_binned_policy, BIN_COUNTS),
        (corral_name, _make_corral_policy, LEARNING_RATES),
    ]
    curves = {
        name: [measure_point(make_policy, parameter) for parameter in parameters[:: config.parameter_stride]]
        for name, make_policy, parameters in sweeps
    }
    return TradeOff(horizon, curves)


def _make_hard_instance(
    family: theory.HardFamily, is_rough: bool, rng: np.random.Generator
) -> fb.Environment:
    """Return the family's smooth function, or a rough one with its narrow bump in a random slot."""
    height, slot_count = family
    slot_index = int(rng.integers(1, slot_count + 1)) if is_rough else 0
    return problems.hidden_bump(
        height=height, slot_count=slot_count, slot_index=slot_index, noise=TRADE_OFF_NOISE
    )


def _make_binned_policy(horizon: int, bin_count: float, rng: np.random.Generator) -> fb.Policy:
    return fb.UCBMeta(
        UNIT_INTERVAL,
        alpha=0.5,  # a function in the Sobolev ball of order 1 has this Hölder exponent
        holder_constant=SOBOLEV_RADIUS,
        noise=TRADE_OFF_NOISE,
        reward_range=(0, 1),
        horizon=horizon,
        bins=round(bin_count),
        rng=rng,
    )


def _make_corral_policy(horizon: int, learning_rate: float, rng: np.random.Generator) -> fb.Policy:
    bases = [_make_binned_policy(horizon, bin_count, rng) for bin_count in CORRAL_BIN_COUNTS]
    return fb.Corral(
        bases,
        horizon=horizon,
        reward_range=(0, 1),
        noise=TRADE_OFF_NOISE,
        learning_rate=learning_rate,
        rng=rng,
    )


def measure_masters(config: StudyConfig) -> dict[float, fb.Comparison]:
    """Compare each master with the base that knows the Matérn smoothness, for each true nu."""
    horizon = config.masters_horizon
    make_master: PolicyFactory = partial(
        fb.AdaptiveMatern,
        UNIT_INTERVAL,
        nus=MASTERS_NUS,
        norm_bounds=1,
        length_scale=MASTERS_LENGTH_SCALE,
        noise=MASTERS_NOISE,
        horizon=horizon,
    )
    comparisons = {}
    for nu in MASTERS_NUS:
        kernel = fb.kernels.Matern(nu, MASTERS_LENGTH_SCALE)
        policies: dict[str, PolicyFactory] = {
            name: partial(make_master, master=name) for name in MASTER_NAMES
        }
        policies["knows nu"] = partial(
            fb.UCBMeta.for_matern, UNIT_INTERVAL, kernel=kernel, norm_bound=1, noise=MASTERS_NOISE
        )
        make_env = partial(problems.random_rkhs, 1, kernel=kernel, noise=MASTERS_NOISE)
        comparisons[nu] = _compare_policies(policies, make_env, horizon, config.replicates, config.n_jobs)
    return comparisons
