import numpy as np
import pytest
from xopen import xopen

from repae.data.alignments import read_alignment
from repae.data.traits import read_traits
from repae.errors import UserError

BITS = np.random.default_rng(0).integers(2, size=(500, 2))
TEXTS = {
    read_traits: "a,b\n" + "".join(f"{a},{b}\n" for a, b in BITS),
    read_alignment: "".join(f">s\nW{'KR'[a]}{'DE'[b]}\n" for a, b in BITS),
}


@pytest.mark.parametrize("read", TEXTS)
@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_a_cut_or_corrupt_file_is_called_damaged(tmp_path, read, suffix):
    with xopen(path := tmp_path / f"file.{suffix}", "wt", threads=0) as out:
        out.write(TEXTS[read])
    read(path)
    whole = path.read_bytes()
    for damaged in (whole[: len(whole) // 2], whole[:10] + b"\xff" * 40 + whole[50:]):
        path.write_bytes(damaged)
        with pytest.raises(UserError, match="damaged"):
            read(path)
