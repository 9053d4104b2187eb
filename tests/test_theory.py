import math

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

import fastbandit as fb
from fastbandit import problems, theory
from tests.support.assertions import compute_miss_rate

SMOOTHNESS = st.floats(0.1, 5)


@given(SMOOTHNESS, SMOOTHNESS, st.integers(1, 6))
def test_exponents_match_published_expressions(a, r, d):
    undersmooth_exponent = (d**2 + 2 * r * d + r * a) / ((d + 2 * r) * (d + a))
    assert theory.corral_exponent(a, r, d) == pytest.approx(
        undersmooth_exponent if a < r else (d + r) / (d + 2 * r)
    )
    assert theory.gp_ucb_exponent(a) == pytest.approx((a + 1.5) / (2 * a + 1))
    beta = theory.minimax_exponent(a)
    assert theory.rbbe_exponent(a) == pytest.approx(4 * beta - 2 * beta**2 - 1)
    assert beta <= theory.adaptation_lower_exponent(a, r) <= theory.corral_exponent(a, r) < 1


@pytest.mark.parametrize("compute_exponent", [theory.adaptation_lower_exponent, theory.corral_exponent])
def test_exponents_reject_nonpositive_tuned_for(compute_exponent):
    with pytest.raises(ValueError, match="tuned_for must be above 0, got -1"):
        compute_exponent(1, -1)


def test_bump_seminorm_matches_reference_values():
    squares = [(theory.bump_seminorm(order) / np.e) ** 2 for order in (1, 2, 3, 4)]
    assert squares == pytest.approx([0.409587, 10.8343, 3202.91, 4.73293e6], rel=1e-5)


@pytest.mark.parametrize(("order", "seminorm", "regret"), [(1, 3, 2), (1, 0.5, 20), (2, 500, 3), (3, 1e6, 1)])
def test_hard_family_has_largest_slot_count_within_sobolev_ball(order, seminorm, regret):
    family = theory.hard_family(order, seminorm, regret)
    x, step = np.linspace(0, 1, 800 * family.slot_count + 1, retstep=True)

    def compute_seminorm(slot_count):
        problem = problems.hidden_bump(height=family.height, slot_count=slot_count, slot_index=2)
        values = problem._compute_means(x[:, None])
        assert values.max() <= problem.best == family.height
        return np.sqrt(step * np.sum((np.diff(values, order) / step**order) ** 2))

    assert compute_seminorm(family.slot_count) <= seminorm < compute_seminorm(family.slot_count + 1) * 1.005
    assert 2 * family.height * regret / family.slot_count <= 1 / 16  # a condition of the proof
    assert theory.adaptation_lower_bound(order, seminorm, regret, 800) == pytest.approx(100 * family.height)


def test_hard_family_rejects_fewer_than_two_slots():
    with pytest.raises(ValueError, match=r"at least 2 slots, got 0 with seminorm=0\.01"):
        theory.hard_family(1, 0.01, 1)


def test_adaptation_lower_bound_decreases_at_published_rate():
    ratio = theory.adaptation_lower_bound(2, 100, 1000, 10**6) / theory.adaptation_lower_bound(
        2, 100, 100, 10**6
    )
    assert ratio == pytest.approx(10 ** (-1.5 / 2.5))


@pytest.mark.parametrize("alpha", [0.5, 1, 2, 3])
def test_bump_holder_constant_is_tight_for_every_width(alpha):
    for width in (1, 0.03):
        problem = problems.bump(alpha=alpha, width=width, rng=0)
        x, step = np.linspace(-width, width, 4001, retstep=True)
        values = problem._compute_means((problem.argmax + x)[:, None])
        slopes = np.gradient(values, step)
        terms = [values, slopes, np.gradient(slopes, step) / 2][: int(np.ceil(alpha))]
        max_quotient = max(
            np.abs(values[k:] - sum(term[:-k] * (k * step) ** n for n, term in enumerate(terms))).max()
            / (k * step) ** alpha
            for k in (12, 25, 50, 100, 200, 400, 600, 800)
        )
        assert 0.8 < max_quotient / problem.facts["holder_constant"] <= 1


@pytest.mark.parametrize("nu", [0.5, 0.8, 1.5, 2, 2.5])
def test_matern_holder_constant_matches_norm_of_taylor_remainder(nu):
    kernel = fb.kernels.Matern(nu, 0.6)
    policy = fb.UCBMeta.for_matern(fb.Box([(0, 3)]), kernel=kernel, norm_bound=2, noise=0.1)
    alpha = policy.alpha
    inverse_scale = math.sqrt(2 * nu) / 0.2  # in the unit interval
    normalizer = 2 * math.sqrt(math.pi) * math.gamma(nu + 0.5) / math.gamma(nu) * inverse_scale ** (2 * nu)

    def compute_max_remainder(distance):
        def compute_integrand(log_u):
            u = mpmath.exp(log_u)
            taylor = sum((1j * u) ** k / math.factorial(k) for k in range(math.ceil(alpha)))
            spectral_density = normalizer * (inverse_scale**2 + (u / distance) ** 2) ** (-nu - 0.5)
            return float(abs(mpmath.expj(u) - taylor) ** 2 * spectral_density * u / distance)

        with mpmath.workdps(60):
            integral, _ = quad(compute_integrand, -20, 6, limit=400, epsabs=0, epsrel=1e-3)
        return 2 * math.sqrt(integral / math.pi)

    quotients = [compute_max_remainder(r) / r**alpha / policy.holder_constant for r in (1e-4, 0.02, 1)]
    assert (0.9 if alpha == nu else 0.4) < max(quotients) <= 1
    assert policy.reward_range == (-2, 2)


def test_matern_holder_parameters_give_ucb_meta_coverage_and_low_regret():
    kernel = fb.kernels.Matern(1.5, 0.2)
    problem = problems.random_rkhs(1, kernel=kernel, rng=1)
    points = np.linspace(0, 1, 200)
    means = np.array([problem.mean(x) for x in points])

    def make_policy(seed):
        return fb.UCBMeta.for_matern(problem.space, kernel=kernel, norm_bound=1, noise=0.1, rng=seed)

    assert compute_miss_rate(make_policy, problem, points, means, 20) <= 0.05
    assert fb.simulate(make_policy(0), problem, 10**6, rng=0).regret[-1] < 10**4
