"""run.json."""

import hashlib
import io
import json

import numpy as np

from repae.files import read_json, write_json


def test_the_record_holds_the_config_the_versions_and_each_inputs_origin(
    repae, tmp_path, monkeypatch
):
    mine, download, record = (tmp_path / name for name in ("mine.sto", "pfam.gz", "run.json"))
    download.write_bytes(b"12345")
    origin = {"url": "http://127.0.0.1/pfam.gz", "release": "32.0", "sha256": "ab"}
    write_json(source := tmp_path / "pfam.gz.source.json", origin | {"headers": {"etag": "x"}})
    for content in (
        b"first",
        b"again and longer",
    ):  # a remembered checksum must not outlive its file
        mine.write_bytes(content)
        monkeypatch.setattr("sys.stdin", io.StringIO(json.dumps({"seed": 7})))
        options = ["--launcher=repae=1.2", "--file", mine, "--source", source, "--record", record]
        assert repae("step", "record_run", *options)[0] == 0
        run = read_json(record)
        assert run["config"] == {"seed": 7}
        assert (run["versions"]["repae"], run["versions"]["numpy"]) == ("1.2", np.__version__)
        checksum = hashlib.sha256(content).hexdigest()
        assert run["inputs"] == [
            {"path": str(mine), "sha256": checksum, "bytes": len(content)},
            {"path": str(download), "bytes": 5, **origin},
        ]
