import math

import pytest

from fastbandit.tails import CustomTail, FiniteVariance, SubGamma, SubGaussian, SubPoisson, Tail


@pytest.mark.parametrize(
    ("tail", "compute_cgf"),
    [
        (SubGaussian(2), lambda s: 2 * s**2),
        (SubGamma(3, 0.5), lambda s: 3 * s**2 / (2 - s) if s < 2 else math.inf),
        (SubPoisson(3, 0.5), lambda s: 12 * (math.expm1(s / 2) - s / 2)),
        (SubPoisson(), lambda s: 0.25 * (math.expm1(s) - s)),
        (FiniteVariance(1), lambda s: math.inf),
        (CustomTail(log_mgf=lambda s: s**2 + s**4, variance=2), lambda s: s**2 + s**4),
    ],
    ids=["sub-gaussian", "sub-gamma", "sub-poisson", "link variance", "finite variance", "custom"],
)
@pytest.mark.parametrize("tilt", [1e-4, 0.1, 1.5, 4])
def test_compiled_bound_matches_documented_condition(tail, compute_cgf, tilt):
    bound = tail._compiled.get_variance(slope=0.25) * tail._compiled.get_cgf_ratio(tilt) * tilt**2 / 2
    assert bound == pytest.approx(compute_cgf(tilt), rel=1e-5, abs=0)


@pytest.mark.parametrize("log_mgf", [lambda s: s, lambda s: math.inf])
def test_custom_tail_rejects_invalid_bound(log_mgf):
    with pytest.raises(ValueError, match="must be finite near 0 and nondecreasing"):
        CustomTail(log_mgf=log_mgf, variance=1)


def test_base_tail_is_abstract():
    with pytest.raises(TypeError, match="abstract"):
        Tail()
