"""Atomic file replacement: after a crash, the path holds either the old content or the new."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from fastbandit._typing import PathLike


def _get_temporary_prefix(target: Path) -> str:
    """Return a prefix of fixed length, because the name of `target` may be at the file system's limit."""
    return f".{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]}."


@contextmanager
def open_atomic(path: PathLike, mode: str = "wb", **options: Any) -> Iterator[IO[Any]]:
    """Open a temporary file that replaces `path`, with its permissions, once the block has succeeded."""
    if Path(path).exists() and not Path(path).is_file():  # a pipe or a device must not be replaced
        with open(path, mode, **options) as file:
            yield file
        return
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"the directory {target.parent} does not exist")
    temporary_path = target.with_name(f"{_get_temporary_prefix(target)}{uuid.uuid4().hex[:8]}.tmp")
    try:
        with open(temporary_path, mode, **options) as file:
            if target.exists():
                shutil.copymode(target, temporary_path)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary_path, target)
    finally:
        temporary_path.unlink(missing_ok=True)


def remove_temporary_files(path: Path) -> None:
    """Remove the temporary files of processes that were terminated while they wrote `path`."""
    target = path.resolve()
    for temporary_path in target.parent.glob(f"{_get_temporary_prefix(target)}*"):
        temporary_path.unlink(missing_ok=True)
