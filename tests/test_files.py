import logging
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from repae import progress
from repae.checkpoint import Checkpoint
from repae.data.cohort import CohortRows
from repae.files import atomic, read_tsv, write_tsv


def test_a_failed_write_leaves_the_old_file_and_no_scratch(tmp_path):
    path = tmp_path / "result.txt"
    path.write_text("old")
    with pytest.raises(OSError, match="full"), atomic(path) as scratch:
        scratch.write_text("ne")
        raise OSError("full")
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_participants_rows_are_private_while_they_are_written(tmp_path, monkeypatch):
    modes = []
    monkeypatch.setattr(Path, "replace", lambda scratch, _: modes.append(scratch.stat().st_mode))
    CohortRows.of(np.eye(2, dtype=np.uint8), ["a", "b"]).save(tmp_path / "rows")
    assert [mode & 0o777 for mode in modes] == [0o600]


def test_users_text_stays_text_and_reads_back(tmp_path):
    names = ["=1+1", "'=a", "@x", "-1", "+cmd", "NA", "007", 'a"b', "a\tb", "", "<script>", "'q"]
    path = tmp_path / "table.tsv"
    write_tsv(path, pd.DataFrame({"id": names, "x": -1.5}))
    assert path.read_text().splitlines()[1:5] == [
        f"{cell}\t-1.5" for cell in ("'=1+1", "''=a", "'@x", "-1")
    ]
    assert read_tsv(path, text=("id",)).id.tolist() == names


def test_a_damaged_checkpoint_is_never_used(tmp_path):
    checkpoint, weights = Checkpoint(tmp_path / "state.npz", 0), np.arange(50.0)
    checkpoint.save("job", {"weights": weights})
    whole = checkpoint.path.read_bytes()
    assert checkpoint.load("other job") is None
    for at in range(0, len(whole), 3):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]):
            checkpoint.path.write_bytes(damaged)
            loaded = checkpoint.load("job")
            assert loaded is None or (loaded["weights"] == weights).all()


def test_progress_gives_the_share_and_the_time_left(monkeypatch, caplog):
    clock = iter([0, 5, 60])
    monkeypatch.setattr(progress, "monotonic", lambda: next(clock))
    shown = progress.Progress("grid", total=100)
    shown.skip(20)
    with caplog.at_level(logging.INFO, "repae"):
        shown.advance(5)
        shown.advance(15)
    assert caplog.messages == ["grid: 40%, 3 min left"]
