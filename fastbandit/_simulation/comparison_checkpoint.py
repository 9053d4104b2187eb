"""The checkpoint directory of a comparison: one file of finished runs, and one file per unfinished run."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbandit._core.common.state import check_state
from fastbandit._results.comparison import Comparison
from fastbandit._results.run import Run
from fastbandit._serialization.archive import Archive, wrap_decode_errors, write_archive
from fastbandit._simulation.fingerprint import Fingerprint, check_fingerprint
from fastbandit._simulation.save_timer import SaveTimer
from fastbandit._utils.atomic_write import remove_temporary_files

NAME_HASH_LENGTH = 16  # in hexadecimal digits; it is part of the file format
SHARED_FINGERPRINT_KEYS = ("environment", "horizon", "delay")  # equal for all policies of a comparison


def get_run_path(directory: Path, policy_name: str, replicate: int) -> Path:
    """Return the path of an unfinished run. The name is hashed, because it may contain any character."""
    name_hash = hashlib.sha256(policy_name.encode()).hexdigest()[:NAME_HASH_LENGTH]
    return directory / f"run-{name_hash}-{replicate}.npz"


class ComparisonCheckpoint:
    """Stores every finished run, including those of policies and replicates that a later call omits.

    A resumed comparison must use the `entropy` and `recorded_rounds` of its checkpoint. These are the saved
    values if the directory has a comparison, and otherwise the arguments.
    """

    def __init__(
        self,
        directory: Path,
        interval_seconds: float | None,
        *,
        entropy: int,
        recorded_rounds: NDArray[np.int64],
    ) -> None:
        self.entropy = entropy
        self.recorded_rounds = recorded_rounds
        self._directory = directory
        self._path = directory / "comparison.npz"
        self._timer = SaveTimer(interval_seconds)
        self._fingerprints: dict[str, Fingerprint] = {}
        self._finished_runs: list[dict[str, Any]] = []
        self._obsolete_paths: list[Path] = []  # of finished runs; they are deleted after the next save
        directory.mkdir(parents=True, exist_ok=True)
        remove_temporary_files(self._path)
        if self._path.exists():
            self._load()

    def _load(self) -> None:
        archive = Archive(self._path, "comparison")
        self._finished_runs = archive.read_content()
        with wrap_decode_errors(self._path):
            self.entropy = int(archive.metadata["entropy"])
            self._fingerprints = dict(archive.metadata["fingerprints"])
            rounds = np.array(archive.metadata["recorded_rounds"], np.int64)
            horizons = {fingerprint["horizon"] for fingerprint in self._fingerprints.values()}
            check_state(np.diff(rounds, prepend=0) > 0, "recorded_rounds is not positive and increasing")
            check_state(horizons == {rounds[-1]}, "recorded_rounds does not end at the horizon")
            self.recorded_rounds = rounds

    def check_entropy(self, entropy: int) -> None:
        """Raise `ValueError` if the comparison was started with another seed."""
        check_fingerprint(self._directory, {"rng": self.entropy}, {"rng": entropy})

    def add_policies(self, fingerprints: dict[str, Fingerprint]) -> None:
        """Store the fingerprint of each policy's first replicate, or raise if a saved one contradicts it."""
        for name, fingerprint in fingerprints.items():
            if name in self._fingerprints:
                label = repr(name)
                check_fingerprint(self._directory, {label: self._fingerprints[name]}, {label: fingerprint})
            elif self._fingerprints:
                reference = next(iter(self._fingerprints.values()))
                with wrap_decode_errors(self._path):
                    shared = {key: reference[key] for key in SHARED_FINGERPRINT_KEYS}
                check_fingerprint(self._directory, shared, fingerprint)
        self._fingerprints = fingerprints | self._fingerprints

    def restore_runs(self, comparison: Comparison) -> None:
        """Copy the finished runs of the policies and replicates of `comparison` into it."""
        rounds = self.recorded_rounds
        with wrap_decode_errors(self._path):
            for entry in self._finished_runs:
                name = entry["policy_name"]
                if entry["replicate"] in range(len(comparison.seconds.get(name, []))):
                    run = Run(rounds, entry["regret"], np.reshape(entry["reward"], rounds.shape))
                    comparison._record_run(name, entry["replicate"], run, entry["seconds"])

    def record_run(self, policy_name: str, replicate: int, run: Run, seconds: float) -> None:
        """Add a finished run, and save if the interval has elapsed."""
        self._finished_runs.append(
            {
                "type": "finished_run",
                "policy_name": policy_name,
                "replicate": replicate,
                "seconds": seconds,
                "regret": run.regret,
                "reward": run.reward,
            }
        )
        self._obsolete_paths.append(get_run_path(self._directory, policy_name, replicate))
        self._timer.save_if_due(self.save)

    def save(self) -> None:
        """Replace the file of finished runs atomically, and then delete their own files."""
        metadata = {
            "entropy": self.entropy,
            "recorded_rounds": self.recorded_rounds.tolist(),
            "fingerprints": self._fingerprints,
        }
        write_archive(self._path, "comparison", self._finished_runs, metadata)
        while self._obsolete_paths:
            self._obsolete_paths.pop().unlink(missing_ok=True)
