import numpy as np
import pytest
from matplotlib import pyplot as plt

import fastbandit as fb
from fastbandit.plotting import plot_comparison, plot_model, plot_weights
from tests.support.environments import PARABOLA_ENV, POLICY_FACTORIES
from tests.support.policy_cases import BOX_1D, MIXED_BOX, POLICIES, make_ucb_meta

MIXED_ENV = fb.Environment(MIXED_BOX, mean=lambda x: x["depth"] / 8)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def get_legend_labels(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_plot_comparison_shows_names_verbatim():
    names = ["_underscore", "$1 or $2"]  # matplotlib would hide the first, and parse the second
    policies = dict(zip(names, POLICY_FACTORIES.values(), strict=True))
    ax = plot_comparison(fb.compare(policies, PARABOLA_ENV, 20, replicates=2, rng=0))
    assert get_legend_labels(ax) == names
    assert not any(text.get_parse_math() for text in ax.get_legend().get_texts())


def test_plot_model_in_one_dimension_shows_estimate_and_actions():
    policy = make_ucb_meta(BOX_1D)(rng=0)
    history = fb.simulate(policy, PARABOLA_ENV, 300, history=True, rng=0).history
    [ax] = plot_model(policy, history).axes
    x, y = ax.lines[0].get_data()
    np.testing.assert_allclose(y, policy.predict(x)[0])
    average_rewards = history.to_frame().groupby("x0").reward.mean().reset_index()
    np.testing.assert_allclose(ax.collections[-1].get_offsets(), average_rewards)


def test_plot_model_in_two_dimensions_uses_names_and_scales_of_axes():
    policy = make_ucb_meta(MIXED_BOX)(rng=0)
    ax = plot_model(policy, fb.simulate(policy, MIXED_ENV, 300, history=True).history).axes[0]
    assert (ax.get_xlabel(), ax.get_xscale()) == ("rate", "log")
    assert (ax.get_ylabel(), ax.get_yscale()) == ("depth", "linear")
    assert ax.collections[0].get_array().shape == (8, 70)


@pytest.mark.parametrize(
    "make_policy", [POLICIES["linear"], make_ucb_meta(fb.Box([(0, 1)] * 3)), lambda: fb.Uniform(BOX_1D)]
)
def test_plot_model_rejects_unsupported_policy(make_policy):
    with pytest.raises(ValueError, match="one or two axes"):
        plot_model(make_policy())


def test_plot_weights_labels_each_base():
    policy = POLICIES["corral"](0)
    fb.simulate(policy, MIXED_ENV, 500)
    assert get_legend_labels(plot_weights(policy)) == ["0: UCBMeta", "1: Greedy", "2: Constant"]
    assert get_legend_labels(plot_weights(policy, names=np.array(["a", "b", "c"]))) == ["a", "b", "c"]
