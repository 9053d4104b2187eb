"""The checkpoint file of one run."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from fastbandit._serialization.archive import Archive, wrap_decode_errors, write_archive
from fastbandit._serialization.codec import Encoder
from fastbandit._simulation.fingerprint import Fingerprint, check_fingerprint
from fastbandit._simulation.save_timer import SaveTimer
from fastbandit._typing import PathLike
from fastbandit._utils.atomic_write import remove_temporary_files

type State = dict[str, Any]


class RunCheckpoint:
    """Saves the result of `get_state` to `path`, and passes a saved one to `set_state`.

    `fingerprint` identifies the experiment, and `policy_id` the policy object that it runs.
    """

    def __init__(
        self,
        path: PathLike,
        interval_seconds: float | None,
        *,
        fingerprint: Fingerprint,
        policy_id: str,
        get_state: Callable[[], State],
        set_state: Callable[[State], None],
    ) -> None:
        self._path = Path(path)
        self._timer = SaveTimer(interval_seconds)
        self._fingerprint = fingerprint
        self._policy_id = policy_id
        self._get_state = get_state
        self._set_state = set_state

    def resume(self) -> None:
        """Prepare the path, and restore the saved state if the file exists. An error changes no state."""
        initial_state = self._get_state()
        encoder = Encoder()
        encoder.encode(initial_state)  # it raises now, not at the first save, if the state cannot be saved
        self._path.parent.mkdir(parents=True, exist_ok=True)
        remove_temporary_files(self._path)
        if not self._path.exists():
            return
        archive = Archive(self._path, "checkpoint")
        self._check_metadata(archive.metadata)
        saved_state = archive.read_content(encoder.objects)
        with wrap_decode_errors(self._path):
            try:
                self._set_state(saved_state)
            except Exception:
                self._set_state(initial_state)
                raise

    def _check_metadata(self, metadata: Any) -> None:
        with wrap_decode_errors(self._path):
            saved = dict(metadata["fingerprint"])
            if metadata["policy_id"] == self._policy_id:
                # The interrupted run advanced this same object, so only the file has its initial state.
                self._fingerprint = self._fingerprint | {"initial_state": saved["initial_state"]}
        check_fingerprint(self._path, saved, self._fingerprint)

    def save_if_due(self) -> None:
        """Save if the interval has elapsed."""
        self._timer.save_if_due(self.save)

    def save(self) -> None:
        """Replace the file atomically."""
        metadata = {"fingerprint": self._fingerprint, "policy_id": self._policy_id}
        write_archive(self._path, "checkpoint", self._get_state(), metadata)
