import math

import numpy as np
import pytest
from scipy import special

from fastbandit.links import CustomLink, Identity, Link, Log, Logistic
from tests.support.differentiation import differentiate

PREDICTORS = np.linspace(-9, 9, 37)


def test_logistic_mean_matches_scipy_without_overflow():
    np.testing.assert_allclose(Logistic().mean(80 * PREDICTORS), special.expit(80 * PREDICTORS), atol=1e-300)


@pytest.mark.parametrize("link", [Identity(), Logistic(), Log()], ids=repr)
def test_slope_matches_numerical_derivative(link):
    np.testing.assert_allclose(link.slope(PREDICTORS), differentiate(link.mean, PREDICTORS), rtol=1e-5)


@pytest.mark.parametrize("link", [Identity(), Logistic(), Log()], ids=repr)
@pytest.mark.parametrize(("low", "high"), [(-3, -1), (-1, 2), (1, 3)])
def test_slope_range_matches_grid_search(link, low, high):
    slopes = link.slope(np.linspace(low, high, 301))
    assert link._compiled.get_slope_range(low, high) == pytest.approx((slopes.min(), slopes.max()))


@pytest.mark.parametrize(
    ("function", "derivative", "message"),
    [
        (math.sinh, math.cosh, "below steepest=0.0 .* at z=-5"),
        (lambda z: z**3, lambda z: 3 * z**2, "positive at 0.* got 0"),
        (lambda z: -z, lambda z: -1, "nonnegative, got 5.0 and -1.0 at z=-5.0"),
    ],
)
def test_custom_link_rejects_invalid_derivative(function, derivative, message):
    with pytest.raises(ValueError, match=message):
        CustomLink(function=function, derivative=derivative, steepest=0)


def test_base_link_is_abstract():
    with pytest.raises(TypeError, match="abstract"):
        Link()
