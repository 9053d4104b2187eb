"""The `.npz` container of saved policies and checkpoints."""

import json
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import numpy as np

from fastbandit._serialization.codec import (
    Decoder,
    Encoder,
    MissingObjectError,
    get_object_name,
    match_objects,
)
from fastbandit._serialization.migrations import FORMAT_VERSION, upgrade_content, upgrade_manifest
from fastbandit._typing import PathLike
from fastbandit._utils.atomic_write import open_atomic

type ArchiveKind = Literal["policy", "checkpoint", "comparison"]

FORMAT_NAME = "fastbandit"
MAX_UNCOMPRESSED_BYTES = 2**34


def write_archive(path: PathLike, kind: ArchiveKind, content: Any, metadata: Any = None) -> None:
    """Write `content` atomically. `metadata` is plain JSON, which can be read without the user's objects."""
    encoder = Encoder()
    encoded_content = encoder.encode(content)
    manifest = {
        "format": FORMAT_NAME,
        "version": FORMAT_VERSION,
        "kind": kind,
        "metadata": metadata,
        "content": encoded_content,
        "objects": list(map(get_object_name, encoder.objects)),
    }
    manifest_bytes = np.frombuffer(json.dumps(manifest, allow_nan=False).encode(), np.uint8)
    members: dict[str, Any] = {"manifest": manifest_bytes, **encoder.concatenate_arrays()}
    with open_atomic(path) as file:
        np.savez(file, **members)


@contextmanager
def wrap_decode_errors(path: PathLike) -> Iterator[None]:
    """Convert an error in the block to a `ValueError` that reports `path` as corrupt."""
    try:
        yield
    except MissingObjectError:
        raise
    except Exception as error:
        raise ValueError(f"{path} is corrupt or is not a fastbandit file: {error!r:.300}") from error


class Archive:
    """A file of the expected kind that has passed its checksums, presented in the current format."""

    def __init__(self, path: PathLike, kind: ArchiveKind) -> None:
        self._path = path
        self._kind = kind
        with Path(path).open("rb") as file, wrap_decode_errors(path):
            if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > MAX_UNCOMPRESSED_BYTES:
                raise ValueError(f"its size exceeds the limit of {MAX_UNCOMPRESSED_BYTES >> 30} GiB")
            file.seek(0)
            self._arrays = dict(np.load(file, allow_pickle=False))
            manifest = json.loads(self._arrays.pop("manifest").tobytes())
            self._version = manifest["version"]
            if manifest["format"] != FORMAT_NAME or self._version < 1:
                raise ValueError(f"unrecognized format {manifest['format']!r}, version {self._version}")
        if self._version > FORMAT_VERSION:
            raise ValueError(
                f"{path} has format version {self._version}, from a newer fastbandit; "
                f"this one reads up to version {FORMAT_VERSION}, so upgrade it"
            )
        with wrap_decode_errors(path):
            self._manifest = upgrade_manifest(manifest, self._version)
            self.metadata = self._manifest["metadata"]
            actual_kind = self._manifest["kind"]
        if actual_kind != kind:
            raise ValueError(f"{path} holds a {actual_kind}, not a {kind}")

    def read_content(self, objects: Iterable[Any] = ()) -> Any:
        """Decode the content. `objects` are the user-defined functions and classes that it refers to."""
        with wrap_decode_errors(self._path):
            decoder = Decoder(self._arrays, match_objects(self._manifest["objects"], objects), self._version)
            return upgrade_content(decoder.decode(self._manifest["content"]), self._kind, self._version)


def load(path: PathLike, objects: Any = ()) -> Any:
    """Load a policy that `Policy.save` wrote, in this or any earlier release.

    The file contains no code and no pickles. With the same build and type of CPU, the loaded policy takes
    exactly the actions that the saved one would have taken.

    Parameters
    ----------
    path : str or os.PathLike
        The file to read.
    objects : list, tuple or single object, default=()
        The user-defined functions and classes that the policy uses. They are matched by name, and in order
        where names repeat. A single object need not be in a list.

    Returns
    -------
    Policy
        The policy, with its pending trials.

    Raises
    ------
    ValueError
        If the file is corrupt, is not a saved policy, or comes from a newer format version.
    TypeError
        If `objects` lacks a function or class that the file refers to.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import fastbandit as fb
    >>> policy = fb.LinUCB(fb.Arms([[1, 0], [0, 1]]), noise=0.1, norm_bound=1, rng=0)
    >>> trial = policy.ask()
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     policy.save(pathlib.Path(directory, "policy.npz"))
    ...     loaded = fb.load(pathlib.Path(directory, "policy.npz"))
    >>> loaded.pending[0].id == trial.id
    True
    """
    return Archive(path, "policy").read_content(objects if isinstance(objects, list | tuple) else [objects])
