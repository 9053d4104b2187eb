"""The tuning constants of `AutoBandit`. All are empirical, and all affect its actions.

Distances from a region's mean are Mahalanobis distances divided by sqrt(d), so a typical sample of the region
is at distance 1. Latent values are in units of `MeanLink.scale`.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Config:
    # Space-filling design: initial_design_offset + 2 d points, and by round t
    # early_design_rate t^(1/3) / d + min(late_design_rate t, max_design_rate t^(1/3)) more.
    initial_design_offset: int = 3
    early_design_rate: float = 1.3
    late_design_rate: float = 0.002
    max_design_rate: float = 10.0
    min_fallback_design_size: int = 100
    min_fallback_cell_size: int = 10

    # Reward statistics
    max_truncated_count: int = 2  # more extreme rewards than this are a recurring event
    outlier_ratio: float = 5.0  # of an outlier to the next largest deviation and to the spread of the means
    isolation_ratio: float = 20.0  # of a single reward's lead to the range of the next best ones
    noise_margin: float = 3.0  # standard errors by which a row's mean may differ from its expectation
    min_repeat_count: float = 1.5  # degrees of freedom for the noise estimate,
    repeat_fraction: float = 0.02  # and the additional ones per action in the region
    pooled_noise_weight: float = 4.0  # in an action's noise variance, as a number of extreme rewards
    max_dof_per_action: int = 20
    rows_per_discrete_value: int = 5  # or more, if the rewards count as discrete

    # Link
    linear_range: float = 12.0  # latent units below the best mean within which the link is nearly linear
    relative_misfit: float = 0.15  # standard deviation of the model's error, as a fraction of the gap

    # Surrogate
    inducing_count: int = 96
    inducing_count_per_axis: int = 20  # for the champion under simple regret, if that is more,
    max_inducing_count: int = 256  # up to this limit
    min_row_limit: int = 2000  # rows in one fit, unless the next field allows more
    rewards_per_row: int = 8
    max_squared_distance: float = 9.0  # of the rows in a fit
    core_squared_distance: float = 2.0  # of the rows that set the link's scale, and of the local search
    max_cross_term_dim: int = 24
    initial_newton_steps: int = 6

    # Medians of the log-normal priors of `hyperparameters`, and standard deviations of their logarithms
    linear_variance: float = 0.1
    quadratic_variance: float = 0.08
    smooth_variance: float = 0.7  # divided by d
    rough_variance: float = 0.08  # divided by d
    nugget_variance: float = 0.001
    distance_variance: float = 0.001
    noise_variance: float = 0.007
    length_scale: float = 0.55  # multiplied by d^(1/3)
    min_signal_ratio: float = 0.2  # to the noise, of the prior's scale
    log_variance_std: float = 2.1
    log_length_std: float = 0.7
    log_relevance_std: float = 0.5

    # Region
    initial_std: float = 0.25
    max_std: float = 0.3
    min_std: float = 1e-9
    step_size: float = 0.5  # of one update under simple regret,
    cumulative_step_size: float = 1.3  # under cumulative regret,
    restart_step_size: float = 1.0  # of a local restart or an update without new samples,
    annealing_step_size: float = 0.8  # and of an annealing restart
    expansion_rate: float = 0.15
    contraction_rate: float = 0.5  # where the variation is below the model's resolution
    noise_temperature: float = 1.0  # multiplies the noise variance per axis
    momentum: float = 0.4  # weight of the mean's step in the covariance
    recentering_rate: float = 0.2  # of the mean's step toward the best action, under cumulative regret
    min_precision_ratio: float = 0.6
    posterior_draw_count: int = 16

    # Candidates and acquisition
    candidate_count: int = 96
    evaluated_candidate_count: int = 16
    narrowing_range: float = 0.8  # of the log width of the candidates around the maximizer
    min_global_squared_distance: float = 3.0  # of a global candidate from the champion
    max_batch_actions: int = 200
    target_count: int = 40
    simple_inflation: float = 1.2  # of posterior standard deviations, in the expected improvement
    cumulative_inflation: float = 1.6
    global_inflation: float = 1.0
    regret_per_improvement: float = 3.0  # expected simple regret over the largest expected improvement
    horizon_discount: float = 0.06  # the fraction of the remaining rounds over which information pays,
    global_horizon_discount: float = 0.05  # and that for a global step
    min_regret_rate: float = 4.0  # bounds the expected simple regret from below, in noise d / sqrt(t),
    max_regret_rate: float = 1.5  # and from above, in link scales d / sqrt(t)
    opportunity_cost: float = 2.0  # multiplies the expected simple regret in the cost of a round
    replay_rate: float = 2.0  # regret for testing a truncated gain, in link scales per sqrt(t)
    succession_z_score: float = 0.5  # by which a global action must lead, to replace the champion
    min_successor_support: float = 2.5  # rewards that its estimate must be worth
    contradiction_z_score: float = 2.0  # of an action's mean above the surrogate, for it to be repeated
    surprise_z_score: float = 3.0
    follow_up_count: int = 6

    # Schedule
    batch_per_axis: float = 0.5
    simple_growth: float = 0.025  # of a batch, as a fraction of the region's rounds so far
    restart_growth: float = 0.003  # of a local restart's batch, as a fraction of all rounds so far
    cumulative_growth: float = 0.17  # of a period, as a fraction of all rounds so far
    late_growth: float = 0.15  # is added to it,
    late_round: float = 3e4  # half of it by this round
    growth_decay_round: float = 1e8  # from which that fraction tends to 0, as the guarantee requires
    exploitation_growth: float = 8.0  # rounds per reward that the best action's estimate is worth,
    min_exploitation_fraction: float = 0.02  # but at least this fraction of the period
    simple_lookahead: int = 2  # the remaining rounds without a horizon, per round so far,
    cumulative_lookahead: int = 5  # and that under cumulative regret
    restart_rounds_per_axis: int = 60  # before which no challenger starts
    noiseless_rounds_per_axis: int = 100  # planned as under simple regret, if no repeat has differed
    global_fraction: float = 0.7  # of the rounds, divided by 1 + d^2,
    champion_fraction: float = 0.3  # and once challengers run
    max_annealing_fraction: float = 0.75  # of the remaining rounds,
    half_annealing_dim: float = 2.0  # half of it with this many axes
    annealing_step_offset: int = 30
    annealing_steps_per_axis: int = 5
    restart_step_count: int = 20
    min_restart_step_count: int = 4  # before a restart is abandoned,
    max_restart_gap: float = 5.0  # if it is this many of its link scales below the champion
    restart_std: float = 0.07  # per unit of the global surrogate's length scale
    narrow_restart_std: float = 0.015  # at a peak that the global surrogate does not resolve
    catch_up_step_count: int = 15
    final_fraction: float = 0.12  # of the horizon, in which only the champion is refined

    # Reporting
    selection_z_score: float = 1.4
    interval_z_score: float = 2.5


CONFIG = Config()
