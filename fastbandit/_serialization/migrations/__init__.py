"""Converts the data of older files to the current format. `docs/reference/format.md` lists the changes.

A migration is frozen once its target version is released. It works on plain dicts with literal keys and
imports only NumPy and the standard library, so later changes to the package cannot alter its meaning.
"""

from typing import Any

from fastbandit._serialization.migrations import v1_to_v2, v2_to_v3

FORMAT_VERSION = 3


def upgrade_manifest(manifest: dict[str, Any], version: int) -> dict[str, Any]:
    """Convert the keys, the metadata, and the tags and class names of the encoded content."""
    if version < 3:
        manifest = v2_to_v3.upgrade_manifest(manifest)
    return manifest


def upgrade_snapshot(snapshot: dict[str, Any], version: int) -> dict[str, Any]:
    """Convert the decoded snapshot of a policy, with those of its bases, or of a confidence sequence."""
    if version < 2:
        snapshot = v1_to_v2.upgrade_snapshot(snapshot)
    if version < 3:
        snapshot = v2_to_v3.upgrade_snapshot(snapshot)
    return snapshot


def upgrade_content(content: Any, kind: str, version: int) -> Any:
    """Convert the decoded content of a file. The decoder has already converted each library object in it."""
    if version < 2:
        content = v1_to_v2.upgrade_content(content, kind)
    if version < 3:
        content = v2_to_v3.upgrade_content(content, kind)
    return content
