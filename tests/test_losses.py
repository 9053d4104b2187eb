import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from fastbandit.losses import CatoniNarrow, CatoniWide, CustomLoss, Huber, Loss, PseudoHuber, Squared
from tests.support.differentiation import differentiate

LOSSES = [Squared(), Huber(2), PseudoHuber(2), CatoniNarrow(2), CatoniWide(2)]


@pytest.mark.parametrize("loss", LOSSES, ids=repr)
@given(z=st.floats(-30, 30).filter(lambda z: abs(abs(z) - 2) > 1e-3))
def test_score_and_curvature_match_numerical_derivatives(loss, z):
    assert loss.score(z) == pytest.approx(differentiate(loss.value, z), abs=1e-6)
    assert loss.curvature(z) == pytest.approx(differentiate(loss.score, z), abs=1e-6)


@pytest.mark.parametrize("loss", LOSSES, ids=repr)
def test_value_is_zero_at_origin_and_continuous_at_scale(loss):
    assert loss.value(0) == 0
    assert loss.value(2 + 1e-9) == pytest.approx(loss.value(2 - 1e-9))


def test_huber_losses_match_scipy():
    z = np.linspace(-9, 9, 37)
    np.testing.assert_allclose(Huber(2).value(z), special.huber(2, z))
    np.testing.assert_allclose(PseudoHuber(2).value(z), special.pseudo_huber(2, z))


def test_catoni_scores_match_their_definitions():
    z = np.linspace(0, 3, 13)
    clipped = np.minimum(z, 1)
    np.testing.assert_allclose(CatoniWide().score(z), np.log(1 + z + z**2 / 2))
    np.testing.assert_allclose(CatoniNarrow().score(z), -np.log(1 - clipped + clipped**2 / 2))


@pytest.mark.parametrize(
    ("score", "message"),
    [
        (abs, "must be odd"),
        (math.sin, "nondecreasing"),
        (lambda z: -z, "positive"),
        (lambda z: 2 * z, r"at most z .*got 0\.002 at z=0\.001"),
    ],
)
def test_custom_loss_rejects_invalid_score(score, message):
    with pytest.raises(ValueError, match=message):
        CustomLoss(unit_value=abs, unit_score=score, unit_curvature=math.cos)


def test_base_loss_is_abstract():
    with pytest.raises(TypeError, match="abstract"):
        Loss()
