import inspect
import re
from pathlib import Path

import fastbandit as fb
from fastbandit._serialization import registry

ABSTRACT_CLASSES = {"Kernel", "Link", "Loss", "Noise", "Policy", "Tail"}


def get_exported_classes(*modules):
    exports = {name: getattr(module, name) for module in modules for name in module.__all__}
    return {
        name: cls for name, cls in exports.items() if inspect.isclass(cls) and name not in ABSTRACT_CLASSES
    }


def test_every_exported_policy_is_registered_under_its_name():
    policies = {name: cls for name, cls in get_exported_classes(fb).items() if issubclass(cls, fb.Policy)}
    assert registry.get_policies() == policies


def test_every_exported_component_is_registered_under_its_name():
    components = get_exported_classes(fb.kernels, fb.links, fb.losses, fb.noise, fb.tails)
    components |= {"ConfidenceSequence": fb.ConfidenceSequence, "Integer": fb.Integer, "Real": fb.Real}
    assert registry.get_components() == components


def test_subclass_does_not_inherit_registration():
    assert registry.get_registered_name(fb.LinUCB) == "LinUCB"
    assert registry.get_registered_name(type("LinUCB", (fb.LinUCB,), {})) is None


def test_specification_lists_registered_names():
    page = (Path(__file__).parents[2] / "docs/reference/format.md").read_text(encoding="utf-8")
    section = page.partition("## Class names")[2].partition("\n## ")[0]
    documented = re.findall(r"`(\w+)`", "".join(re.findall(r"^\|.*", section, re.MULTILINE)))
    categories = registry.Category.__value__.__args__
    assert sorted(documented) == sorted(registry.get_classes(*categories))
