"""The page in headless Chromium, at a laptop's width."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

import pytest

from repae.report.results import read_result
from tests.report.study import HOSTILE

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    *("--window-size=1280,800", "--enable-logging=stderr", "--dump-dom"),
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_the_page_opens_cleanly_and_sorts_filters_and_draws_cards(study, tmp_path):
    script = Path(__file__).with_name("browse.js").read_text()
    page = tmp_path / "page.html"
    page.write_text(f"{study.page}<script>{script}</script>", "utf-8")
    command = ["chromium", *FLAGS, f"--user-data-dir={tmp_path / 'profile'}", page.as_uri()]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "CONSOLE" not in run.stderr
    seen = json.loads(unquote(re.search('data-seen="(.*?)"', run.stdout)[1]))

    assert (seen["tooWide"], seen["brokenImages"], seen["requests"]) == ([], 0, 0)
    assert seen["shown"] == ["methods"]
    assert len(set(seen["descending"])) > 3
    assert seen["descending"] == sorted(seen["descending"], reverse=True)
    assert seen["filtered"] == ["=1+1", "a;b"]
    assert all(any(f" {name}" in line for line in seen["headlines"]) for name in HOSTILE)

    link, card = seen["linked"]
    assert link == card
    letters = read_result(study.results / "families/named/tuned/cards/letters.tsv")
    tips = {
        f"{row.symbol} at column {row.column} ({row.reference_residue}{row.reference_position}): "
        f"{round(100 * row.in_members)}% of members, {round(100 * row.in_others)}% of the rest"
        for row in letters[letters.unit == int(card.removeprefix("unit_"))].itertuples()
    }
    assert set(seen["logo"]) == tips
