import json
import subprocess
import sys

import pytest

TABLE = "id,smoker,site,age\n" + "".join(
    f"P{row:03d},{('yes', 'no', 'no', '')[row % 4]},1,{20.5 + row}\n" for row in range(96)
)
ALIGNMENT = ">a\nMKV-E\n>b\nMKVLE\n>c\nMKVLE\n"


def test_counts_are_whole_and_absent_ones_blank(repae, tmp_path):
    (tmp_path / "traits.csv").write_text(TABLE)
    status, text, _ = repae("inspect", tmp_path / "traits.csv")
    rows = {line.split()[0]: line.split() for line in text.splitlines() if line}
    assert status == 0 and rows["rows"] == ["rows", "96"]
    assert rows["smoker"][-3:] == ["24", "48", "24"]
    assert rows["id"] == ["id", "id"]
    assert "nan" not in text.lower() and "None" not in text and "P001" not in text
    printed = repae("inspect", tmp_path / "traits.csv", "--json")[1]
    assert [entry["ones"] for entry in json.loads(printed)["coding"]][:2] == [None, 24]
    assert "NaN" not in printed and "24.0" not in printed


def test_an_alignment(repae, tmp_path):
    (tmp_path / "family.fa").write_text(ALIGNMENT)
    lines = [line.split() for line in repae("inspect", tmp_path / "family.fa")[1].splitlines()]
    assert lines[1:4] == [["sequences", "3"], ["columns", "5"], ["distinct", "2"]]


@pytest.mark.parametrize("text", [TABLE, ALIGNMENT], ids=["table", "alignment"])
def test_nothing_slow_is_imported(tmp_path, text):
    (tmp_path / "file").write_text(text)
    command = [sys.executable, "-X", "importtime", "-m", "repae", "inspect", tmp_path / "file"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    loaded = {line.split()[-1] for line in lines}
    assert "numpy" in loaded
    assert not loaded & {"torch", "numba", "sklearn", "scipy", "matplotlib", "snakemake"}
