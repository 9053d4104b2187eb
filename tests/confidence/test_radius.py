import math

import numpy as np
import pytest

from fastbandit._confidence.radius import Radius, compute_default_ridge
from fastbandit._confidence.regret_bounds import compute_max_log_det_ratio, compute_ucb_regret_bound


@pytest.mark.parametrize(
    ("option", "expected"),
    [("tight", math.sqrt(0.25 * (7 + 2) + 4 * 9)), ("published", 0.5 * math.sqrt(7 + 2) + 2 * 3), (1.5, 1.5)],
)
def test_radius_matches_formula(option, expected):
    radius = Radius.from_option(option, noise=0.5, norm_bound=3, ridge=4, delta=1 / math.e)
    assert radius.evaluate(7) == pytest.approx(expected)


def test_radius_with_published_scale_depends_only_on_count():
    radius = Radius(0, 0, 0, published_scale=2, delta=0.1)
    assert radius.evaluate(7, count=9) == pytest.approx(math.sqrt(2 * math.log(10) * math.log(4000)))


def test_default_ridge_minimizes_tight_radius_after_many_rounds():
    def compute_radius(ridge):
        log_det_ratio = compute_max_log_det_ratio(1e9, 5, 1, ridge)
        return Radius.from_option("tight", 0.3, 2, ridge, 0.05).evaluate(log_det_ratio)

    ridge = compute_default_ridge(0.3, 2, 5, 1)
    assert compute_radius(ridge) < min(compute_radius(0.99 * ridge), compute_radius(1.01 * ridge))


def test_regret_bound_covers_sum_of_widths_when_widest_arm_is_always_selected():
    design = 0.5 * np.eye(4)
    regret = 0
    for _ in range(400):
        variances = np.diag(np.linalg.inv(design))
        regret += min(2 * 0.7 * math.sqrt(variances.max()), 2)
        design += np.diag(np.eye(4)[variances.argmax()])
    log_det_ratio = compute_max_log_det_ratio(400, 4, 1, 0.5)
    assert log_det_ratio == pytest.approx(np.linalg.slogdet(design / 0.5).logabsdet)
    assert regret < compute_ucb_regret_bound(400, log_det_ratio, 0.7, 2) < 3 * regret
