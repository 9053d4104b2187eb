"""From format version 2 to version 3, which renamed most keys and added type tags and derived values.

A version 2 state has no type tag, so its set of keys identifies it. Each family module maps such sets to
converters in `CONVERTERS`. A converter receives a dict whose nested states are already converted, and returns
its version 3 form. A dict without a converter is unchanged.

The same table applies to the outermost dict of a checkpoint's content, of each finished run of a comparison,
and of the manifest's metadata.
"""

from typing import Any

from fastbandit._serialization.migrations.v2_to_v3 import (
    auto,
    common,
    holder,
    kernel,
    linear,
    selection,
    simulation,
)

type State = dict[str, Any]

FAMILIES = (auto, common, holder, kernel, linear, selection, simulation)
CONVERTERS = {keys: convert for family in FAMILIES for keys, convert in family.CONVERTERS.items()}

RENAMED_CLASSES = {"OneBin": "SingleBinUCB"}
RENAMED_PARAMETERS = {"OneBin": {"position": "bin_index"}}
AXIS_CLASSES = ("Real", "Integer")  # version 2 encoded their instances as bare constructors


def upgrade_manifest(manifest: State) -> State:
    """Convert the keys, the metadata, and the tags and class names of the encoded content."""
    metadata = manifest["label"]
    return {
        "format": manifest["format"],
        "version": 3,
        "kind": manifest["kind"],
        "metadata": None if metadata is None else _convert_dict(metadata),
        "content": _upgrade_encoding(manifest["content"]),
        "objects": manifest["objects"],
    }


def upgrade_content(content: Any, kind: str) -> Any:
    """Convert the decoded content of a file."""
    if kind == "checkpoint":
        return _convert_dict(
            {
                "loop": _convert_tree(content["loop"]),
                "offers": _convert_tree(content["offers"]),
                "policy": upgrade_snapshot(content["policy"]),
            }
        )
    return [_convert_dict(run) for run in content] if kind == "comparison" else content


def upgrade_snapshot(snapshot: State) -> State:
    """Convert the snapshot of a policy, with those of its bases, or of a confidence sequence."""
    if "engine" not in snapshot:  # a confidence sequence
        return {"ellipsoid": _convert_tree(snapshot), "derived": {}}
    observation_count, observation_sum = snapshot["observed"]
    upgraded = {
        "bases": [upgrade_snapshot(base) for base in snapshot["children"]],
        "attributes": snapshot["attributes"],
        "engine": _convert_tree(snapshot["engine"]),
        "random_stream": _convert_tree(snapshot["stream"]),
        "trial_count": snapshot["asked"],
        "observation_count": observation_count,
        "observation_sum": observation_sum,
        "pending_ids": snapshot["trial_ids"],
        "pending_arms": snapshot["trial_arms"],
        "pending_records": snapshot["trial_records"],
    }
    if "share" in snapshot:  # a built-in policy
        upgraded["horizon"] = snapshot["horizon"]
        upgraded["delta_fraction"] = snapshot["share"]
        upgraded["derived"] = holder.recover_derived_values(snapshot)
    if "earlier" in snapshot:  # Doubling
        upgraded["previous_recommendation"] = snapshot["earlier"]
    return upgraded


def _convert_dict(state: State) -> State:
    convert = CONVERTERS.get(frozenset(state))
    return state if convert is None else convert(state)


def _convert_tree(node: Any) -> Any:
    """Convert every dict in `node`, children first."""
    if isinstance(node, list):
        return [_convert_tree(item) for item in node]
    if isinstance(node, dict):
        return _convert_dict({key: _convert_tree(item) for key, item in node.items()})
    return node


def _upgrade_encoding(node: Any) -> Any:
    if isinstance(node, list):
        return [_upgrade_encoding(item) for item in node]
    if not isinstance(node, dict):
        return node
    [(tag, body)] = node.items()
    if tag == "fields":
        return {"fields": {key: _upgrade_encoding(item) for key, item in body.items()}}
    if tag == "recipe":
        return _upgrade_constructor(*_upgrade_encoding(body))
    return {"instance" if tag == "built" else tag: _upgrade_encoding(body)}


def _upgrade_constructor(cls: Any, parameters: State) -> State:
    if not isinstance(cls, str):  # a reference to a user's class
        return {"constructor": [cls, parameters]}
    new_names = RENAMED_PARAMETERS.get(cls, {})
    fields = {new_names.get(name, name): value for name, value in parameters["fields"].items()}
    constructor = {"constructor": [RENAMED_CLASSES.get(cls, cls), {"fields": fields}]}
    return {"instance": [constructor, None]} if cls in AXIS_CLASSES else constructor
