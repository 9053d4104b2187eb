"""Upgrades the keys of experiment files that were written for earlier releases."""

from typing import Any

# For each problem type, the keys of version 0.2.0 and their present names.
RENAMED_PROBLEM_KEYS = {"hidden_bump": {"places": "slot_count", "place": "slot_index"}}


def migrate_experiment(document: dict[str, Any]) -> dict[str, Any]:
    """Return a parsed experiment file with the present keys. Validation is left to the caller.

    An old key stays if its present name is there too, so that it is reported as unknown.
    """
    problem = document.get("problem")
    if not isinstance(problem, dict) or not isinstance(problem.get("type"), str):
        return document
    renamed_keys = RENAMED_PROBLEM_KEYS.get(problem["type"], {})
    renamed_keys = {old: new for old, new in renamed_keys.items() if new not in problem}
    return document | {"problem": {renamed_keys.get(key, key): value for key, value in problem.items()}}
