"""The boundary between policies written in Python and policies with a compiled engine."""

import pytest

import fastbandit as fb
from tests.support.policy_cases import POLICIES


@pytest.mark.parametrize("hook", ["choose", "learn", "forget", "restart"])
def test_subclass_of_built_in_policy_cannot_override_hook(hook):
    with pytest.raises(TypeError, match=f"Subclass overrides {hook}, which .* LinUCB never calls"):
        type("Subclass", (fb.LinUCB,), {hook: lambda self, *_: None})


def test_mixin_cannot_override_hook_of_built_in_policy():
    mixin = type("Mixin", (), {"learn": lambda self, *_: None})
    with pytest.raises(TypeError, match="overrides learn"):
        type("Subclass", (mixin, fb.UCBMeta), {})


@pytest.mark.parametrize(
    ("hook", "arguments", "alternative"),
    [
        ("choose", [None], "ask"),
        ("learn", [[0, 0, 0], 1, None], "tell or observe"),
        ("forget", [[0, 0, 0], None], "cancel"),
        ("restart", [10], "Doubling"),
    ],
)
def test_hook_of_built_in_policy_names_public_alternative(hook, arguments, alternative):
    with pytest.raises(TypeError, match=f"LinUCB has a compiled engine; use {alternative}"):
        getattr(POLICIES["linear"](rng=0), hook)(*arguments)
