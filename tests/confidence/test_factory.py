import math

import pytest

import fastbandit as fb
from fastbandit import losses, tails

HEAVY_OFUL = {
    "loss": "huber",
    "tail": tails.FiniteVariance(1),
    "radius": "published",
    "max_norm": 1,
    "horizon": 100,
}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tail": tails.FiniteVariance(1)}, "requires an exponential tail bound"),
        ({"tail": tails.Canonical()}, "logistic or Poisson link"),
        ({"tail": tails.SubGamma()}, "logistic or Poisson link"),
        ({"tail": tails.Canonical(), "link": "poisson", "max_norm": 50}, "at most 200 .* max_norm=50"),
        ({"tail": tails.SubGamma(1), "radius": "published"}, "positive max_norm"),
        (
            {"tail": tails.Canonical(), "link": "logistic", "radius": "published", "max_norm": 100},
            "link derivative of at least 1e-100",
        ),
        (HEAVY_OFUL | {"loss": "catoni_wide"}, "only published radius"),
        (HEAVY_OFUL | {"loss": losses.Huber(1)}, "only published radius"),
        (HEAVY_OFUL | {"link": "logistic"}, "only published radius"),
        (HEAVY_OFUL | {"tail": tails.SubGaussian(1)}, "only published radius"),
        (HEAVY_OFUL | {"horizon": None}, "positive horizon"),
        (HEAVY_OFUL | {"max_norm": 0}, "positive max_norm"),
    ],
)
def test_invalid_combination_is_rejected_with_reason(options, message):
    with pytest.raises(ValueError, match=message):
        fb.ConfidenceSequence(3, norm_bound=5, **options)


@pytest.mark.parametrize(
    ("options", "state_type", "ridge"),
    [
        ({"tail": tails.SubGaussian(0.5)}, "ridge_ellipsoid", 3 * 0.25 / 4),
        ({"tail": tails.SubGaussian(0.5), "radius": "published"}, "ridge_ellipsoid", 1),
        ({"tail": tails.SubGaussian(0.5), "loss": "huber"}, "one_pass_ellipsoid", 3 * 0.25 / 4),
        ({"tail": tails.SubGamma(2), "link": "logistic", "radius": 1}, "one_pass_ellipsoid", 3 * 8 / 4),
        ({"tail": tails.SubGamma(2), "radius": "published", "max_norm": 1}, "refit_ellipsoid", 1),
        (HEAVY_OFUL, "heavy_oful_ellipsoid", 3 / 4),
    ],
)
def test_combination_selects_specified_ellipsoid_and_default_ridge(options, state_type, ridge):
    snapshot = fb.ConfidenceSequence(3, norm_bound=2, **options)._get_snapshot()
    assert snapshot["ellipsoid"]["type"] == state_type
    assert math.isclose(snapshot["derived"]["ridge"], ridge)
